/* Each block of C is a sum of products. A device has two streams, each a queue with buffers for A,
 * B and C, and takes the products on alternate streams: one uploads while the other multiplies. */
#include "textbook-multiply.h"

#include <clutil-blas.h>
#include <stdlib.h>

enum { STREAMS = 2, GROUP = 64 };

static const char source[] =
    "kernel void zero(global float *c, ulong count)\n"
    "{\n"
    "    if (get_global_id(0) < count)\n"
    "        c[get_global_id(0)] = 0;\n"
    "}\n"
    "kernel void add(global float *c, global const float *other, ulong count)\n"
    "{\n"
    "    if (get_global_id(0) < count)\n"
    "        c[get_global_id(0)] += other[get_global_id(0)];\n"
    "}\n";

struct stream {
    clutil_queue *queue;
    clutil_buffer *a, *b, *c;
};

struct multiply {
    size_t n, block, blocks; /* blocks along one side */
    const float *a, *b;
    float *c;
    clutil_kernel *zero, *add;
    struct stream *streams; /* STREAMS for each device */
};

/* Blocks on the last row and column may be smaller. */
static size_t extent(const struct multiply *m, size_t i)
{
    const size_t rest = m->n - i * m->block;
    return rest < m->block ? rest : m->block;
}

/* Where block (i, j) starts in a matrix, and how it lies in a buffer. */
static size_t corner(const struct multiply *m, size_t i, size_t j)
{
    return (i * m->n + j) * m->block;
}

static clutil_region packed(const struct multiply *m, size_t i, size_t j)
{
    const size_t width = extent(m, j) * sizeof(float);
    return (clutil_region){.width = width, .pitch = width, .rows = extent(m, i)};
}

/* The stream's C += A(i, k) B(k, j) */
static bool add_product(const struct multiply *m, const struct stream *stream, size_t i, size_t j,
                        size_t k)
{
    const size_t pitch = m->n * sizeof(float);
    const size_t rows = extent(m, i), columns = extent(m, j), depth = extent(m, k);
    return !clutil_put_rect(stream->queue, stream->a, packed(m, i, k), m->a + corner(m, i, k),
                            pitch) &&
           !clutil_put_rect(stream->queue, stream->b, packed(m, k, j), m->b + corner(m, k, j),
                            pitch) &&
           !clutil_enqueue_sgemm(stream->queue, CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS,
                                 rows, columns, depth, 1, stream->a, depth, stream->b, columns, 1,
                                 stream->c, columns);
}

static clutil_status multiply_block(const clutil_chunk *chunk, void *user)
{
    const struct multiply *const m = user;
    const struct stream *const streams = &m->streams[clutil_device_index(chunk->device) * STREAMS];
    const size_t i = chunk->begin / m->blocks, j = chunk->begin % m->blocks;
    const size_t count = m->block * m->block;
    const clutil_grid grid = clutil_grid_1d(count, GROUP);

    for (size_t l = 0; l < STREAMS; l++)
        if (clutil_launch(streams[l].queue, m->zero, grid, CLUTIL_OVERWRITE(streams[l].c), count))
            return clutil_last_status();
    for (size_t k = 0; k < m->blocks; k++)
        if (!add_product(m, &streams[k % STREAMS], i, j, k))
            return clutil_last_status();
    if (clutil_launch(streams[0].queue, m->add, grid, streams[0].c, streams[1].c, count))
        return clutil_last_status();
    return clutil_get_rect(streams[0].queue, streams[0].c, packed(m, i, j), m->c + corner(m, i, j),
                           m->n * sizeof(float));
}

clutil_program *textbook_compile(clutil_context *cl)
{
    return clutil_program_from_source(cl, source, NULL);
}

clutil_status textbook_multiply(clutil_context *cl, clutil_program *program, size_t n, size_t block,
                                const float *a, const float *b, float *c)
{
    const size_t stream_count = clutil_device_count(cl) * STREAMS;
    struct multiply m = {.n = n, .block = block < n ? block : n, .a = a, .b = b};
    m.c = c;
    m.blocks = n / block + (n % block != 0);
    m.zero = clutil_program_kernel(program, "zero");
    m.add = clutil_program_kernel(program, "add");
    if (!m.zero || !m.add)
        return clutil_last_status();
    m.streams = calloc(stream_count, sizeof *m.streams);
    if (!m.streams)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory");

    const size_t bytes = m.block * m.block * sizeof(float);
    for (size_t l = 0; l < stream_count; l++) {
        m.streams[l].queue =
            clutil_device_queue(clutil_device_at(cl, l / STREAMS), (int)(l % STREAMS));
        m.streams[l].a = clutil_buffer_create(cl, bytes);
        m.streams[l].b = clutil_buffer_create(cl, bytes);
        m.streams[l].c = clutil_buffer_create(cl, bytes);
    }

    const clutil_loop_options one_at_a_time = {.size = sizeof one_at_a_time, .max_chunk = 1};
    const clutil_status status =
        clutil_parallel_for(cl, 0, m.blocks * m.blocks, 1, multiply_block, &m, &one_at_a_time);

    for (size_t l = 0; l < stream_count; l++) {
        clutil_buffer_release(m.streams[l].a);
        clutil_buffer_release(m.streams[l].b);
        clutil_buffer_release(m.streams[l].c);
    }
    free(m.streams);
    return status;
}
