/* clutil_parallel_launch, on the strict driver so that devices can fail. */
#include "driver/strict.h"
#include "support/support.h"

#include <clutil-ext.h>

enum { N = 40000, GROUP = 16, HALF_BUDGET = 64 << 10 };

static const char source[] =
    "kernel void blend(global const uint *pairs, global uint *sums, global uint *counts,\n"
    "                constant uint *table, uint scale, ulong begin, uint count)\n"
    "{\n"
    "    const size_t i = get_global_id(0);\n"
    "    if (i < count) {\n"
    "        sums[i] = scale * (pairs[2 * i] + pairs[2 * i + 1]) + table[(begin + i) % 3];\n"
    "        counts[i] += begin + i + 1;\n"
    "    }\n"
    "}\n"
    "kernel void both(global uint *a, global uint *b, global const uint *addend)\n"
    "{\n"
    "    const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    a[i] += *addend;\n"
    "    b[i] += get_global_id(0);\n"
    "}\n"
    "kernel void number(global uint *all, ulong begin)\n"
    "{\n"
    "    all[begin + get_global_id(0)] = begin + get_global_id(0);\n"
    "}\n"
    "kernel void differ(global uint *out, global const uint *in, global uint *total)\n"
    "{\n"
    "    const size_t i = get_global_id(0), next = min(i + 1, get_global_size(0) - 1);\n"
    "    atomic_add(total, out[i] = in[next] - in[i]);\n"
    "}\n"
    "kernel void tally(global uint *a, global uint *total)\n"
    "{\n"
    "    atomic_add(total, ++a[get_global_id(0)]);\n"
    "}\n";

static const uint32_t table[3] = {100, 200, 300};
static uint32_t pairs[N][2], sums[N], counts[N];

static clutil_kernel *kernel_named(const char *name)
{
    return clutil_program_kernel(clutil_program_from_source(test_context, source, NULL), name);
}

static void reopen(const char *devices, const char *memory)
{
    ASSERT_OK(clutil_close(test_context));
    test_context = clutil_open_with(&(clutil_open_options){
        .size = sizeof(clutil_open_options), .devices = devices, .memory = memory});
    ASSERT_HANDLE(test_context);
}

static clutil_status blend(size_t begin, size_t end, const clutil_loop_options *options)
{
    for (uint32_t i = 0; i < N; i++) {
        pairs[i][0] = i;
        pairs[i][1] = 7;
        sums[i] = counts[i] = 5;
    }
    const clutil_grid grid = clutil_grid_offset(clutil_grid_1d(end - begin, GROUP), begin, 0, 0);
    return clutil_parallel_launch_with(test_context, options, kernel_named("blend"), grid,
                                       CLUTIL_SPLIT_IN(&pairs[0][0], 2), CLUTIL_SPLIT_OUT(sums, 1),
                                       CLUTIL_SPLIT_IN_OUT(counts, 1), CLUTIL_SHARED(table, 3), 3,
                                       CLUTIL_CHUNK_BEGIN, CLUTIL_CHUNK_COUNT);
}

static void check_blend(size_t begin, size_t end)
{
    for (size_t i = 0; i < N; i++) {
        const bool inside = i >= begin && i < end;
        if (sums[i] != (inside ? 3 * (i + 7) + table[i % 3] : 5) ||
            counts[i] != (inside ? 6 + i : 5))
            ck_abort_msg("index %zu has the sum %u and the count %u", i, sums[i], counts[i]);
    }
}

START_TEST(every_kind_of_argument_arrives)
{
    static const size_t ranges[][2] = {{0, N}, {0, 1}, {33, 1000}, {9, 9}, {N - 17, N}};
    strict_delay(1, 200);
    for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
        ASSERT_OK(blend(ranges[r][0], ranges[r][1], NULL));
        check_blend(ranges[r][0], ranges[r][1]);
    }
}
END_TEST

