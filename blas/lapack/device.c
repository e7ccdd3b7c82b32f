/* A worker's operations as commands on a device's queue. */
#include "lapack/device.h"

#include "backends/helpers.h"
#include "backends/operands.h"
#include "level3/buffers.h"
#include "matrix/sizes.h"

enum { SWAP_COLUMNS = 4, MEETING_BYTES = 64, REWRITE_ROWS = 32, REWRITE_COLUMNS = 4 };

static clutil_device *device_of(const struct clb_worker *worker)
{
    return clutil_queue_device(worker->queue);
}

static struct clb_operand operand(const struct clb_worker *worker, const struct clb_matrix *matrix,
                                  clutil_access_mode mode)
{
    return clb_matrix_operand(device_of(worker), matrix, mode);
}

static clutil_kernel *kernel_for(const struct clb_worker *worker, enum clb_helper helper,
                                 const char *name)
{
    return clb_helper_kernel(device_of(worker), helper, worker->precision, name);
}

static clutil_status allocate(const struct clb_worker *worker, struct clb_matrix *matrix)
{
    return clb_reserve(clutil_queue_context(worker->queue), &matrix->buffer,
                       matrix->ld * matrix->rect.columns * matrix->element_size);
}

static clutil_status rewrite(const struct clb_worker *worker, const struct clb_matrix *to,
                             const struct clb_rewrite *how)
{
    const struct clb_matrix *const from = &how->from.stored;
    const bool is_whole =
        how->kind == CLB_COPY || how->kind == CLB_IDENTITY || how->kind == CLB_REFLECTORS;
    const struct clb_operand target =
        operand(worker, to, is_whole ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE);
    const struct clb_operand source =
        from->buffer ? operand(worker, from, CLUTIL_ACCESS_READ) : (struct clb_operand){0};
    const struct clb_operand tau = how->tau.buffer ? operand(worker, &how->tau, CLUTIL_ACCESS_READ)
                                                   : (struct clb_operand){.offset = how->shift};
    return clutil_launch(
        worker->queue, kernel_for(worker, CLB_MOVES, "rewrite"),
        clutil_grid_2d(to->rect.rows, to->rect.columns, REWRITE_ROWS, REWRITE_COLUMNS),
        (unsigned)how->kind, target.access, target.offset, to->ld, to->rect.rows, to->rect.columns,
        from->buffer ? CLUTIL_ARG(source.access) : CLUTIL_NO_BUFFER, source.offset,
        how->from.transposed ? from->ld : 1, how->from.transposed ? 1 : from->ld,
        how->from.conjugated, how->tau.buffer ? CLUTIL_ARG(tau.access) : CLUTIL_NO_BUFFER,
        tau.offset);
}

/* ---- Transfers ------------------------------------------------------------------------------- */

static clutil_region region_of(const struct clb_matrix *matrix)
{
    return clb_region_of(matrix->rect, matrix->ld, matrix->element_size);
}

/* A block as the view stores it. Its buffer is as large as that of `like`, so that the pool has
 * one size to reuse. */
static struct clb_matrix as_stored(const struct clb_worker *worker, const struct clb_view *view,
                                   const struct clb_matrix *like)
{
    return clb_dense_like(&view->stored, clutil_buffer_create(clutil_queue_context(worker->queue),
                                                              clutil_buffer_size(like->buffer)));
}

static clutil_status put(const struct clb_worker *worker, const struct clb_matrix *to,
                         const struct clb_matrix *from)
{
    const clutil_region source = region_of(from);
    worker->state->stats.bytes_to_device += clb_matrix_bytes(from);
    return clutil_put_rect(worker->queue, to->buffer, region_of(to), from->data + source.offset,
                           source.pitch);
}

static clutil_status load(const struct clb_worker *worker, const struct clb_matrix *to,
                          const struct clb_view *from)
{
    if (!from->transposed && !from->conjugated)
        return put(worker, to, &from->stored);
    struct clb_rewrite copy = {CLB_COPY, .from = *from};
    copy.from.stored = as_stored(worker, from, to);
    clutil_status status = put(worker, &copy.from.stored, &from->stored);
    status = status ? status : rewrite(worker, to, &copy);
    clb_release(&copy.from.stored.buffer, 1);
    return status;
}

static clutil_status get(const struct clb_worker *worker, const struct clb_matrix *from, void *host)
{
    const clutil_region source = region_of(from);
    return clutil_get_rect(worker->queue, from->buffer, source, host, source.width);
}

clutil_status clb_fetch(const struct clb_worker *worker, const struct clb_matrix *from,
                        const struct clb_view *view, void *host)
{
    if (!view->transposed && !view->conjugated)
        return get(worker, from, host);
    const struct clb_matrix stored = as_stored(worker, view, from);
    if (!stored.buffer)
        return clutil_last_status();
    clutil_status status = rewrite(
        worker, &stored,
        &(struct clb_rewrite){CLB_COPY, .from = {*from, view->transposed, view->conjugated}});
    status = status ? status : get(worker, &stored, host);
    clutil_buffer_release(stored.buffer);
    return status;
}

