/* Buffers, views, pinned memory, and the commands that move bytes. */
#include "support/runtime.h"

#include <stdlib.h>

#define ASSERT_REFUSED(call, words) ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, words)

static int ints[INTS], got[INTS];

static clutil_buffer *counting_buffer(void)
{
    for (int i = 0; i < INTS; i++)
        ints[i] = i;
    clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
    ASSERT_OK(clutil_put(test_queue, buffer, 0, BYTES, ints));
    return buffer;
}

static void get_all(clutil_buffer *buffer)
{
    ASSERT_OK(clutil_get(queue_of(1, 1), buffer, 0, BYTES, got));
    ASSERT_OK(clutil_finish(test_context));
}

START_TEST(a_buffer_starts_as_zeros_even_in_reused_memory)
{
    for (size_t round = 0; round < 4; round++) {
        clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
        ASSERT_OK(add_to(queue_of(round, 0), buffer, 5));
        ASSERT_HOLDS(buffer, 5);
        clutil_buffer_release(buffer);
    }
    ASSERT_HOLDS(clutil_buffer_create(test_context, BYTES), 0);
}
END_TEST

static clutil_status count_zeros(void *const *pointers, void *data)
{
    **(size_t **)data = leading(pointers[0], INTS, 0);
    return CLUTIL_OK;
}

static size_t leading_zeros_on_host(clutil_buffer *buffer)
{
    size_t zeros = SIZE_MAX, *const result = &zeros;
    const clutil_access read = CLUTIL_READ(buffer);
    ASSERT_OK(clutil_host_call(test_queue, "count", &read, 1, count_zeros, &result, sizeof result));
    ASSERT_OK(clutil_finish(test_context));
    clutil_buffer_release(buffer);
    return zeros;
}

START_TEST(what_was_never_written_is_zeros_on_the_host_too)
{
    ck_assert_uint_eq(leading_zeros_on_host(buffer_of(5)), 0);
    clutil_buffer *half_written = clutil_buffer_create(test_context, BYTES);
    const int five = 5;
    ASSERT_OK(clutil_fill(test_queue, half_written, HALF, HALF, &five, sizeof five));
    ck_assert_uint_eq(leading_zeros_on_host(half_written), INTS / 2);
    ck_assert_uint_eq(leading_zeros_on_host(clutil_buffer_create(test_context, BYTES)), INTS);
    ck_assert_uint_eq(leading_zeros_on_host(buffer_of(0)), INTS);
}
END_TEST

START_TEST(impossible_sizes_are_refused)
{
    ck_assert_ptr_null(clutil_buffer_create(test_context, SIZE_MAX));
    ck_assert_int_ne(clutil_last_status(), CLUTIL_OK);
    ck_assert_ptr_null(clutil_host_alloc(test_context, SIZE_MAX));
    ck_assert_int_ne(clutil_last_status(), CLUTIL_OK);
    ASSERT_HOLDS(buffer_of(1), 1);
}
END_TEST

START_TEST(ranges_outside_a_buffer_are_refused)
{
    clutil_buffer *buffer = buffer_of(1), *view = clutil_buffer_view(buffer, 0, HALF);
    ASSERT_REFUSED(clutil_put(test_queue, buffer, 1, BYTES, ints), "4096");
    ASSERT_REFUSED(clutil_put(test_queue, view, HALF, 1, ints), "2048");
    ASSERT_REFUSED(clutil_get(test_queue, buffer, SIZE_MAX, 2, got), "4096");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, BYTES, 4, ints, 4), "4096");
    ASSERT_REFUSED(clutil_copy(test_queue, view, 0, buffer, 0, BYTES), "2048");
    ASSERT_REFUSED(clutil_copy(test_queue, buffer, 0, view, 0, BYTES), "2048");
    ASSERT_NO_HANDLE(clutil_buffer_view(view, 1, HALF), CLUTIL_ERROR_ARGUMENT, "2048");
    ASSERT_NO_HANDLE(clutil_buffer_view(view, SIZE_MAX, 2), CLUTIL_ERROR_ARGUMENT, "2048");
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(bad_rectangles_patterns_and_pointers_are_refused)
{
    clutil_buffer *buffer = buffer_of(1);
    const clutil_region tile = {0, 8, 16, 2}, crossed = {0, 8, 4, 2};
    const clutil_region vast = {0, 8, SIZE_MAX / 2 + 1, 3};
    ASSERT_REFUSED(clutil_put_rect(test_queue, buffer, crossed, ints, 8), "pitch");
    ASSERT_REFUSED(clutil_put_rect(test_queue, buffer, tile, ints, 4), "pitch");
    ASSERT_REFUSED(clutil_put_rect(test_queue, buffer, vast, ints, 8), "");
    ASSERT_REFUSED(clutil_get_rect(test_queue, buffer, tile, got, SIZE_MAX), "");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, 0, 6, ints, 3), "pattern");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, 0, 6, ints, 4), "pattern");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, 0, 256, ints, 256), "pattern");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, 0, 4, ints, 0), "pattern");
    ASSERT_REFUSED(clutil_fill(test_queue, buffer, 0, 4, NULL, 4), "NULL");
    ASSERT_REFUSED(clutil_put(test_queue, buffer, 0, 4, NULL), "NULL");
    ASSERT_REFUSED(clutil_get(test_queue, buffer, 0, 4, NULL), "NULL");
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(commands_of_no_bytes_do_nothing)
{
    clutil_buffer *buffer = buffer_of(1);
    ASSERT_OK(clutil_put(test_queue, buffer, BYTES, 0, ints));
    ASSERT_OK(clutil_get(test_queue, buffer, 0, 0, got));
    ASSERT_OK(clutil_put_rect(test_queue, buffer, (clutil_region){0, 8, 16, 0}, ints, 8));
    ASSERT_OK(clutil_fill(test_queue, buffer, 0, 0, ints, 4));
    ASSERT_OK(clutil_copy(test_queue, buffer, 0, buffer, 4, 0));
    ASSERT_HOLDS(buffer, 1);
}
END_TEST