/* Two arrays in and out, in rows of 100. */
static clutil_status both(const clutil_loop_options *options, void (*set_fault)(size_t), size_t nth)
{
    const uint32_t addend = 9;
    clutil_kernel *const kernel = kernel_named("both");
    for (uint32_t i = 0; i < N; i++)
        sums[i] = counts[i] = i;
    if (set_fault)
        set_fault(nth);
    return clutil_parallel_launch_with(test_context, options, kernel,
                                       clutil_grid_2d(100, N / 100, 10, 1),
                                       CLUTIL_SPLIT_IN_OUT(sums, 100),
                                       CLUTIL_SPLIT_IN_OUT(counts, 100), CLUTIL_SHARED(&addend, 1));
}

static void check_both(void)
{
    for (size_t i = 0; i < N; i++)
        if (sums[i] != i + 9 || counts[i] != i + i % 100)
            ck_abort_msg("element %zu became %u and %u", i, sums[i], counts[i]);
}

static void note_memory(const clutil_chunk *chunk, clutil_status outcome, void *peak)
{
    ASSERT_OK(outcome);
    const size_t used = clutil_device_memory_in_use(chunk->device);
    *(size_t *)peak = used > *(size_t *)peak ? used : *(size_t *)peak;
}

START_TEST(arrays_larger_than_the_budget_stream_through_half_of_it)
{
    reopen(NULL, "128K");
    size_t peak = 0;
    const clutil_loop_options options = {.size = sizeof options,
                                         .schedule = (clutil_schedule)_i,
                                         .chunk_ended = note_memory,
                                         .chunk_ended_user = &peak};
    ASSERT_OK(both(&options, NULL, 0));
    check_both();
    ck_assert_uint_gt(peak, 0);
    ck_assert_uint_le(peak, HALF_BUDGET + clutil_buffer_footprint(sizeof(uint32_t)));
    ck_assert_uint_eq(clutil_device_memory_in_use(clutil_device_at(test_context, 0)), 0);
}
END_TEST

START_TEST(an_index_larger_than_the_budget_is_refused)
{
    reopen(NULL, "128K");
    ASSERT_FAILS(clutil_parallel_launch(test_context, kernel_named("both"),
                                        clutil_grid_2d(N, 1, 10, 1), CLUTIL_SPLIT_IN_OUT(sums, N),
                                        CLUTIL_SPLIT_IN_OUT(counts, N), CLUTIL_SHARED(table, 1)),
                 CLUTIL_ERROR_DEVICE_MEMORY, "budget");
}
END_TEST

static clutil_status tally(clutil_buffer *total)
{
    return clutil_parallel_launch(test_context, kernel_named("tally"), clutil_grid_1d(N, GROUP),
                                  CLUTIL_SPLIT_IN_OUT(counts, 1), total);
}

START_TEST(chunks_take_turns_with_a_buffer_that_they_write)
{
    uint32_t sum = 0;
    memset(counts, 0, sizeof counts);
    clutil_buffer *const total = clutil_buffer_create(test_context, sizeof sum);
    ASSERT_OK(tally(total));
    ASSERT_OK(clutil_get(test_queue, total, 0, sizeof sum, &sum));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(sum, N);
}
END_TEST

/* Small chunks of one size, so that both devices get some. */
static clutil_loop_stats dealt[2];
static const clutil_loop_options in_turns = {sizeof in_turns, CLUTIL_SCHEDULE_FIXED,
                                             .max_chunk = N / 10, .stats = dealt, .stats_count = 2};

#define IN_TURNS(name, ...)                                                                        \
    clutil_parallel_launch_with(test_context, &in_turns, kernel_named(name),                       \
                                clutil_grid_1d(N, GROUP), __VA_ARGS__)
#define ROWS_OF(array, halo) CLUTIL_ROWS(CLUTIL_HOST(array, sizeof(array)), sizeof *(array), halo)
#define SUM_INTO(number) CLUTIL_REDUCE(CLUTIL_HOST(&(number), sizeof(number)), CLUTIL_SUM)

START_TEST(chunks_may_overwrite_a_buffer_between_them)
{
    reopen("0,0", NULL);
    clutil_buffer *const all = clutil_buffer_create(test_context, sizeof sums);
    ASSERT_OK(IN_TURNS("number", CLUTIL_OVERWRITE(all), CLUTIL_CHUNK_BEGIN));
    ck_assert(dealt[0].chunks > 0 && dealt[1].chunks > 0);
    ASSERT_OK(clutil_get(clutil_context_queue(test_context), all, 0, sizeof sums, sums));
    ASSERT_OK(clutil_finish(test_context));
    for (size_t i = 0; i < N; i++)
        if (sums[i] != i)
            ck_abort_msg("element %zu is %u", i, sums[i]);
}
END_TEST

