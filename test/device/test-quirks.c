/* Other vendors' drivers, as the strict driver imitates them. */
#include "driver/strict.h"
#include "support/runtime.h"

static const clutil_device *open_first(void)
{
    test_context = clutil_open("0");
    ASSERT_HANDLE(test_context);
    return clutil_device_at(test_context, 0);
}

static void close_context(void)
{
    ASSERT_OK(clutil_close(test_context));
    ck_assert_str_eq(strict_leaks(), "");
}

START_TEST(nvidia_has_a_compute_capability)
{
    strict_look_like_nvidia(true);
    strict_nvidia_capability(103);
    const clutil_device *const device = open_first();
    ck_assert_uint_eq(clutil_device_describe(device)->nvidia_capability, 103);
    ck_assert(!clutil_device_aborts_on_overlapping_grids(device));
}
END_TEST

START_TEST(pocl_aborts_on_overlapping_grids_before_version_6)
{
    strict_driver_version(_i == 0 ? "5.0+debian" : "6.0");
    const clutil_device *const device = open_first();
    if (!test_is_pocl(clutil_device_describe(device)))
        SKIP("it needs PoCL");
    ck_assert(clutil_device_aborts_on_overlapping_grids(device) == (_i == 0));
    ck_assert_uint_eq(clutil_device_describe(device)->nvidia_capability, 0);
}
END_TEST

START_TEST(amd_is_selected_by_its_board)
{
    strict_look_like_amd(true);
    ASSERT_NO_HANDLE(clutil_open("arc"), CLUTIL_ERROR_NO_DEVICE, "0: gfx1100, AMD Radeon RX 7900");
    test_context = clutil_open("radeon");
    ASSERT_HANDLE(test_context);
}
END_TEST

START_TEST(amd_runs_the_large_group_that_a_kernel_requires)
{
    strict_look_like_amd(true);
    open_first();
    clutil_program *const program = clutil_program_from_source(
        test_context,
        "#define BODY (global int *x) { x[get_global_id(0)] = get_local_size(0); }\n"
        "kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void fixed BODY\n"
        "kernel void free_size BODY",
        NULL);
    clutil_buffer *const x = buffer_of(0);
    const clutil_grid grid = clutil_grid_1d(INTS, 1024);
    ASSERT_OK(clutil_launch(queue_of(0, 0), clutil_program_kernel(program, "fixed"), grid, x));
    ASSERT_HOLDS(x, 1024);
    ASSERT_FAILS(
        clutil_launch(queue_of(0, 0), clutil_program_kernel(program, "free_size"), grid, x),
        CLUTIL_ERROR_ARGUMENT, "at most 256");
}
END_TEST

static void send_up_and_down(clutil_queue *queue, int *pinned, int value)
{
    clutil_buffer *const buffer = clutil_buffer_create(test_context, BYTES);
    for (size_t i = 0; i < INTS; i++)
        pinned[i] = value;
    ASSERT_OK(clutil_put(queue, buffer, 0, BYTES, pinned));
    ASSERT_OK(add_to(queue, buffer, 1));
    ASSERT_OK(clutil_get(queue, buffer, 0, BYTES, pinned));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_uint_eq(leading(pinned, INTS, value + 1), INTS);
}

START_TEST(amd_stages_what_another_device_pinned)
{
    strict_look_like_amd(true);
    strict_look_discrete(STRICT_ALL_DEVICES);
    test_context = clutil_open("0,0");
    int *const pinned = clutil_host_alloc(test_context, BYTES);
    ASSERT_HANDLE(pinned);
    send_up_and_down(queue_of(0, 0), pinned, 3);
    ck_assert_uint_eq(strict_calls("clEnqueueMapBuffer"), 1); /* no staging buffer yet */
    send_up_and_down(queue_of(1, 0), pinned, 5);
}
END_TEST

START_TEST(intel_pins_host_memory_of_any_size)
{
    strict_look_like_intel_gpu(true);
    strict_look_discrete(STRICT_ALL_DEVICES);
    open_first();
    int *const pinned = clutil_host_alloc(test_context, _i ? STRICT_INTEL_MAX_BUFFER + 1 : BYTES);
    ASSERT_HANDLE(pinned);
    send_up_and_down(queue_of(0, 0), pinned, 3);
}
END_TEST

START_TEST(a_platform_listed_twice_opens_once)
{
    test_context = clutil_open("all");
    const size_t count = clutil_device_count(test_context);
    ASSERT_OK(clutil_close(test_context));
    strict_list_platforms_twice(true);
    test_context = clutil_open("all");
    ASSERT_HANDLE(test_context);
    ck_assert_uint_eq(clutil_device_count(test_context), count);
}
END_TEST

/* The second goes in two bands. The third ends on a line that 32 KiB hold only part of. */
enum { PITCH = 181, WIDTH = 7, SIZE = PITCH * PITCH + WIDTH };
static const clutil_region squares[] = {
    {0, WIDTH, PITCH, PITCH},
    {PITCH - 3, WIDTH, PITCH, PITCH},
    {0, WIDTH, PITCH, PITCH + 1},
};

START_TEST(a_rectangle_may_have_as_many_rows_as_its_pitch)
{
    const clutil_region region = squares[_i];
    unsigned char from[SIZE], expected[SIZE] = {0}, whole[SIZE], part[SIZE] = {0};
    for (size_t i = 0; i < SIZE; i++)
        from[i] = (unsigned char)(i % 251 + 1);
    for (size_t row = 0, at = region.offset; row < region.rows; row++, at += PITCH)
        memcpy(expected + at, from + at, region.width);

    open_first();
    clutil_queue *const queue = queue_of(0, 0);
    clutil_buffer *const buffer = clutil_buffer_create(test_context, SIZE);
    ASSERT_OK(clutil_put(queue, buffer, 0, SIZE, part));
    ASSERT_OK(clutil_put_rect(queue, buffer, region, from + region.offset, PITCH));
    ASSERT_OK(clutil_get(queue, buffer, 0, SIZE, whole));
    ASSERT_OK(clutil_get_rect(queue, buffer, region, part + region.offset, PITCH));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_mem_eq(whole, expected, SIZE);
    ck_assert_mem_eq(part, expected, SIZE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *const suite = suite_create("quirks");
    TCase *const tests = test_case(suite, "disguises");
    tcase_add_checked_fixture(tests, NULL, close_context);
    tcase_add_test(tests, nvidia_has_a_compute_capability);
    tcase_add_loop_test(tests, pocl_aborts_on_overlapping_grids_before_version_6, 0, 2);
    tcase_add_test(tests, amd_is_selected_by_its_board);
    tcase_add_test(tests, amd_runs_the_large_group_that_a_kernel_requires);
    tcase_add_test(tests, amd_stages_what_another_device_pinned);
    tcase_add_loop_test(tests, intel_pins_host_memory_of_any_size, 0, 2);
    tcase_add_test(tests, a_platform_listed_twice_opens_once);
    tcase_add_loop_test(tests, a_rectangle_may_have_as_many_rows_as_its_pitch, 0,
                        sizeof squares / sizeof *squares);
    return suite;
}
