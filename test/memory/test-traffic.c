/* How many bytes move when devices share a buffer, and how much of it each must hold.
 *
 * Shares follow timings, but cannot move in the first four launches. So those are what is counted.
 */
#include "support/twins.h"

enum { WIDTH = 128, HEIGHT = 320, ROW = WIDTH * sizeof(int), GRID = HEIGHT * ROW, PAGE = 4096 };

static const char source[] =
    "kernel void smooth(global uint *out, global const uint *in, int height, int periodic)\n"
    "{\n"
    "    const int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);\n"
    "    const int above = y > 0 ? y - 1 : periodic ? height - 1 : y;\n"
    "    const int below = y < height - 1 ? y + 1 : periodic ? 0 : y;\n"
    "    out[y * width + x] = 3 * in[above * width + x] + in[y * width + x] + in[below * width + "
    "x];\n"
    "}\n";

static struct {
    clutil_kernel *kernel;
    clutil_buffer *grids[2];
    bool periodic;
} stencil;

static uint32_t model[2][HEIGHT][WIDTH];

static void begin_stencil(size_t budget)
{
    open_twins(budget);
    for (uint32_t i = 0; i < HEIGHT * WIDTH; i++)
        model[0][i / WIDTH][i % WIDTH] = i * i;
    stencil.kernel = kernel_from(source, "smooth");
    stencil.grids[0] = buffer_from(model[0], GRID);
    stencil.grids[1] = clutil_buffer_create(test_context, GRID);
}

static void two_steps(clutil_queue *queue)
{
    for (int step = 0; step < 2; step++) {
        clutil_buffer *in = stencil.grids[step], *out = stencil.grids[!step];
        ASSERT_OK(clutil_launch(queue, stencil.kernel, clutil_grid_2d(WIDTH, HEIGHT, GROUP, 1),
                                CLUTIL_OVERWRITE(CLUTIL_ROWS(out, ROW, 0)),
                                stencil.periodic ? CLUTIL_PERIODIC_ROWS(in, ROW, 1)
                                                 : CLUTIL_ROWS(in, ROW, 1),
                                HEIGHT, stencil.periodic));
    }
}

static void check_stencil(int steps)
{
    for (int step = 0; step < steps; step++) {
        uint32_t(*const in)[WIDTH] = model[step % 2];
        for (int y = 0; y < HEIGHT; y++) {
            const int above = y > 0 ? y - 1 : stencil.periodic ? HEIGHT - 1 : y;
            const int below = y < HEIGHT - 1 ? y + 1 : stencil.periodic ? 0 : y;
            for (int x = 0; x < WIDTH; x++)
                model[!(step % 2)][y][x] = 3 * in[above][x] + in[y][x] + in[below][x];
        }
    }
    read_buffer(stencil.grids[0], model[1]);
    ck_assert(memcmp(model[0], model[1], GRID) == 0);
}

static const struct {
    bool graph, periodic;
    size_t budget;
} settled[] = {
    {.graph = false},
    {.graph = true},
    {.periodic = true},
    {.graph = true, .periodic = true},
    {.budget = 2 * GRID * 10 / 16},
    {.graph = true, .budget = 2 * GRID * 10 / 16},
};

START_TEST(a_settled_stencil_moves_only_its_halos)
{
    begin_stencil(settled[_i].budget);
    stencil.periodic = settled[_i].periodic;
    clutil_graph *graph = clutil_graph_create(test_context);
    two_steps(clutil_graph_queue(graph));
    struct activity activity;
    for (int round = 0; round < 2; round++) {
        if (settled[_i].graph)
            ASSERT_OK(clutil_graph_run(graph));
        else
            two_steps(test_queue);
        activity = take_activity();
    }
    const size_t halos = stencil.periodic ? 4 * ROW : 2 * ROW;
    ck_assert_uint_eq(activity.computed, BOTH);
    ck_assert_uint_eq(activity.up, 2 * halos);
    ck_assert_uint_eq(activity.down, 2 * halos);
    check_stencil(4);
}
END_TEST

START_TEST(data_of_five_budgets_goes_in_pieces)
{
    begin_stencil(2 * GRID / 5);
    two_steps(test_queue);
    two_steps(queue_of(1, CLUTIL_AUTO));
    clutil_graph *graph = clutil_graph_create(test_context);
    two_steps(clutil_graph_queue(graph));
    two_steps(clutil_graph_device_queue(graph, clutil_device_at(test_context, 0)));
    ASSERT_OK(clutil_graph_run(graph));
    check_stencil(8);
}
END_TEST

START_TEST(rows_too_large_for_a_device_are_refused)
{
    begin_stencil(sizeof(int[3][WIDTH]));
    ASSERT_FAILS(clutil_launch(test_queue, stencil.kernel, clutil_grid_2d(WIDTH, HEIGHT, GROUP, 1),
                               CLUTIL_ROWS(stencil.grids[1], ROW, 0),
                               CLUTIL_ROWS(stencil.grids[0], ROW, 1), HEIGHT, 0),
                 CLUTIL_ERROR_DEVICE_MEMORY, "even one work-group's rows");
    check_stencil(0);
}
END_TEST