START_TEST(a_rectangle_leaves_the_gaps_alone)
{
    enum { SIDE = 32, TILE = 3, CORNER = 2 * SIDE + 5 };
    const clutil_region tile = {CORNER * sizeof(int), TILE * sizeof(int), SIDE * sizeof(int), TILE};
    int rows[TILE][TILE + 1] = {{0}};
    clutil_buffer *blank = buffer_of(-1);
    ASSERT_OK(clutil_get_rect(test_queue, counting_buffer(), tile, rows, sizeof *rows));
    ASSERT_OK(clutil_put_rect(queue_of(1, 0), blank, tile, rows, sizeof *rows));
    get_all(blank);

    for (int i = 0; i < INTS; i++) {
        const bool inside = i >= CORNER && (i - CORNER) / SIDE < TILE && (i - CORNER) % SIDE < TILE;
        ck_assert_int_eq(got[i], inside ? i : -1);
    }
    ck_assert_int_eq(rows[1][TILE], 0);
}
END_TEST

START_TEST(a_fill_copies_its_pattern_and_starts_anywhere)
{
    char pattern[] = "abcd", text[12] = "";
    clutil_buffer *buffer = clutil_buffer_create(test_context, sizeof text);
    close_gate(CLUTIL_READ_WRITE(buffer));
    ASSERT_OK(clutil_fill(test_queue, buffer, 1, 8, pattern, 4));
    pattern[0] = 'x';
    open_gate();
    ASSERT_OK(clutil_get(test_queue, buffer, 0, sizeof text, text));
    ASSERT_OK(clutil_buffer_wait(buffer));
    ck_assert_mem_eq(text, "\0abcdabcd\0\0", sizeof text);
}
END_TEST

START_TEST(a_copy_may_overlap_either_way)
{
    clutil_buffer *buffer = counting_buffer();
    ASSERT_OK(clutil_copy(test_queue, buffer, sizeof(int), buffer, 0, BYTES - sizeof(int)));
    get_all(buffer);
    ck_assert_mem_eq(got + 1, ints, BYTES - sizeof(int));

    clutil_buffer *tail = clutil_buffer_view(buffer, sizeof(int), BYTES - sizeof(int));
    ASSERT_OK(clutil_copy(test_queue, buffer, 0, tail, 0, BYTES - sizeof(int)));
    get_all(buffer);
    ck_assert_mem_eq(got, ints, BYTES - sizeof(int));
}
END_TEST

START_TEST(a_kernel_takes_a_view_at_any_element)
{
    clutil_buffer *buffer = counting_buffer();
    clutil_buffer *outer = clutil_buffer_view(buffer, 3 * sizeof(int), 200 * sizeof(int));
    ASSERT_OK(add_to(queue_of(1, 0), clutil_buffer_view(outer, sizeof(int), 7 * sizeof(int)), -4));
    ASSERT_OK(add_to(test_queue, clutil_buffer_view(buffer, HALF, HALF), 1));
    get_all(buffer);
    for (int i = 0; i < INTS; i++)
        ck_assert_int_eq(got[i], i >= INTS / 2 ? i + 1 : i >= 4 && i < 11 ? i - 4 : i);
}
END_TEST

START_TEST(a_kernel_writes_a_region_of_a_view_that_overlaps_its_input)
{
    const clutil_region rows = {0, HALF / 8, HALF / 4, 2};
    clutil_buffer *buffer = buffer_of(1), *low = clutil_buffer_view(buffer, 0, HALF);
    ASSERT_OK(fill_with(test_queue, clutil_buffer_view(buffer, 0, HALF / 2), 0));
    clutil_buffer *high = clutil_buffer_view(buffer, HALF / 2, HALF);
    ASSERT_OK(clutil_launch(test_queue, kernel_named("assign"), clutil_grid_1d(GROUP, GROUP),
                            CLUTIL_REGION(low, rows), CLUTIL_PART(high, 0, GROUP * sizeof(int)),
                            GROUP));
    get_all(buffer);
    ck_assert_uint_eq(leading(got, INTS, 1), GROUP);
}
END_TEST

