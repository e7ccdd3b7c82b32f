/* Launches with rows: what a kernel sees of a split, what is refused, and the checking mode. */
#include "support/twins.h"

#include <stdlib.h>

enum { ROW = sizeof(int) };

#define EVERY_INT clutil_grid_1d(INTS, GROUP)

/* ---- Work-item functions --------------------------------------------------------------------- */

static const char report_source[] =
    "void answer(global uint *to, uint d)\n"
    "{\n"
    "    to[0] = get_work_dim(), to[1] = get_global_id(d), to[2] = get_global_size(d);\n"
    "    to[3] = get_global_offset(d), to[4] = get_local_id(d), to[5] = get_local_size(d);\n"
    "    to[6] = get_group_id(d), to[7] = get_num_groups(d);\n"
    "}\n"
    "kernel void report(global uint *out, uint width, uint height)\n"
    "{\n"
    "    const size_t i = (get_global_id(2) * height + get_global_id(1)) * width + "
    "get_global_id(0);\n"
    "    for (uint d = 0; d < 3; d++)\n"
    "        answer(out + (3 * i + d) * 8, d);\n"
    "}\n";

struct answers {
    uint32_t dimensions, id, size, offset, local_id, local_size, group_id, groups;
};

static const clutil_grid grids[] = {
    {1, {100, 1, 1}, {8}, {0}},    {1, {1000, 1, 1}, {0}, {0}},
    {1, {100, 1, 1}, {8}, {5}},    {2, {5, 21, 1}, {4, 2}, {3, 7}},
    {2, {8, 100, 1}, {0}, {3, 7}}, {3, {3, 2, 9}, {2, 1, 2}, {1, 2, 3}},
};

static size_t rounded_size(const clutil_grid *grid, unsigned d)
{
    const size_t group = grid->group[d] ? grid->group[d] : 1;
    return (grid->size[d] + group - 1) / group * group;
}

static struct answers answers_for(const clutil_grid *grid, unsigned d, size_t id, uint32_t group)
{
    const uint32_t size = (uint32_t)rounded_size(grid, d), offset = (uint32_t)grid->offset[d];
    if (grid->group[d])
        group = (uint32_t)grid->group[d];
    const uint32_t nth = (uint32_t)id - offset;
    return (struct answers){grid->dimensions, (uint32_t)id, size,        offset,
                            nth % group,      group,        nth / group, size / group};
}

START_TEST(work_item_functions_answer_as_in_one_launch)
{
    const clutil_grid *const grid = &grids[_i];
    size_t ends[3];
    for (unsigned d = 0; d < 3; d++)
        ends[d] = grid->offset[d] + rounded_size(grid, d);
    const size_t items = ends[0] * ends[1] * ends[2];
    struct answers(*const found)[3] = calloc(items, sizeof *found);
    clutil_buffer *out = clutil_buffer_from_host(test_context, found, items * sizeof *found);
    ASSERT_OK(clutil_launch(test_queue, kernel_from(report_source, "report"), *grid,
                            CLUTIL_ROWS(out, items / ends[grid->dimensions - 1] * sizeof *found, 0),
                            ends[0], ends[1]));
    ck_assert_uint_eq(take_activity().computed, BOTH);

    for (size_t i = 0; i < items; i++) {
        const size_t id[] = {i % ends[0], i / ends[0] % ends[1], i / ends[0] / ends[1]};
        const bool ran =
            id[0] >= grid->offset[0] && id[1] >= grid->offset[1] && id[2] >= grid->offset[2];
        for (unsigned d = 0; d < 3; d++) {
            const struct answers right =
                ran ? answers_for(grid, d, id[d], found[items - 1][d].local_size)
                    : (struct answers){0};
            if (memcmp(&found[i][d], &right, sizeof right) != 0)
                ck_abort_msg("work-item %zu, %zu, %zu is wrong about dimension %u", id[0], id[1],
                             id[2], d);
        }
    }
    clutil_buffer_release(out);
    free(found);
}
END_TEST

/* ---- Local memory ---------------------------------------------------------------------------- */

static const char source[] =
    "#define I get_global_id(0)\n"
    "kernel void mirrored(global uint *sums, global const uint *x, local uint *mirror)\n"
    "{\n"
    "    local uint products[32];\n"
    "    const size_t lane = get_local_id(0);\n"
    "    mirror[31 - lane] = x[I];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    products[lane] = x[I] * mirror[lane];\n"
    "    for (size_t step = 16; barrier(CLK_LOCAL_MEM_FENCE), step > 0; step /= 2)\n"
    "        if (lane < step) products[lane] += products[lane + step];\n"
    "    if (lane == 0) sums[get_group_id(0)] = products[0];\n"
    "}\n"
    "kernel void shift(global int *to, global const int *from, int by)\n"
    "{ to[(I + by) % get_global_size(0)] += from[I]; }\n";