START_TEST(host_arrays_may_have_halos_and_reductions)
{
    reopen("0,0", _i ? "64K" : NULL);
    uint32_t total = 5;
    for (uint32_t i = 0; i < N; i++)
        counts[i] = i * i;
    ASSERT_OK(IN_TURNS("differ", CLUTIL_OVERWRITE(ROWS_OF(sums, 0)), ROWS_OF(counts, 1),
                       SUM_INTO(total)));
    ck_assert(dealt[0].chunks > 0 && dealt[1].chunks > 0);
    ck_assert_uint_eq(total, 5 + counts[N - 1]);
    for (size_t i = 0; i < N; i++)
        if (sums[i] != (i < N - 1 ? 2 * i + 1 : 0))
            ck_abort_msg("element %zu is %u", i, sums[i]);
    ck_assert_uint_eq(clutil_device_memory_in_use(clutil_device_at(test_context, 0)), 0);
}
END_TEST

START_TEST(a_reduction_may_go_with_split_arrays)
{
    reopen("0,0", NULL);
    uint32_t total = 5;
    memset(counts, 0, sizeof counts);
    ASSERT_OK(IN_TURNS("tally", CLUTIL_SPLIT_IN_OUT(counts, 1), SUM_INTO(total)));
    ck_assert(dealt[0].chunks > 0 && dealt[1].chunks > 0);
    ck_assert_uint_eq(total, 5 + N);
}
END_TEST

START_TEST(rows_that_cannot_be_right_are_refused)
{
    reopen("0,0", NULL);
    const clutil_status refused = CLUTIL_ERROR_ARGUMENT;
    uint32_t total = 5;
    const clutil_arg out = ROWS_OF(sums, 0), in = ROWS_OF(counts, 1), sum = SUM_INTO(total);
    clutil_buffer *const buffer = clutil_buffer_create(test_context, sizeof sums);
    ASSERT_FAILS(IN_TURNS("differ", ROWS_OF(sums, 1), in, sum), refused, "has a halo");
    ASSERT_FAILS(IN_TURNS("differ", out, ROWS_OF(sums, 1), sum), refused, "1 and 2 overlap");
    ASSERT_FAILS(IN_TURNS("differ", CLUTIL_SPLIT_OUT(sums, 1), in, sum), refused, "whole grid");
    ASSERT_FAILS(IN_TURNS("differ", CLUTIL_ROWS(buffer, 4, 0), in, sum), refused, "only for host");
    ASSERT_FAILS(IN_TURNS("differ", out, in, 7), refused, "parameter total");
    ck_assert_uint_eq(total, 5);
}
END_TEST

START_TEST(mistakes_are_refused_by_name)
{
    clutil_context *const cl = test_context;
    clutil_kernel *const kernel = kernel_named("both");
    const clutil_grid grid = clutil_grid_2d(10, 10, 10, 1);
    const clutil_arg a = CLUTIL_SPLIT_IN_OUT(sums, 10), b = CLUTIL_SPLIT_IN_OUT(counts, 10);
    const clutil_arg shared = CLUTIL_SHARED(table, 1);
    const uint32_t *const nowhere = NULL;
    const clutil_status refused = CLUTIL_ERROR_ARGUMENT;
    memset(sums, 0, sizeof sums);

    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid, a, b), refused, "both");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid), refused, "both");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid, a, b, table), refused, "addend");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid, a, b, CLUTIL_SHARED(nowhere, 1)), refused,
                 "argument 3 is NULL");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid, a, b, CLUTIL_SHARED(table, 0)), refused,
                 "no elements");
    ASSERT_FAILS(
        clutil_parallel_launch(cl, kernel, grid, a, CLUTIL_SPLIT_OUT(counts, SIZE_MAX / 8), shared),
        refused, "overflows");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, grid, a, b, CLUTIL_SHARED(sums + 99, 1)),
                 refused, "arguments 1 and 3 overlap");
    ASSERT_FAILS(
        clutil_parallel_launch(cl, kernel, clutil_grid_offset(grid, 0, SIZE_MAX, 0), a, b, shared),
        refused, "overflows");
    ASSERT_FAILS(clutil_parallel_launch(cl, kernel, (clutil_grid){0}, a, b, shared), refused,
                 "dimensions");
    ASSERT_FAILS(clutil_parallel_launch(cl, NULL, grid, a, b, shared), refused, "kernel");
    ASSERT_FAILS(clutil_launch(test_queue, kernel, grid, a, b, shared), refused,
                 "clutil_parallel_launch");
    ck_assert_uint_eq(sums[0], 0);
    ASSERT_OK(clutil_parallel_launch(cl, kernel, grid, a, b, CLUTIL_SHARED(sums + 100, 1)));
}
END_TEST