/* ---- A loop that names its parts ------------------------------------------------------------- */

struct dealing {
    size_t next;
    uint8_t devices[HEIGHT];
};

static clutil_status add_to_rows(const clutil_chunk *chunk, void *user)
{
    struct dealing *const dealing = user;
    ck_assert_uint_eq(chunk->begin, dealing->next);
    dealing->next += chunk->count;
    memset(dealing->devices + chunk->begin, (int)clutil_device_index(chunk->device), chunk->count);
    const clutil_grid grid = clutil_grid_1d(chunk->count * WIDTH, GROUP);
    return clutil_launch(chunk->queue, kernel_named("add"),
                         clutil_grid_offset(grid, chunk->begin * WIDTH, 0, 0),
                         CLUTIL_PART(stencil.grids[0], chunk->begin * ROW, chunk->count * ROW), 1,
                         GRID / sizeof(int));
}

START_TEST(a_loop_run_again_gives_each_device_its_old_indices)
{
    /* The first run measures, and the second shares out. A stall can put either off. */
    enum { MOST_RUNS = 8, REPEATS = 2 };
    open_twins(0);
    memset(model, 0, sizeof model);
    /* Beside a compile, moving the data would seem to cost nothing. */
    const clutil_loop_options fixed = {sizeof fixed, .schedule = CLUTIL_SCHEDULE_FIXED};
    stencil.grids[0] = buffer_from(model, GRID);
    ASSERT_OK(
        clutil_parallel_for(test_context, 0, HEIGHT, 1, add_to_rows, &(struct dealing){0}, &fixed));
    stencil.grids[0] = buffer_from(model, GRID);
    const clutil_loop_options options = {sizeof options, .max_chunk = _i ? HEIGHT / 10 : 0};
    struct dealing last = {0};
    int runs = 0;
    for (int repeats = 0; repeats < REPEATS; runs++) {
        ck_assert_int_lt(runs, MOST_RUNS);
        struct dealing dealing = {0};
        ASSERT_OK(clutil_parallel_for(test_context, 0, HEIGHT, 1, add_to_rows, &dealing, &options));
        const struct activity activity = take_activity();
        ck_assert_uint_eq(dealing.next, HEIGHT);
        repeats = runs > 0 && memcmp(dealing.devices, last.devices, HEIGHT) == 0 ? repeats + 1 : 0;
        ck_assert(repeats == 0 || activity.up + activity.down == 0);
        last = dealing;
    }
    ASSERT_HOLDS(stencil.grids[0], runs);
}
END_TEST

/* ---- Transfers take the short way ------------------------------------------------------------ */

START_TEST(a_small_copy_between_full_devices_moves_only_itself)
{
    open_twins(GRID);
    clutil_buffer *slabs[2];
    for (int i = 0; i < 2; i++) {
        slabs[i] = clutil_buffer_create(test_context, GRID);
        ASSERT_OK(fill_with(queue_of((size_t)i, 0), slabs[i], i + 1));
    }
    take_activity();
    clutil_queue *const queues[] = {test_queue, queue_of(0, 0), queue_of(1, 0)};
    ASSERT_OK(clutil_copy(queues[_i], slabs[1], 0, slabs[0], GRID - PAGE, PAGE));
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(add_to(queue_of(i, 0), slabs[i], 10));
    const struct activity activity = take_activity();
    ck_assert_uint_eq(activity.up, PAGE);
    ck_assert_uint_eq(activity.down, PAGE);
    ASSERT_HOLDS(clutil_buffer_view(slabs[1], 0, PAGE), 11);
    ASSERT_HOLDS(clutil_buffer_view(slabs[1], PAGE, GRID - PAGE), 12);
}
END_TEST

START_TEST(a_get_comes_from_where_the_bytes_are)
{
    open_twins(0);
    const int seven = 7;
    clutil_buffer *buffer = clutil_buffer_create(test_context, GRID);
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(
            clutil_fill(queue_of(i, 0), buffer, i * GRID / 2, GRID / 2, &seven, sizeof seven));
    take_activity();
    ASSERT_OK(clutil_get(_i ? queue_of(0, 0) : test_queue, buffer, 0, GRID, model[0]));
    const struct activity activity = take_activity();
    ck_assert_uint_eq(activity.up, 0);
    ck_assert_uint_eq(activity.down, GRID);
    ck_assert_uint_eq(leading((int *)model, GRID / sizeof(int), seven), GRID / sizeof(int));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("traffic");
    TCase *tests = test_case_that_opens(suite, "twins");
    tcase_add_loop_test(tests, a_settled_stencil_moves_only_its_halos, 0,
                        sizeof settled / sizeof *settled);
    tcase_add_test(tests, data_of_five_budgets_goes_in_pieces);
    tcase_add_test(tests, rows_too_large_for_a_device_are_refused);
    tcase_add_loop_test(tests, a_loop_run_again_gives_each_device_its_old_indices, 0, 2);
    tcase_add_loop_test(tests, a_small_copy_between_full_devices_moves_only_itself, 0, 3);
    tcase_add_loop_test(tests, a_get_comes_from_where_the_bytes_are, 0, 2);
    return suite;
}