/* Enough groups for a driver's threads to race, should they share a variable. */
START_TEST(groups_keep_their_local_memory_and_barriers)
{
    if (test_setting("STRICT_NVIDIA", 0))
        SKIP("in this disguise PoCL goes without its workaround, so the launch stays whole");
    enum { GROUPS = 1 << 15, ITEMS = GROUPS * GROUP };
    static uint32_t x[ITEMS], sums[GROUPS], right[GROUPS];
    for (uint32_t i = 0; i < ITEMS; i++) {
        x[i] = i;
        right[i / GROUP] += i * (i ^ (GROUP - 1));
    }
    clutil_buffer *out = clutil_buffer_create(test_context, sizeof sums);
    ASSERT_OK(clutil_launch(
        test_queue, kernel_from(source, "mirrored"), clutil_grid_1d(ITEMS, GROUP),
        CLUTIL_OVERWRITE(CLUTIL_GROUP_ROWS(out, ROW, 0)),
        CLUTIL_ROWS(buffer_from(x, sizeof x), ROW, 0), CLUTIL_LOCAL(GROUP * sizeof(int))));
    ck_assert_uint_eq(take_activity().computed, BOTH);
    read_buffer(out, sums);
    ck_assert(memcmp(sums, right, sizeof right) == 0);
}
END_TEST

/* ---- Where it runs --------------------------------------------------------------------------- */

#define SHIFT(queue, to, from, by) clutil_launch(queue, shift, EVERY_INT, to, from, by)

START_TEST(only_a_launch_that_can_be_shared_is)
{
    clutil_kernel *shift = kernel_from(source, "shift");
    clutil_buffer *x = buffer_of(1), *y = buffer_of(2);
    ASSERT_OK(SHIFT(queue_of(1, 0), CLUTIL_ROWS(x, ROW, 0), CLUTIL_ROWS(y, ROW, 0), 0));
    ck_assert_uint_eq(take_activity().computed, 1 << 1);
    ASSERT_OK(SHIFT(test_queue, x, CLUTIL_ROWS(y, ROW, 0), 1));
    ck_assert_uint_ne(take_activity().computed, BOTH);
    ASSERT_OK(SHIFT(test_queue, CLUTIL_ROWS(x, ROW, 0), y, 0));
    ck_assert_uint_eq(take_activity().computed, BOTH);
    ASSERT_OK(SHIFT(test_queue, CLUTIL_ROWS(x, ROW, 0), CLUTIL_ROWS(x, ROW, 0), 0));
    ck_assert_uint_eq(take_activity().computed, BOTH);
    ASSERT_HOLDS(x, 14);
}
END_TEST

START_TEST(a_kernel_that_calls_another_is_shared)
{
    static const char nested[] = "kernel void inner(global int *x) { x[get_global_id(0)]++; }\n"
                                 "kernel void outer(global int *x) { inner(x); inner(x); }\n";
    clutil_buffer *x = buffer_of(1);
    ASSERT_OK(
        clutil_launch(test_queue, kernel_from(nested, "outer"), EVERY_INT, CLUTIL_ROWS(x, ROW, 0)));
    ck_assert_uint_eq(take_activity().computed, BOTH);
    ASSERT_HOLDS(x, 3);
}
END_TEST

/* ---- Refusals -------------------------------------------------------------------------------- */

static clutil_region past_the_end(size_t begin, size_t end, void *user)
{
    (void)user;
    return clutil_range((begin + 1) * ROW, (end - begin) * ROW);
}

#define REFUSED(to, from, words)                                                                   \
    ASSERT_FAILS(SHIFT(queue, to, from, 0), CLUTIL_ERROR_ARGUMENT, words)