clutil_status clb_fetch_verdict(const struct clb_worker *worker, const struct clb_scratch *scratch,
                                int32_t *gave_up)
{
    return scratch->arrivals > 0
               ? clutil_get(worker->queue, scratch->meeting, 0, sizeof *gave_up, gave_up)
               : CLUTIL_OK;
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

static clutil_status level3(const struct clb_worker *worker, const struct clb_problem *problem)
{
    struct clb_problem counted = *problem;
    if (worker->state) {
        worker->state->stats.share += clb_problem_flops(problem);
        counted.residue_terms = clb_counter_of(worker->state);
    }
    return clb_enqueue_parts(worker->queue, &counted);
}

static clutil_status swap_rows(const struct clb_worker *worker, const struct clb_matrix *a,
                               const struct clb_panel *panel, bool backward)
{
    const struct clb_operand rows = operand(worker, a, CLUTIL_ACCESS_READ_WRITE);
    const struct clb_operand pivots = operand(worker, &panel->scalars, CLUTIL_ACCESS_READ);
    const size_t threads = clb_panel_shape(device_of(worker), worker->precision).threads;
    return clutil_launch(
        worker->queue, kernel_for(worker, CLB_MOVES, "swap_rows"),
        clutil_grid_1d(clb_divide_up(a->rect.columns, SWAP_COLUMNS) * threads, threads),
        rows.access, rows.offset, a->ld, a->rect.rows, a->rect.columns, pivots.access,
        pivots.offset, panel->first, panel->scalars.rect.columns, backward);
}

static size_t leaf_width(const struct clb_worker *worker, enum clb_factorisation kind)
{
    const struct clb_panel_shape shape = clb_panel_shape(device_of(worker), worker->precision);
    return kind == CLB_CHOLESKY ? shape.cholesky_leaf : shape.leaf;
}

static clutil_status factor_tall_leaf(const struct clb_worker *worker, enum clb_factorisation kind,
                                      const struct clb_panel *leaf, struct clb_scratch *scratch)
{
    clutil_context *const context = clutil_queue_context(worker->queue);
    const struct clb_panel_shape shape = clb_panel_shape(device_of(worker), worker->precision);
    const struct clb_matrix block = clb_rows(leaf->a, leaf->first, leaf->a.rect.rows);
    const size_t rows = block.rect.rows, columns = block.rect.columns;
    if (clb_reserve(context, &scratch->meeting,
                    MEETING_BYTES +
                        2 * (shape.most_groups + 1) * (shape.leaf + 1) * block.element_size) ||
        (kind == CLB_LU && clb_reserve(context, &scratch->positions, leaf->a.ld * sizeof(int32_t))))
        return clutil_last_status();

    /* Where each column is a launch, one group is faster until it has many rows. */
    const size_t least_rows = worker->spins ? shape.threads : 8 * shape.threads;
    const size_t groups =
        rows <= least_rows ? 1 : clb_min(clb_divide_up(rows, shape.threads), shape.most_groups);
    const size_t phases = groups == 1 || worker->spins ? columns + 1 : 1;
    const enum clb_helper helper = worker->spins ? CLB_SPINNING_PANELS : CLB_PANELS;
    const clutil_grid grid = clutil_grid_1d(groups * shape.threads, shape.threads);
    const struct clb_operand a = operand(worker, &block, CLUTIL_ACCESS_READ_WRITE);
    const struct clb_operand scalars = operand(
        worker, &leaf->scalars, phases > 1 ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE);
    clutil_status status = CLUTIL_OK;
    for (size_t first = 0; !status && first <= columns; first += phases) {
#define PHASES                                                                                     \
    grid, a.access, a.offset, block.ld, rows, columns, first, first + phases - 1,                  \
        scratch->meeting, scratch->arrivals, scalars.access, scalars.offset
        status = kind == CLB_QR
                     ? clutil_launch(worker->queue, kernel_for(worker, helper, "qr"), PHASES)
                     : clutil_launch(worker->queue, kernel_for(worker, helper, "lu"), PHASES,
                                     leaf->first + 1, scratch->positions);
#undef PHASES
    }
    scratch->arrivals += groups > 1 ? groups * (phases - 1) : 0;
    return status;
}

static clutil_status factor_leaf(const struct clb_worker *worker, enum clb_factorisation kind,
                                 const struct clb_panel *leaf, struct clb_scratch *scratch)
{
    if (kind != CLB_CHOLESKY)
        return factor_tall_leaf(worker, kind, leaf, scratch);
    const size_t order = leaf->a.rect.columns;
    const struct clb_matrix square = clb_rows(leaf->a, leaf->first, leaf->first + order);
    const struct clb_operand a = operand(worker, &square, CLUTIL_ACCESS_READ_WRITE);
    const size_t threads = clb_panel_shape(device_of(worker), worker->precision).threads;
    return clutil_launch(
        worker->queue,
        kernel_for(worker, worker->spins ? CLB_SPINNING_PANELS : CLB_PANELS, "cholesky"),
        clutil_grid_1d(threads, threads), a.access, a.offset, square.ld, order);
}

const struct clb_worker_functions clb_on_device = {allocate,  load,        rewrite,   level3,
                                                   swap_rows, factor_leaf, leaf_width};
