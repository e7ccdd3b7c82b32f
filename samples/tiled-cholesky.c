/* The loops below are those of the serial algorithm. They name no device and wait for nothing: the
 * context's queue finds the order from the tiles that each call reads and writes.
 *
 * This shows how to write a task graph. To factor a matrix, call clutil_dpotrf. */
#include "tiled-cholesky.h"

#include <clutil-lapack.h>
#include <stdlib.h>

/* Tiles are row-major, with `edge` elements from one row to the next. */
struct tiles {
    size_t n, edge, count; /* the matrix's rows, a tile's rows, and tiles down the matrix */
    clutil_buffer **buffers;
};

static clutil_buffer **at(const struct tiles *a, size_t i, size_t j)
{
    return &a->buffers[i * (i + 1) / 2 + j];
}

/* The last tiles may be short. */
static size_t rows(const struct tiles *a, size_t i)
{
    return i + 1 < a->count ? a->edge : a->n - i * a->edge;
}

static clutil_status factor(clutil_queue *queue, const struct tiles *a)
{
    const clutil_layout layout = CLUTIL_ROW_MAJOR;
    const size_t t = a->edge;

    for (size_t k = 0; k < a->count; k++) {
        if (clutil_enqueue_dpotrf(queue, layout, CLUTIL_LOWER, rows(a, k), *at(a, k, k), t))
            return clutil_last_status();
        for (size_t i = k + 1; i < a->count; i++)
            if (clutil_enqueue_dtrsm(queue, layout, CLUTIL_RIGHT, CLUTIL_LOWER, CLUTIL_TRANS,
                                     CLUTIL_NON_UNIT, rows(a, i), t, 1, *at(a, k, k), t,
                                     *at(a, i, k), t))
                return clutil_last_status();
        for (size_t i = k + 1; i < a->count; i++) {
            if (clutil_enqueue_dsyrk(queue, layout, CLUTIL_LOWER, CLUTIL_NO_TRANS, rows(a, i), t,
                                     -1, *at(a, i, k), t, 1, *at(a, i, i), t))
                return clutil_last_status();
            for (size_t j = k + 1; j < i; j++)
                if (clutil_enqueue_dgemm(queue, layout, CLUTIL_NO_TRANS, CLUTIL_TRANS, rows(a, i),
                                         t, t, -1, *at(a, i, k), t, *at(a, j, k), t, 1,
                                         *at(a, i, j), t))
                    return clutil_last_status();
        }
    }
    return CLUTIL_OK;
}

enum direction { TO_TILES, FROM_TILES };

static clutil_status move(clutil_queue *queue, const struct tiles *a, double *matrix,
                          enum direction direction)
{
    const size_t size = sizeof *matrix, pitch = a->n * size;
    for (size_t j = 0; j < a->count; j++)
        for (size_t i = j; i < a->count; i++) {
            const clutil_region region = {0, rows(a, j) * size, a->edge * size, rows(a, i)};
            double *const corner = matrix + (i * a->n + j) * a->edge;
            if (direction == TO_TILES ? clutil_put_rect(queue, *at(a, i, j), region, corner, pitch)
                                      : clutil_get_rect(queue, *at(a, i, j), region, corner, pitch))
                return clutil_last_status();
        }
    return CLUTIL_OK;
}

clutil_status cholesky_factor(clutil_context *cl, size_t n, size_t tile, double *a)
{
    const size_t edge = tile < n ? tile : n, count = (n + tile - 1) / tile;
    const size_t total = count * (count + 1) / 2;
    const struct tiles tiles = {n, edge, count, calloc(total + 1, sizeof(clutil_buffer *))};
    if (!tiles.buffers)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for %zu tiles", total);
    for (size_t i = 0; i < total; i++)
        tiles.buffers[i] = clutil_buffer_create(cl, edge * edge * sizeof *a);

    clutil_queue *const queue = clutil_context_queue(cl);
    clutil_status status = move(queue, &tiles, a, TO_TILES);
    if (status == CLUTIL_OK)
        status = factor(queue, &tiles);
    if (status == CLUTIL_OK)
        status = move(queue, &tiles, a, FROM_TILES);
    const clutil_status finished = clutil_finish(cl);

    for (size_t i = 0; i < total; i++)
        clutil_buffer_release(tiles.buffers[i]);
    free(tiles.buffers);
    return status ? status : finished;
}
