#include "level3/tiled.h"

#include "level3/buffers.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>

/* ---- Sizes ----------------------------------------------------------------------------------- */

/* Unless that makes tiles too small, an edge has enough pieces for transfers to overlap products.
 */
enum { GRANULE = 128, PIECES_WANTED = 4, LEAST_CPU_EDGE = 256, LEAST_GPU_EDGE = 1024 };

#define CPU_TILE_BYTES (8 * CLB_MIB)
#define GPU_TILE_BYTES                                                                             \
    (128 * CLB_MIB) /* so that products of doubles are large enough for residues */

static size_t piece_length(size_t length, size_t most, size_t wanted, size_t multiple)
{
    most = most < GRANULE ? clb_max(most, 1) : most - most % GRANULE;
    const size_t count = clb_max(clb_divide_up(length, most), wanted);
    return clb_piece_length(length, count > 1 ? clb_round_up(count, multiple) : 1, GRANULE);
}

static void choose_sizes(struct clb_tiled *tiled, const struct clb_device_set *set)
{
    const struct clb_problem *const problem = tiled->problem;
    const bool on_cpu = clutil_device_describe(set->chosen[0]->device)->kind == CLUTIL_DEVICE_CPU;
    size_t budget = SIZE_MAX, bytes = on_cpu ? CPU_TILE_BYTES : GPU_TILE_BYTES;
    for (size_t i = 0; i < set->chosen_count; i++) {
        budget = clb_min(budget, set->chosen[i]->budget);
        bytes = clb_min(bytes, clutil_device_describe(set->chosen[i]->device)->max_buffer_size);
    }
    const size_t size = problem->c.element_size, devices = set->chosen_count;
    const size_t elements = clb_min(bytes, budget / CLB_TILES_IN_BUDGET) / size;
    const size_t least = on_cpu ? LEAST_CPU_EDGE : LEAST_GPU_EDGE;
    const size_t along = clb_along(problem), across = clb_across(problem);

    const size_t step = piece_length(along, (size_t)sqrt((double)elements),
                                     clb_min(PIECES_WANTED, along / least), 1);
    const bool has_square = clb_has_square(problem->routine);
    const size_t width = has_square ? piece_length(across, elements / step,
                                                   clb_min(PIECES_WANTED, across / least), devices)
                                    : step;
    tiled->depth = has_square ? step : piece_length(problem->k, elements / step, 1, 1);
    /* A band's part of the factor that its blocks do not share takes half of each budget. */
    const size_t strip_bytes = clb_multiply(problem->k, width * size * (has_square ? 1 : 2));
    const size_t band = devices * clb_max(budget / 2 / strip_bytes, 1);
    tiled->blocking =
        (struct clb_blocking){step, width, clb_min(band, clb_divide_up(across, width))};
}

size_t clb_tiled_result_bytes(const struct clb_tiled *tiled)
{
    return tiled->blocking.step * tiled->blocking.width * tiled->problem->c.element_size;
}

clutil_status clb_tiled_init(struct clb_tiled *tiled, const struct clb_device_set *set,
                             const struct clb_problem *problem)
{
    *tiled = (struct clb_tiled){.context = set->context, .problem = problem};
    choose_sizes(tiled, set);
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++) {
        const struct clb_input *const operand = &problem->operands[side];
        const size_t extent =
            side == problem->square.side ? tiled->blocking.step : tiled->blocking.width;
        const bool rows_are_extent = (side == CLB_SIDE_A) != operand->transposed;
        struct clb_tiled_matrix *const matrix = &tiled->factors[side];
        matrix->whole = operand->matrix;
        matrix->rows = rows_are_extent ? extent : tiled->depth;
        matrix->columns = rows_are_extent ? tiled->depth : extent;
        matrix->down = clb_divide_up(operand->matrix.rect.rows, matrix->rows);
        const size_t count =
            matrix->down * clb_divide_up(operand->matrix.rect.columns, matrix->columns);
        matrix->tiles = calloc(count, sizeof *matrix->tiles);
        if (!matrix->tiles)
            return clb_fail_memory();
        matrix->count = count;
    }
    return CLUTIL_OK;
}

void clb_tiled_destroy(struct clb_tiled *tiled)
{
    for (size_t side = 0; side < 2; side++) {
        clb_release(tiled->factors[side].tiles, tiled->factors[side].count);
        free(tiled->factors[side].tiles);
    }
}

