/* The level 3 routines in buffers. */
#include "cases.h"

#include <clutil-ext.h>

/* The matrices are views of one buffer, at offsets that are not aligned. */
struct placed {
    struct level3_data *data;
    clutil_buffer *whole, *views[3];
};

static void make_views(struct placed *placed, clutil_buffer *whole)
{
    const struct level3_data *const data = placed->data;
    for (size_t i = 0; i < 3; i++)
        placed->views[i] =
            clutil_buffer_view(whole, data->offsets[i], data->bytes - data->offsets[i]);
}

static struct placed place(clutil_queue *queue, struct level3_case wanted)
{
    struct placed placed = {.data = level3_create(wanted)};
    placed.whole = clutil_buffer_create(clutil_queue_context(queue), placed.data->bytes);
    ASSERT_OK(clutil_put(queue, placed.whole, 0, placed.data->bytes, placed.data->array));
    make_views(&placed, placed.whole);
    return placed;
}

/* The result comes back through the last device. */
static void check_and_release(struct placed placed)
{
    clutil_context *const context = clutil_buffer_context(placed.whole);
    clutil_device *const last = clutil_device_at(context, clutil_device_count(context) - 1);
    ASSERT_OK(clutil_get(clutil_device_queue(last, 1), placed.whole, 0, placed.data->bytes,
                         placed.data->array));
    for (size_t i = 0; i < 3; i++)
        clutil_buffer_release(placed.views[i]);
    clutil_buffer_release(placed.whole);
    ASSERT_OK(clutil_finish(context));
    level3_check(placed.data);
    level3_free(placed.data);
}

static void run(clutil_queue *queue, struct level3_case wanted)
{
    const struct placed placed = place(queue, wanted);
    ASSERT_OK(level3_enqueue(queue, &placed.data->problem, placed.views));
    check_and_release(placed);
}

START_TEST(every_form_of_every_routine)
{
    const clutil_type type = (clutil_type)_i;
    SKIP_WITHOUT(type, clutil_queue_device(test_queue));

    for (EACH_ROUTINE(routine))
        for (unsigned form = 0; level3_exists(routine, type) && form < level3_forms(routine);
             form++)
            run(test_queue, (struct level3_case){routine, type, form, 21, 19, 0.3 + 2 * I,
                                                 form % 3 ? 0.7 - I : 0, form % 5 == 0});
}

START_TEST(zeros_follow_blas)
{
    const clutil_type type = _i ? CLUTIL_COMPLEX_FLOAT : CLUTIL_FLOAT;
    unsigned form = 0;
    for (EACH_ROUTINE(routine))
        for (int i = 0; level3_exists(routine, type) && i < 3; i++) {
            const double complex beta = i < 2 ? i : 2 + I;
            run(test_queue, (struct level3_case){routine, type, form += 7, 70, 5, 0, .beta = beta});
            run(test_queue, (struct level3_case){routine, type, form, 7, 0, 1, .beta = beta});
            run(test_queue, (struct level3_case){routine, type, form, 0, 5, 1, .beta = beta});
        }
}

/* Twelve forms hold every triangle, side and transpose. The rest vary along with them. */
START_TEST(large_orders_are_halved)
{
    const clutil_type type = _i ? CLUTIL_COMPLEX_FLOAT : CLUTIL_FLOAT;
    for (EACH_ROUTINE(routine))
        for (size_t i = 0; level3_exists(routine, type) && i < (is_in_place(routine) ? 12 : 4); i++)
            run(test_queue, (struct level3_case){routine, type, 13 * i, i == 1 ? 531 : 263, 9,
                                                 0.5 + I, i % 3 ? 0.7 - I : 0, i % 5 == 0});
}

START_TEST(the_contexts_queue_picks_a_device)
{
    for (EACH_ROUTINE(routine))
        run(clutil_context_queue(test_context),
            (struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, routine, 263, 9, 2, .beta = 3});
}

START_TEST(a_graph_runs_on_whatever_is_bound)
{
    for (EACH_ROUTINE(routine)) {
        const struct level3_case wanted = {routine,  CLUTIL_COMPLEX_FLOAT, routine, 263, 9, 2,
                                           .beta = 3};
        struct placed recorded = {.data = level3_create(wanted)};
        clutil_graph *const graph = clutil_graph_create(test_context);
        make_views(&recorded, clutil_graph_output(graph, "matrices", CLUTIL_UNTYPED,
                                                  CLUTIL_SHAPE(recorded.data->bytes)));
        ASSERT_OK(
            level3_enqueue(clutil_graph_queue(graph), &recorded.data->problem, recorded.views));
        level3_free(recorded.data); /* and with it alpha and beta */
        for (size_t i = 0; i < 2; i++) {
            const struct placed placed = place(test_queue, wanted);
            ASSERT_OK(clutil_graph_bind(graph, "matrices", placed.whole));
            ASSERT_OK(clutil_graph_run(graph));
            check_and_release(placed);
        }
        clutil_graph_release(graph);
    }
}

static clutil_status fail_later(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    return clutil_fail(CLUTIL_ERROR_USER, "a corner is spoilt");
}

/* Few of the commands read a corner of C, so the future fails only if it covers those. */
START_TEST(the_last_future_covers_the_whole_call)
{
    for (EACH_ROUTINE(routine)) {
        clutil_context *const context = product_context(NULL, NULL);
        clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
        const struct placed placed = place(
            queue, (struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, 1, 263, 9, 2, .beta = 3});
        const clutil_level3_problem x = level3_completed(placed.data->problem);
        const size_t size = clutil_type_size(x.type), index = _i ? (x.n - 1) * x.ldc + x.m - 1 : 0;
        const clutil_access corner =
            CLUTIL_OVERWRITE(CLUTIL_PART(placed.views[2], index * size, size));
        ASSERT_OK(clutil_host_call(queue, "spoil", &corner, 1, fail_later, NULL, 0));
        ASSERT_OK(level3_enqueue(queue, &x, placed.views));
        clutil_future *const future = clutil_last_future(context);
        ASSERT_FAILS(clutil_future_wait(future), CLUTIL_ERROR_USER, "spoilt");
        clutil_future_release(future);
        ASSERT_FAILS(clutil_close(context), CLUTIL_ERROR_USER, "spoilt");
        level3_free(placed.data);
    }
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("level3-enqueue");
    TCase *const rules = test_sweep(test_case_with_context(suite, "rules"));
    tcase_add_loop_test(rules, every_form_of_every_routine, CLUTIL_FLOAT,
                        CLUTIL_COMPLEX_DOUBLE + 1);
    tcase_add_loop_test(rules, zeros_follow_blas, 0, 2);
    tcase_add_loop_test(rules, large_orders_are_halved, 0, 2);
    TCase *const queues = test_case_with_context(suite, "queues");
    tcase_add_test(queues, the_contexts_queue_picks_a_device);
    tcase_add_test(queues, a_graph_runs_on_whatever_is_bound);
    tcase_add_loop_test(test_sweep(test_case(suite, "futures")),
                        the_last_future_covers_the_whole_call, 0, 2);
    return suite;
}
