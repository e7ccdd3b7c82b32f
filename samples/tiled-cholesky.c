/* The loops below are those of the serial algorithm. They name no device and wait for nothing: the
 * context's queue finds the order from the tiles that each kernel reads and writes. */
#include "tiled-cholesky.h"

#include <stdlib.h>

/* Tiles are row-major, with t elements from one row to the next. */
static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "double inner(global const double *x, global const double *y, uint n) {\n"
    "    double4 sums = 0;\n"
    "    for (uint i = 0; i < n / 4; i++) sums += vload4(i, x) * vload4(i, y);\n"
    "    for (uint i = n / 4 * 4; i < n; i++) sums.x += x[i] * y[i];\n"
    "    return sums.x + sums.y + sums.z + sums.w;\n"
    "}\n"
    "void solve(global double *row, global const double *l, uint n, uint t) {\n"
    "    for (uint j = 0; j < n; j++)\n"
    "        row[j] = (row[j] - inner(row, l + j * t, j)) / l[j * t + j];\n"
    "}\n"
    "kernel void potrf(global double *a, uint n, uint t) {\n"
    "    if (get_global_id(0) > 0) return; // without this, PoCL 7.1 compiles the kernel away\n"
    "    for (uint i = 0; i < n; i++) {\n"
    "        global double *row = a + i * t;\n"
    "        solve(row, a, i, t);\n"
    "        row[i] = sqrt(row[i] - inner(row, row, i));\n"
    "    }\n"
    "}\n"
    "kernel void trsm(global double *a, global const double *l, uint n, uint t) {\n"
    "    if (get_global_id(0) < n) solve(a + get_global_id(0) * t, l, t, t);\n"
    "}\n"
    "kernel void syrk(global double *c, global const double *a, uint t) {\n"
    "    uint j = get_global_id(0), i = get_global_id(1);\n"
    "    if (j <= i) c[i * t + j] -= inner(a + i * t, a + j * t, t);\n"
    "}\n"
    "kernel void gemm(global double *c, global const double *a, global const double *b, uint t) {\n"
    "    uint j = get_global_id(0), i = get_global_id(1);\n"
    "    c[i * t + j] -= inner(a + i * t, b + j * t, t);\n"
    "}\n";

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

static clutil_status factor(clutil_queue *queue, clutil_program *program, const struct tiles *a)
{
    clutil_kernel *const potrf = clutil_program_kernel(program, "potrf");
    clutil_kernel *const trsm = clutil_program_kernel(program, "trsm");
    clutil_kernel *const syrk = clutil_program_kernel(program, "syrk");
    clutil_kernel *const gemm = clutil_program_kernel(program, "gemm");
    const size_t t = a->edge;

    for (size_t k = 0; k < a->count; k++) {
        if (clutil_launch(queue, potrf, clutil_grid_1d(1, 0), *at(a, k, k), rows(a, k), t))
            return clutil_last_status();
        for (size_t i = k + 1; i < a->count; i++)
            if (clutil_launch(queue, trsm, clutil_grid_1d(rows(a, i), 16), *at(a, i, k),
                              *at(a, k, k), rows(a, i), t))
                return clutil_last_status();
        for (size_t i = k + 1; i < a->count; i++) {
            if (clutil_launch(queue, syrk, clutil_grid_2d(rows(a, i), rows(a, i), 0, 0),
                              *at(a, i, i), *at(a, i, k), t))
                return clutil_last_status();
            for (size_t j = k + 1; j < i; j++)
                if (clutil_launch(queue, gemm, clutil_grid_2d(t, rows(a, i), 0, 0), *at(a, i, j),
                                  *at(a, i, k), *at(a, j, k), t))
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

clutil_program *cholesky_compile(clutil_context *cl)
{
    return clutil_program_from_source(cl, source, NULL);
}

clutil_status cholesky_factor(clutil_context *cl, clutil_program *program, size_t n, size_t tile,
                              double *a)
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
        status = factor(queue, program, &tiles);
    if (status == CLUTIL_OK)
        status = move(queue, &tiles, a, FROM_TILES);
    const clutil_status finished = clutil_finish(cl);

    for (size_t i = 0; i < total; i++)
        clutil_buffer_release(tiles.buffers[i]);
    free(tiles.buffers);
    return status ? status : finished;
}
