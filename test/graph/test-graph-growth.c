/* Ten times the nodes cost about ten times the work, whatever the graph's shape. */
#include "support/graphs.h"
#include "support/growth.h"

#include <stdio.h>

/* Check writes to a pipe at every assertion, which would cost more than a node does. */
#define REQUIRE(call)                                                                              \
    do {                                                                                           \
        if ((call) != CLUTIL_OK)                                                                   \
            ck_abort_msg("%s: %s", #call, clutil_last_error());                                    \
    } while (0)

enum { NODES = 2000, CELL = 128 /* aligned for a sub-buffer */ };

static clutil_kernel *add, *look;
static clutil_buffer *cells; /* one for each node */

static void write_to(clutil_access access)
{
    REQUIRE(clutil_launch(recorder, add, clutil_grid_1d(1, 1), access, 1, 0));
}

static void read_all(void)
{
    REQUIRE(clutil_launch(recorder, look, clutil_grid_1d(1, 1), cells));
}

static void a_part(size_t i, size_t n)
{
    (void)n;
    write_to(CLUTIL_PART(cells, i * CELL, CELL));
}

static void a_view(size_t i, size_t n)
{
    (void)n;
    write_to(CLUTIL_READ_WRITE(clutil_buffer_view(cells, i * CELL, CELL)));
}

static void a_buffer(size_t i, size_t n)
{
    (void)i, (void)n;
    write_to(CLUTIL_READ_WRITE(clutil_buffer_create(test_context, CELL)));
}

static void a_name(size_t i, size_t n)
{
    (void)n;
    char name[32];
    snprintf(name, sizeof name, "y%zu", i);
    write_to(
        CLUTIL_READ_WRITE(clutil_graph_output(graph, name, CLUTIL_UNTYPED, CLUTIL_SHAPE(CELL))));
    REQUIRE(clutil_graph_bind(graph, name, clutil_buffer_view(cells, i * CELL, CELL)));
}

static void a_scalar(size_t i, size_t n)
{
    (void)n;
    char name[32];
    snprintf(name, sizeof name, "s%zu", i);
    REQUIRE(clutil_launch(recorder, add, clutil_grid_1d(1, 1), cells, CLUTIL_SCALAR(name), 0));
    REQUIRE(clutil_graph_bind(graph, name, 1));
}

static void readers_then_a_writer(size_t i, size_t n)
{
    if (i + 1 < n)
        read_all();
    else
        write_to(CLUTIL_READ_WRITE(cells));
}

static void parts_then_readers_then_parts(size_t i, size_t n)
{
    if (3 * i / n == 1)
        read_all();
    else
        a_part(i, n);
}

static void parts_and_readers_in_turn(size_t i, size_t n)
{
    if (i % 2)
        read_all();
    else
        a_part(i, n);
}

static void a_column(size_t i, size_t n)
{
    const clutil_region column = {.offset = i * 4, .width = 4, .pitch = n * 4, .rows = 2};
    write_to((clutil_access){.buffer = cells, .partial = true, .region = column});
}

static const struct shape {
    const char *name;
    void (*record)(size_t i, size_t n);
    /* Each command of these meets all that are in flight. That is at most 1,024, but it depends on
     * the machine's timing, so only their plans are counted. */
    bool dense;
} shapes[] = {
    {"parts", a_part, false},
    {"views", a_view, false},
    {"buffers", a_buffer, false},
    {"names", a_name, false},
    {"scalars", a_scalar, false},
    {"readers", readers_then_a_writer, false},
    {"parts, readers, parts", parts_then_readers_then_parts, true},
    {"parts and readers in turn", parts_and_readers_in_turn, true},
    {"columns", a_column, true},
};

static void record_and_run(size_t n, const void *argument)
{
    const struct shape *const shape = argument;
    test_context = clutil_open("0");
    add = kernel_named("add");
    look = kernel_named("look");
    cells = clutil_buffer_create(test_context, n * CELL);
    new_graph();
    end_phase(NULL);

    for (size_t i = 0; i < n; i++)
        shape->record(i, n);
    end_phase("recording");
    ASSERT_OK(clutil_graph_write(graph, "/dev/null"));
    end_phase("planning");
    for (int run = 0; !shape->dense && run < 2; run++) {
        ASSERT_OK(clutil_graph_run(graph));
        ASSERT_OK(clutil_finish(test_context));
        end_phase(run == 0 ? "first run" : "replay");
    }
    ASSERT_OK(clutil_close(test_context));
    end_phase("closing");
}

START_TEST(work_is_linear_in_the_nodes)
{
    assert_linear(shapes[_i].name, record_and_run, &shapes[_i], NODES);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph-growth");
    tcase_add_loop_test(test_case(suite, "shapes"), work_is_linear_in_the_nodes, 0,
                        sizeof shapes / sizeof *shapes);
    return suite;
}
