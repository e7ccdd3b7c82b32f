/* Tasks, and devices that differ in what they can do. */
#include "driver/strict.h"
#include "support/twins.h"

#include <clutil-blas.h>
#include <stdatomic.h>

enum { TASKS = 6 };

static size_t ran_on[2];

static clutil_status add_one(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    (void)data;
    ran_on[clutil_device_index(clutil_queue_device(queue))]++;
    return add_to(queue, buffers[0], 1);
}

static bool is_allowed(const clutil_device *device, const void *data)
{
    return *(const unsigned *)data >> clutil_device_index(device) & 1;
}

static clutil_status task(clutil_queue *queue, clutil_buffer *x, const clutil_device *owner,
                          unsigned allowed)
{
    const clutil_access access = CLUTIL_READ_WRITE(x);
    const clutil_task_options options = {sizeof options, .owner = owner, .can_run = is_allowed};
    return clutil_task(queue, "add one", &access, 1, add_one, &allowed, sizeof allowed, &options);
}

/* The data is on device 0, where a task would otherwise stay. */
START_TEST(a_task_runs_on_its_owner_if_it_can)
{
    static const struct {
        size_t owner;
        unsigned allowed;
    } cases[] = {{1, BOTH}, {0, 1 << 1}, {SIZE_MAX, 1 << 1}};
    const size_t owner = cases[_i / 2].owner;
    clutil_graph *graph = clutil_graph_create(test_context);
    clutil_buffer *x = buffer_of(0);
    for (int i = 0; i < TASKS; i++)
        ASSERT_OK(task(_i % 2 ? clutil_graph_queue(graph) : test_queue, x,
                       owner == SIZE_MAX ? NULL : clutil_device_at(test_context, owner),
                       cases[_i / 2].allowed));
    ASSERT_OK(clutil_graph_run(graph));
    ck_assert_uint_eq(ran_on[1], TASKS);
    ASSERT_HOLDS(x, TASKS);
}
END_TEST

START_TEST(a_task_that_can_run_nowhere_is_refused)
{
    clutil_buffer *x = buffer_of(0);
    ASSERT_FAILS(task(test_queue, x, NULL, 0), CLUTIL_ERROR_UNSUPPORTED, "add one can run on none");
    clutil_graph *graph = clutil_graph_create(test_context);
    ASSERT_OK(task(clutil_graph_queue(graph), x, NULL, 0));
    ASSERT_FAILS(clutil_graph_run(graph), CLUTIL_ERROR_UNSUPPORTED, "add one can run on none");
    clutil_context *other = clutil_open("0");
    ASSERT_FAILS(task(test_queue, x, clutil_device_at(other, 0), BOTH), CLUTIL_ERROR_ARGUMENT,
                 "another context");
    ASSERT_OK(clutil_close(other));

    ASSERT_OK(task(queue_of(0, 0), x, clutil_device_at(test_context, 1), 0)); /* it does not pick */
    ck_assert_uint_eq(ran_on[0], 1);
}
END_TEST

/* ---- Priority -------------------------------------------------------------------------------- */

static int started[TASKS];
static atomic_int start_count;

static clutil_status note_start(const clutil_foreign_call *call, void *data)
{
    (void)call;
    started[start_count++] = *(const int *)data;
    return CLUTIL_OK;
}

static clutil_status read_it(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    const clutil_access access = CLUTIL_READ(buffers[0]);
    return clutil_foreign(queue, "note", &access, 1, note_start, data, sizeof(int));
}

/* They all wait for one upload, which waits for the gate. */
START_TEST(of_tasks_that_are_ready_together_the_highest_priority_starts_first)
{
    static const int priorities[TASKS] = {0, 1, 3, 0, 2, 1}, sorted[TASKS] = {3, 2, 1, 1, 0, 0};
    clutil_buffer *x = buffer_of(0);
    close_gate(CLUTIL_READ_WRITE(x));
    const clutil_access access = CLUTIL_READ(x);
    for (int i = 0; i < TASKS; i++) {
        const clutil_task_options options = {sizeof options, .priority = priorities[i]};
        ASSERT_OK(clutil_task(queue_of(0, CLUTIL_AUTO), "read", &access, 1, read_it, &priorities[i],
                              sizeof(int), &options));
    }
    open_gate();
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_mem_eq(started, sorted, sizeof sorted);
}
END_TEST

/* ---- Unlike devices -------------------------------------------------------------------------- */

START_TEST(dgemm_goes_to_the_device_with_double_precision)
{
    if (!test_use_two_pocl_devices())
        SKIP("it needs two of PoCL's devices");
    const size_t with_double = (size_t)_i / 2;
    strict_lack_double(1U << !with_double);
    test_context = clutil_open("0,1");
    test_queue = clutil_context_queue(test_context);
    ck_assert(!clutil_device_describe(clutil_device_at(test_context, !with_double))->has_double);

    double matrix[] = {1, 2, 3, 4};
    clutil_buffer *a = buffer_from(matrix, sizeof matrix), *c = buffer_from(matrix, sizeof matrix);
    ASSERT_OK(clutil_buffer_prefetch(a, clutil_device_at(test_context, !with_double)));
    clutil_graph *graph = clutil_graph_create(test_context);
    for (int i = 0; i < 2; i++)
        ASSERT_OK(clutil_enqueue_dgemm(_i % 2 ? clutil_graph_queue(graph) : test_queue,
                                       CLUTIL_ROW_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, 2, 2, 2,
                                       1, a, 2, a, 2, 1, c, 2));
    ASSERT_OK(clutil_graph_run(graph));
    read_buffer(c, matrix);
    ck_assert(matrix[0] == 15 && matrix[1] == 22 && matrix[2] == 33 && matrix[3] == 48);
}
END_TEST

START_TEST(a_buffer_may_be_past_the_largest_allocation)
{
    const size_t count = STRICT_INTEL_MAX_BUFFER / sizeof(int) * 9 / 4;
    strict_look_like_intel_gpu(true);
    open_twins(0);
    clutil_buffer *x = clutil_buffer_create(test_context, count * sizeof(int));
    ASSERT_OK(fill_with(queue_of(0, 0), x, 1));
    ASSERT_FAILS(add_to(test_queue, x, 1), CLUTIL_ERROR_DEVICE_MEMORY, "CLUTIL_ROWS");
    for (int i = 0; i < 2; i++)
        ASSERT_OK(clutil_launch(i ? queue_of(1, 0) : test_queue, kernel_named("add"),
                                clutil_grid_1d(count, GROUP), CLUTIL_ROWS(x, sizeof(int), 0), 1,
                                count));
    ASSERT_HOLDS(x, 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tasks");
    TCase *tests = test_case_with_twins(suite, "twins");
    tcase_add_loop_test(tests, a_task_runs_on_its_owner_if_it_can, 0, 6);
    tcase_add_test(tests, a_task_that_can_run_nowhere_is_refused);
    tcase_add_test(tests, of_tasks_that_are_ready_together_the_highest_priority_starts_first);
    tests = test_case_that_opens(suite, "disguised");
    tcase_add_loop_test(tests, dgemm_goes_to_the_device_with_double_precision, 0, 4);
    tcase_add_test(tests, a_buffer_may_be_past_the_largest_allocation);
    return suite;
}
