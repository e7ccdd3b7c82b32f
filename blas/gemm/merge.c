#include "gemm/merge.h"

#include "matrix/sizes.h"

#include <string.h>

#define LEAST_STRIP_BYTES (CLB_MIB / 2)

/* `count` is in reals. A real beta scales real and imaginary parts separately, because the complex
 * formula would turn Inf * 0 into NaN. */
#define DEFINE_UPDATE(name, real_type)                                                             \
    static void name(void *restrict to, const void *restrict from, size_t count,                   \
                     struct clb_scalar beta)                                                       \
    {                                                                                              \
        typedef real_type real;                                                                    \
        enum { LANES = 8 }; /* a loop of fixed length is vectorised at -O2 */                      \
        real *const c = to;                                                                        \
        const real *const tile = from;                                                             \
        const real re = (real)beta.real, im = (real)beta.imaginary;                                \
        size_t i = 0;                                                                              \
        for (; im != 0 && i < count; i += 2) {                                                     \
            const real x = re * c[i] - im * c[i + 1], y = re * c[i + 1] + im * c[i];               \
            c[i] = tile ? tile[i] + x : x;                                                         \
            c[i + 1] = tile ? tile[i + 1] + y : y;                                                 \
        }                                                                                          \
        for (; tile && i + LANES <= count; i += LANES)                                             \
            for (size_t lane = 0; lane < LANES; lane++)                                            \
                c[i + lane] = tile[i + lane] + re * c[i + lane];                                   \
        for (; i < count; i++)                                                                     \
            c[i] = tile ? tile[i] + re * c[i] : re * c[i];                                         \
    }

DEFINE_UPDATE(update_floats, float)
DEFINE_UPDATE(update_doubles, double)

static void merge_run(const struct clb_problem *problem, char *c, const char *tile, size_t bytes)
{
    if (clb_scalar_is(problem->beta, 0) && tile)
        memcpy(c, tile, bytes);
    else if (clb_scalar_is(problem->beta, 0))
        memset(c, 0, bytes);
    else if (clb_is_double(problem->precision))
        update_doubles(c, tile, bytes / sizeof(double), problem->beta);
    else
        update_floats(c, tile, bytes / sizeof(float), problem->beta);
}

static bool is_plain_copy(const struct clb_merge *merge)
{
    const struct clb_problem *const problem = &merge->problem;
    return merge->tile && clb_scalar_is(problem->beta, 0) && problem->triangle == CLB_WHOLE &&
           problem->c.block_rows == 0;
}

static void merge_strip(struct clb_merge *merge, size_t strip)
{
    const struct clb_problem *const problem = &merge->problem;
    const size_t size = problem->c.element_size, width = clb_divide_up(problem->n, merge->strips);
    const size_t end = clb_min((strip + 1) * width, problem->n);
    size_t column = strip * width;
    if (column < end && merge->strips == CLB_MERGE_STRIPS && is_plain_copy(merge)) {
        clutil_host_scatter(clb_matrix_piece_at(&problem->c, 0, column).data, problem->c.ld * size,
                            merge->tile + column * problem->m * size, problem->m * size,
                            end - column);
        column = end;
    }
    for (; column < end; column++) {
        size_t row = 0;
        size_t left = clb_problem_rows_in(problem, column, &row);
        while (left > 0) {
            const struct clb_piece piece = clb_matrix_piece_at(&problem->c, row, column);
            const size_t rows = clb_min(piece.rect.rows, left);
            const size_t offset = (column * problem->m + row) * size;
            merge_run(problem, piece.data, merge->tile ? merge->tile + offset : NULL, rows * size);
            row += rows;
            left -= rows;
        }
        if (problem->triangle != CLB_WHOLE && clb_is_hermitian(problem->routine))
            memset(clb_matrix_piece_at(&problem->c, column, column).data + size / 2, 0, size / 2);
    }
    merge->done[strip] = true;
}

struct strip_call {
    struct clb_merge *merge;
    size_t strip;
};

static clutil_status call_strip(void *const *pointers, void *data)
{
    (void)pointers;
    const struct strip_call *const call = data;
    merge_strip(call->merge, call->strip);
    return CLUTIL_OK;
}

void clb_merge_start(struct clb_merge *merge, clutil_device *device,
                     const struct clb_problem *problem, const void *tile)
{
    const size_t bytes = problem->m * problem->n * problem->c.element_size;
    const size_t strips = clb_min(clb_min(bytes / LEAST_STRIP_BYTES, problem->n), CLB_MERGE_STRIPS);
    *merge = (struct clb_merge){.problem = *problem, .tile = tile, .strips = clb_max(strips, 1)};
    if (strips < 2)
        return;
    clutil_queue *const queue = clutil_device_queue(device, CLUTIL_AUTO);
    merge->future = clutil_future_begin(clutil_device_context(device));
    if (!merge->future)
        return;
    /* The calls name no accesses: the tile has arrived, and no other command has this part of C. */
    for (size_t strip = 0; strip < strips; strip++) {
        const struct strip_call call = {merge, strip};
        if (clutil_host_call(queue, "merge", NULL, 0, call_strip, &call, sizeof call))
            break;
    }
    clutil_future_end(merge->future);
    clutil_future_handle_failure(merge->future);
}

void clb_merge_finish(struct clb_merge *merge)
{
    if (merge->future) {
        clutil_future_wait(merge->future);
        clutil_future_release(merge->future);
        merge->future = NULL;
    }
    for (size_t strip = 0; strip < merge->strips; strip++)
        if (!merge->done[strip])
            merge_strip(merge, strip);
}
