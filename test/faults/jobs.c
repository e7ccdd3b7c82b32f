#include "jobs.h"

#include <clutil-blas.h>
#include <stdio.h>

int job_result[INTS];

static const int zeros[INTS];

static clutil_status fetch(clutil_buffer *buffer)
{
    return clutil_get(queue_of(1, 0), buffer, 0, BYTES, job_result);
}

static clutil_status answer_on_host(void *const *pointers, void *data)
{
    (void)data;
    for (size_t i = 0; i < INTS; i++)
        ((int *)pointers[0])[i] = JOB_ANSWER;
    return CLUTIL_OK;
}

static clutil_status open_and_trace(void)
{
    const clutil_access access = CLUTIL_OVERWRITE(CLUTIL_HOST(job_result, BYTES));
    clutil_trace_figures figures = {.size = sizeof figures};
    const bool failed =
        clutil_host_call(queue_of(0, 0), "answer", &access, 1, answer_on_host, NULL, 0) ||
        clutil_finish(test_context) || clutil_trace_measure(test_context, NULL, &figures) ||
        clutil_trace_write(test_context, "trace.json") ||
        clutil_trace_write(test_context, "trace.svg");
    return failed ? clutil_last_status() : CLUTIL_OK;
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void jobs_prepare(void)
{
    write_file("number.h", "typedef int number;\n");
    write_file("set.cl",
               "#include \"number.h\"\n"
               "kernel void set(global number *x, number n) { x[get_global_id(0)] = n; }");
}

static clutil_status build(void)
{
    clutil_program *program = clutil_program_from_file(test_context, "set.cl", "-D UNUSED=1");
    clutil_kernel *set = clutil_program_kernel(program, "set");
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    for (size_t device = 0; device < 2; device++)
        if (clutil_launch(queue_of(device, 0), set, clutil_grid_1d(INTS, GROUP), x, JOB_ANSWER))
            return clutil_last_status();
    return fetch(x);
}

static clutil_status commands(void)
{
    const int one = 1;
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *y = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *head = clutil_buffer_view(x, 0, sizeof(int));
    clutil_buffer *tail = clutil_buffer_view(x, sizeof(int), BYTES - sizeof(int));
    if (!y || !head || !tail)
        return clutil_refuse_null("buffer");
    int *pinned = clutil_host_alloc(test_context, BYTES);

    const bool failed = !pinned || clutil_put(queue_of(0, 0), x, 0, BYTES, zeros) ||
                        add_to(queue_of(0, 1), head, 3) || add_to(queue_of(1, 0), tail, 3) ||
                        clutil_fill(queue_of(1, 1), y, 0, BYTES, &one, sizeof one) ||
                        clutil_copy(queue_of(0, CLUTIL_AUTO), y, 0, x, 0, BYTES) ||
                        clutil_get(queue_of(0, 0), y, 0, BYTES, pinned) ||
                        clutil_put(queue_of(1, 0), x, 0, BYTES, pinned) ||
                        add_to(clutil_context_queue(test_context), x, 10) || fetch(x) ||
                        !clutil_last_future(test_context);
    return failed ? clutil_last_status() : CLUTIL_OK;
}

/* Transfers of several staged pieces, a migration, and a budget that holds one buffer of two. */
static clutil_status large_moves(void)
{
    enum { MANY = 400 * INTS };
    static int in[MANY], out[MANY];
    for (size_t i = 0; i < MANY; i++)
        in[i] = 10, out[i] = 0;
    clutil_buffer *x = clutil_buffer_create(test_context, sizeof in);
    clutil_buffer *y = clutil_buffer_create(test_context, sizeof in);
    if (clutil_put(queue_of(0, 0), x, 0, sizeof in, in) || add_to(queue_of(0, 0), x, 1) ||
        clutil_put(queue_of(0, 0), y, 0, sizeof in, in) || add_to(queue_of(1, 0), x, 1) ||
        add_to(queue_of(0, 0), x, 1) || clutil_get(queue_of(0, 0), x, 0, sizeof out, out) ||
        clutil_buffer_wait(x))
        return clutil_last_status();
    if (leading(out, MANY, JOB_ANSWER) == MANY)
        memcpy(job_result, out, BYTES);
    return CLUTIL_OK;
}

static clutil_status add_to_chunk(const clutil_chunk *chunk, void *buffer)
{
    clutil_buffer *part =
        clutil_buffer_view(buffer, chunk->begin * sizeof(int), chunk->count * sizeof(int));
    return part ? add_to(chunk->queue, part, JOB_ANSWER) : clutil_last_status();
}

static const clutil_loop_options in_quarters = {
    .size = sizeof in_quarters, .min_chunk = INTS / 4, .max_chunk = INTS / 4};

static clutil_status parallel_for(void)
{
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    if (clutil_parallel_for(test_context, 0, INTS, 1, add_to_chunk, x, &in_quarters))
        return clutil_last_status();
    return fetch(x);
}

static clutil_status parallel_launch(void)
{
    return clutil_parallel_launch_with(
        test_context, &in_quarters, kernel_named("add"), clutil_grid_1d(INTS, GROUP),
        CLUTIL_SPLIT_IN_OUT(job_result, 1), JOB_ANSWER, CLUTIL_CHUNK_COUNT);
}

/* Each int of `to` becomes 1 more than the next one of `from`, and is counted in `total`. */
static clutil_status step(clutil_queue *queue, clutil_access to, clutil_access from,
                          clutil_access total)
{
    const clutil_grid grid = clutil_grid_1d(INTS, GROUP);
    const clutil_arg args[] = {CLUTIL_OVERWRITE(CLUTIL_ROWS(to, sizeof(int), 0)),
                               CLUTIL_ROWS(from, sizeof(int), 1), CLUTIL_REDUCE(total, CLUTIL_SUM)};
    return queue ? clutil_launch_args(queue, kernel_named("step_up"), grid, args, 3)
                 : clutil_parallel_launch_args(test_context, &in_quarters, kernel_named("step_up"),
                                               grid, args, 3);
}

static int before_step[INTS], steps_counted;

static void prepare_step(int steps)
{
    for (size_t i = 0; i < INTS; i++)
        before_step[i] = JOB_ANSWER - steps;
    steps_counted = 5;
}

static clutil_status check_count(clutil_status status, int steps)
{
    if (status == CLUTIL_OK && steps_counted != 5 + steps * INTS)
        job_result[0] = 0;
    return status;
}

static clutil_status split_launch(void)
{
    clutil_queue *queue = clutil_context_queue(test_context);
    if (!queue)
        return clutil_last_status();
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *y = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *total = clutil_buffer_create(test_context, sizeof(int));
    prepare_step(2);
    const bool failed = clutil_put(queue, x, 0, BYTES, before_step) ||
                        clutil_put(queue, total, 0, sizeof(int), &steps_counted) ||
                        step(queue, clutil_access_buffer(y), clutil_access_buffer(x),
                             clutil_access_buffer(total)) ||
                        step(queue, clutil_access_buffer(x), clutil_access_buffer(y),
                             clutil_access_buffer(total)) ||
                        fetch(x) || clutil_get(queue, total, 0, sizeof(int), &steps_counted) ||
                        clutil_finish(test_context);
    return check_count(failed ? clutil_last_status() : CLUTIL_OK, 2);
}

/* The close brings the last of it home. */
static clutil_status homes(void)
{
    clutil_buffer *x = clutil_buffer_from_host(test_context, job_result, BYTES);
    clutil_buffer *head = clutil_buffer_view(x, 0, HALF);
    const bool failed = clutil_buffer_prefetch(x, clutil_queue_device(queue_of(1, 0))) ||
                        add_to(queue_of(1, 0), x, 1) || add_to(queue_of(0, 0), x, 2) ||
                        clutil_buffer_evict(head) || clutil_buffer_wait(x) ||
                        add_to(queue_of(0, 0), x, JOB_ANSWER - 3);
    return failed ? clutil_last_status() : CLUTIL_OK;
}

static clutil_status parallel_launch_by_rows(void)
{
    prepare_step(1);
    return check_count(step(NULL, CLUTIL_HOST(job_result, BYTES), CLUTIL_HOST(before_step, BYTES),
                            CLUTIL_HOST(&steps_counted, sizeof(int))),
                       1);
}

static clutil_status graph(void)
{
    const clutil_shape shape = CLUTIL_SHAPE(INTS);
    clutil_graph *graph = clutil_graph_create(test_context);
    clutil_queue *queue = clutil_graph_queue(graph);
    clutil_buffer *in = clutil_graph_input(graph, "in", CLUTIL_INT32, shape);
    clutil_buffer *out = clutil_graph_output(graph, "out", CLUTIL_INT32, shape);
    clutil_buffer *between = clutil_graph_temporary(graph, CLUTIL_INT32, shape);
    clutil_buffer *x = clutil_buffer_create(test_context, BYTES);
    clutil_buffer *y = clutil_buffer_create(test_context, BYTES);
    clutil_bound *add =
        clutil_bind(kernel_named("add"), clutil_grid_1d(INTS, GROUP), x, 0, (unsigned)INTS);

    const bool failed = assign(queue, between, in) || add_to(queue, between, 5) ||
                        assign(queue, out, between) || clutil_bound_set(add, "amount", 3) ||
                        clutil_dispatch(queue_of(0, 0), add) || clutil_graph_bind(graph, "in", x) ||
                        clutil_graph_bind(graph, "out", y) || clutil_graph_run(graph) ||
                        clutil_graph_bind(graph, "in", y) || clutil_graph_bind(graph, "out", x) ||
                        clutil_graph_run(graph) || clutil_graph_write(graph, "graph.dot") ||
                        fetch(x);
    return failed ? clutil_last_status() : CLUTIL_OK;
}

/* Beta is not 0 or 1, so that a tile that is done twice shows. */
static clutil_status gemm(void)
{
    enum { EDGE = 32, DEPTH = 11 };
    static float ones[EDGE * DEPTH], c[INTS];
    for (size_t i = 0; i < INTS; i++)
        c[i] = ones[i % ((size_t)EDGE * DEPTH)] = 1;
    const clutil_status status =
        clutil_sgemm(test_context, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_TRANS, EDGE, EDGE,
                     DEPTH, 1, ones, EDGE, ones, EDGE, 2, c, EDGE);
    for (size_t i = 0; i < INTS; i++)
        job_result[i] = c[i] == JOB_ANSWER ? JOB_ANSWER : 0;
    return status;
}

const struct job jobs[JOB_COUNT] = {
    {"open", open_and_trace, .from_the_start = true, .builds = true},
    {"compile", build, .from_the_start = true, .builds = true},
    {"load", build, .builds = true},
    {"commands", commands, .builds = false},
    {"large-moves", large_moves, .memory = "3M"},
    {"parallel-for", parallel_for, .builds = false},
    {"parallel-launch", parallel_launch, .builds = false},
    {"split-launch", split_launch, .builds = true},
    {"homes", homes, .builds = false},
    {"parallel-rows", parallel_launch_by_rows, .builds = true},
    {"graph", graph, .builds = false},
    {"gemm", gemm, .builds = true},
};