START_TEST(a_split_that_cannot_be_right_is_refused)
{
    clutil_queue *const queues[] = {test_queue, queue_of(0, 0),
                                    clutil_graph_queue(clutil_graph_create(test_context))};
    clutil_queue *const queue = queues[_i];
    clutil_kernel *shift = kernel_from(source, "shift");
    clutil_buffer *x = buffer_of(1), *y = buffer_of(2);
    const clutil_arg rows = CLUTIL_ROWS(x, ROW, 0);
    int host[INTS];

    REFUSED(CLUTIL_ROWS(x, ROW, 1), y, "parameter to (int*, argument 1): it has a halo");
    REFUSED(CLUTIL_PERIODIC_ROWS(x, ROW, 1), y, "halo but is written");
    REFUSED(rows, CLUTIL_ROWS(y, 12, 0), "12 bytes does not divide the 4096");
    REFUSED(rows, CLUTIL_ROWS(y, 0, 0), "0 bytes does not divide");
    REFUSED(rows, CLUTIL_ROWS(x, ROW, 1), "writes through to what it also reaches through from");
    REFUSED(rows, x, "would race");
    REFUSED(rows, CLUTIL_ROWS(clutil_buffer_view(x, ROW, HALF), ROW, 0), "would race");
    REFUSED(rows, CLUTIL_OVERWRITE(CLUTIL_ROWS(y, ROW, 0)), "const");
    REFUSED(rows, CLUTIL_ROWS(CLUTIL_PART(y, HALF, BYTES), ROW, 0), "outside the buffer");
    REFUSED(rows, CLUTIL_ROWS(CLUTIL_REGION(y, (clutil_region){0, 4, 8, 2}), ROW, 0), "gaps");
    REFUSED(rows, CLUTIL_ROWS(CLUTIL_HOST(host, BYTES), ROW, 0), "host memory");
    REFUSED(rows, CLUTIL_ROWS(NULL, ROW, 0), "NULL");
    REFUSED(CLUTIL_MAPPED(x, NULL, NULL), y, "range mapper");
    REFUSED(CLUTIL_MAPPED(x, past_the_end, NULL), y, "outside the buffer");
    ASSERT_FAILS(SHIFT(queue, rows, y, rows), CLUTIL_ERROR_ARGUMENT, "it is no buffer");
    ASSERT_FAILS(
        clutil_launch(queue, shift, clutil_grid_1d(INTS, 0), CLUTIL_GROUP_ROWS(x, ROW, 0), y, 0),
        CLUTIL_ERROR_ARGUMENT, "names its group");
    ASSERT_FAILS(clutil_launch(queue, shift, clutil_grid_1d((size_t)64 * INTS, GROUP), rows, y, 0),
                 CLUTIL_ERROR_ARGUMENT, "65536 work-items, but its buffers have 1024 rows");

    clutil_context *other = clutil_open("0");
    REFUSED(rows, CLUTIL_ROWS(clutil_buffer_create(other, BYTES), ROW, 0), "another context");
    ASSERT_OK(clutil_close(other));
    ASSERT_HOLDS(x, 1);
}
END_TEST

/* ---- The checking mode ----------------------------------------------------------------------- */

START_TEST(the_check_finds_a_write_outside_the_rows)
{
    static const char *const devices[] = {"0", "0,0"};
    if (_i == 0)
        ck_assert_int_eq(setenv("CLUTIL_CHECK", "rows", 1), 0);
    test_context = clutil_open_with(&(clutil_open_options){sizeof(clutil_open_options), devices[_i],
                                                           .check = _i ? "rows" : NULL});
    clutil_queue *const queue = clutil_context_queue(test_context);
    clutil_kernel *shift = kernel_from(source, "shift");
    clutil_buffer *x = buffer_of(1), *y = buffer_of(2);
    const clutil_arg to = CLUTIL_ROWS(x, ROW, 0), from = CLUTIL_ROWS(y, ROW, 0);

    ASSERT_FAILS(SHIFT(queue, to, from, 1), CLUTIL_ERROR_ARGUMENT, "in row 32, which is outside");
    ASSERT_FAILS(SHIFT(queue, to, from, INTS - 1), CLUTIL_ERROR_ARGUMENT, "in row 1023");
    clutil_graph *graph = clutil_graph_create(test_context);
    ASSERT_OK(SHIFT(clutil_graph_queue(graph), to, from, 1));
    ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_ARGUMENT, "parameter to");
    ASSERT_HOLDS(x, 1);

    ASSERT_OK(SHIFT(queue, to, from, 0));
    ASSERT_OK(SHIFT(queue, to, to, 0));
    ASSERT_HOLDS(x, 6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("rows");
    TCase *tests = test_case_with_twins(suite, "twins");
    tcase_add_loop_test(tests, work_item_functions_answer_as_in_one_launch, 0,
                        sizeof grids / sizeof *grids);
    tcase_add_test(tests, groups_keep_their_local_memory_and_barriers);
    tcase_add_test(tests, only_a_launch_that_can_be_shared_is);
    tcase_add_test(tests, a_kernel_that_calls_another_is_shared);
    tcase_add_loop_test(tests, a_split_that_cannot_be_right_is_refused, 0, 3);
    tcase_add_loop_test(test_case_that_opens(suite, "check"),
                        the_check_finds_a_write_outside_the_rows, 0, 2);
    return suite;
}