static void lose_device(size_t nth)
{
    strict_lose_device(1, 2 * nth - 1);
}

static void fail_command(size_t nth)
{
    strict_fail_command(STRICT_ANY_COMMAND, nth);
}

static void fail_read(size_t nth)
{
    strict_fail_command(STRICT_READ, nth);
}

static void fail_allocation(size_t nth)
{
    strict_fail_call("clCreateBuffer", nth, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

/* Some of these strike between a chunk's two gets, when one array has changed already. */
START_TEST(the_others_finish_the_share_of_a_device_that_fails)
{
    static void (*const faults[])(size_t) = {lose_device, fail_command, fail_read, fail_allocation};
    if (_i % 2)
        strict_look_discrete(STRICT_ALL_DEVICES);
    size_t noticed = 0;
    for (size_t nth = 1; nth <= 8; nth++) {
        reopen("0,0", "64M");
        clutil_loop_stats stats[2];
        const clutil_loop_options options = {.size = sizeof options,
                                             .schedule = CLUTIL_SCHEDULE_FIXED,
                                             .min_chunk = 25,
                                             .stats = stats,
                                             .stats_count = 2};
        ASSERT_OK(both(&options, faults[_i / 2], nth));
        ck_assert(strict_heal());
        check_both();
        ck_assert_uint_eq(stats[0].indices + stats[1].indices, N / 100);
        noticed += stats[0].failure != CLUTIL_OK || stats[1].failure != CLUTIL_OK;
    }
    /* The runtime gets over some failed allocations by itself. */
    if (faults[_i / 2] != fail_allocation)
        ck_assert_uint_gt(noticed, 4);
}
END_TEST

START_TEST(the_last_device_to_fail_fails_the_launch)
{
    reopen("0", NULL);
    ck_assert_int_ne(both(NULL, fail_read, 2), CLUTIL_OK);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
}
END_TEST

START_TEST(a_chunk_that_wrote_a_buffer_is_not_run_again)
{
    reopen("0,0", NULL);
    clutil_buffer *const total = clutil_buffer_create(test_context, sizeof(uint32_t));
    fail_read(1);
    ck_assert_int_ne(tally(total), CLUTIL_OK);
    ck_assert_ptr_nonnull(strstr(clutil_last_error(), "CL_OUT_OF_RESOURCES"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("arrays");
    TCase *const results = test_case_with_context(suite, "results");
    tcase_add_test(results, every_kind_of_argument_arrives);
    tcase_add_loop_test(results, arrays_larger_than_the_budget_stream_through_half_of_it, 0, 3);
    tcase_add_test(results, chunks_take_turns_with_a_buffer_that_they_write);
    tcase_add_test(results, chunks_may_overwrite_a_buffer_between_them);
    tcase_add_loop_test(results, host_arrays_may_have_halos_and_reductions, 0, 2);
    tcase_add_test(results, a_reduction_may_go_with_split_arrays);

    TCase *const failures = test_case_with_context(suite, "failures");
    tcase_add_test(failures, an_index_larger_than_the_budget_is_refused);
    tcase_add_test(failures, rows_that_cannot_be_right_are_refused);
    tcase_add_test(failures, mistakes_are_refused_by_name);
    tcase_add_loop_test(failures, the_others_finish_the_share_of_a_device_that_fails, 0, 8);
    tcase_add_test(failures, the_last_device_to_fail_fails_the_launch);
    tcase_add_test(failures, a_chunk_that_wrote_a_buffer_is_not_run_again);
    return suite;
}