/* ---- Tasks ----------------------------------------------------------------------------------- */

/* `tile` is a submatrix of either factor. */
static clutil_buffer **entry_of(const struct clb_tiled *tiled, const struct clb_matrix *tile)
{
    const struct clb_tiled_matrix *const matrix =
        &tiled->factors[tile->name != tiled->factors[0].whole.name];
    const size_t i = (tile->rect.row - matrix->whole.rect.row) / matrix->rows;
    const size_t j = (tile->rect.column - matrix->whole.rect.column) / matrix->columns;
    return &matrix->tiles[j * matrix->down + i];
}

/* Brings it whole, where tasks would bring it piece by piece. NULL on failure. */
static clutil_buffer *bring(const struct clb_tiled *tiled, const struct clb_matrix *tile,
                            clutil_device *device)
{
    clutil_buffer **const entry = entry_of(tiled, tile);
    const clutil_region region = clb_region_of(tile->rect, tile->ld, tile->element_size);
    if (!*entry)
        *entry = clutil_buffer_from_host_rect(tiled->context, tile->data + region.offset,
                                              region.width, region.pitch, region.rows);
    return *entry && clutil_buffer_prefetch(*entry, device) == CLUTIL_OK ? *entry : NULL;
}

static void replace(const struct clb_tiled *tiled, struct clb_rect block, clutil_buffer *buffer)
{
    const struct clb_matrix tile = clb_submatrix(&tiled->problem->c, block);
    clutil_buffer **const entry = entry_of(tiled, &tile);
    clb_release(entry, 1);
    *entry = buffer;
}

struct target {
    const struct clb_tiled *tiled;
    clutil_device *owner;
    clutil_buffer *result;
};

static clutil_status issue_part(const struct clb_problem *part, void *user)
{
    const struct target *const target = user;
    struct clb_problem task = *part;
    task.c = clb_dense_like(&part->c, target->result);
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++) {
        const struct clb_matrix *const tile = &part->operands[side].matrix;
        clutil_buffer *const buffer = clb_problem_has_input(part, side)
                                          ? bring(target->tiled, tile, target->owner)
                                          : target->result;
        if (!buffer)
            return clutil_last_status();
        task.operands[side].matrix = clb_dense_like(tile, buffer);
    }
    return clb_enqueue_task(clutil_context_queue(target->tiled->context), &task, target->owner);
}

/* The rest of a strip reads a solve's results from the devices. After its last block, nothing does.
 */
static clutil_status pass_on(const struct clb_tiled *tiled, const struct clb_block *block,
                             clutil_buffer *result)
{
    const struct clb_problem *const problem = tiled->problem;
    if (block->ends_strip) {
        struct clb_rect rect = block->rect;
        size_t *const along = problem->square.side == CLB_SIDE_A ? &rect.row : &rect.column;
        for (*along = 0; *along < problem->k; *along += tiled->depth)
            replace(tiled, rect, NULL);
    } else if (problem->routine == CLUTIL_LEVEL3_TRSM) {
        clutil_buffer *const solved = clutil_buffer_view(result, 0, clutil_buffer_size(result));
        if (!solved)
            return clutil_last_status();
        replace(tiled, block->rect, solved);
    }
    return CLUTIL_OK;
}

clutil_status clb_tiled_compute(struct clb_tiled *tiled, const struct clb_block *block,
                                struct clb_device_state *state, clutil_buffer *result)
{
    clutil_device *const owner = state->device;
    const bool in_place = clb_is_in_place(tiled->problem->routine);
    const struct clb_matrix tile = clb_submatrix(&tiled->problem->c, block->rect);
    struct clb_problem product = *tiled->problem;
    product.beta = CLB_ZERO;
    product.residue_terms = clb_counter_of(state);
    if (in_place) {
        clutil_buffer *const old = bring(tiled, &tile, owner);
        if (!old || clutil_copy(clutil_device_queue(owner, CLUTIL_AUTO), result, 0, old, 0,
                                clb_matrix_bytes(&tile)))
            return clutil_last_status();
    }
    if (clb_for_each_part(&product, block->rect, tiled->depth, issue_part,
                          &(struct target){tiled, owner, result}))
        return clutil_last_status();
    return in_place ? pass_on(tiled, block, result) : CLUTIL_OK;
}