START_TEST(a_view_keeps_its_parent_alive)
{
    clutil_buffer *buffer = buffer_of(3), *view = clutil_buffer_view(buffer, 4, HALF);
    clutil_buffer_release(buffer);
    ASSERT_HOLDS(buffer_of(9), 9);
    ck_assert_uint_eq(clutil_buffer_size(view), HALF);
    ASSERT_HOLDS(view, 3);
}
END_TEST

START_TEST(a_views_base_is_aligned_and_holds_it)
{
    size_t offset = SIZE_MAX;
    clutil_device *device = clutil_device_at(test_context, 0);
    clutil_buffer *view = clutil_buffer_view(counting_buffer(), HALF + sizeof(int), sizeof(int));
    clutil_buffer *base = clutil_buffer_base(view, device, &offset);
    ASSERT_OK(clutil_get(test_queue, base, offset, sizeof(int), got));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_int_eq(got[0], INTS / 2 + 1);
    ck_assert_uint_eq(offset % clutil_device_describe(device)->alignment, sizeof(int));
}
END_TEST

START_TEST(transfers_return_while_their_buffer_is_busy)
{
    enum { LARGE = 9 << 20, COUNT = LARGE / sizeof(int) };
    int *plain = calloc(COUNT, sizeof(int)), *pinned = clutil_host_alloc(test_context, LARGE);
    clutil_buffer *buffer = clutil_buffer_create(test_context, LARGE);
    ASSERT_OK(fill_with(test_queue, buffer, 6));

    close_gate(CLUTIL_READ_WRITE(buffer));
    ASSERT_OK(clutil_get(queue_of(0, 0), buffer, 0, LARGE, plain));
    ASSERT_OK(fill_with(test_queue, buffer, 0));
    ASSERT_OK(clutil_put(queue_of(1, 1), buffer, 0, LARGE, plain));
    ASSERT_OK(clutil_get(queue_of(0, 2), buffer, 0, LARGE, pinned));
    open_gate();
    ASSERT_OK(clutil_buffer_wait(buffer));
    ck_assert_uint_eq(leading(pinned, COUNT, 6), COUNT);
    free(plain);
}
END_TEST

START_TEST(releases_are_safe_with_work_in_flight)
{
    int *pinned = clutil_host_alloc(test_context, BYTES);
    memset(pinned, 1, BYTES);
    clutil_buffer *source = buffer_of(0), *target = buffer_of(0);
    close_gate(CLUTIL_READ_WRITE(source));
    ASSERT_OK(clutil_put(test_queue, source, 0, BYTES, pinned));
    ASSERT_OK(assign(queue_of(1, 0), target, source));
    clutil_host_free(test_context, pinned);
    clutil_buffer_release(source);

    memset(clutil_host_alloc(test_context, BYTES), 2, BYTES);
    ASSERT_HOLDS(buffer_of(2), 2);
    open_gate();
    ASSERT_HOLDS(target, 0x01010101);
}
END_TEST

START_TEST(pinned_memory_is_recognised)
{
    char *pinned = clutil_host_alloc(test_context, BYTES);
    ck_assert(clutil_host_is_pinned(test_context, pinned, BYTES));
    ck_assert(clutil_host_is_pinned(test_context, pinned + HALF, HALF));
    ck_assert(!clutil_host_is_pinned(test_context, pinned, (size_t)1 << 30));
    ck_assert(!clutil_host_is_pinned(test_context, ints, BYTES));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tests = test_case_with_context(suite, "commands");
    tcase_add_test(tests, a_buffer_starts_as_zeros_even_in_reused_memory);
    tcase_add_test(tests, what_was_never_written_is_zeros_on_the_host_too);
    tcase_add_test(tests, impossible_sizes_are_refused);
    tcase_add_test(tests, ranges_outside_a_buffer_are_refused);
    tcase_add_test(tests, bad_rectangles_patterns_and_pointers_are_refused);
    tcase_add_test(tests, commands_of_no_bytes_do_nothing);
    tcase_add_test(tests, a_rectangle_leaves_the_gaps_alone);
    tcase_add_test(tests, a_fill_copies_its_pattern_and_starts_anywhere);
    tcase_add_test(tests, a_copy_may_overlap_either_way);
    tcase_add_test(tests, a_kernel_takes_a_view_at_any_element);
    tcase_add_test(tests, a_kernel_writes_a_region_of_a_view_that_overlaps_its_input);
    tcase_add_test(tests, a_view_keeps_its_parent_alive);
    tcase_add_test(tests, a_views_base_is_aligned_and_holds_it);
    tcase_add_test(tests, transfers_return_while_their_buffer_is_busy);
    tcase_add_test(tests, releases_are_safe_with_work_in_flight);
    tcase_add_test(tests, pinned_memory_is_recognised);
    return suite;
}
