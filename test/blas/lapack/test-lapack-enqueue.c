/* Cholesky in a buffer. */
#include "cases.h"

#include <clutil-ext.h>

enum { ORDER = 75 };

static struct lapack_data *create(clutil_type type, size_t form)
{
    return lapack_create(NULL, (struct lapack_case){ROUTINE(POTRF), type, form, .order = ORDER});
}

/* A is a view, at an offset that is not aligned. */
static void enqueue(clutil_queue *queue, const struct lapack_data *data, clutil_buffer *whole)
{
    const clutil_lapack_problem *const x = &data->problem;
    const size_t offset = (size_t)((char *)x->a - data->array);
    clutil_buffer *const a = clutil_buffer_view(whole, offset, data->bytes - offset);
    ASSERT_OK((x->type == CLUTIL_FLOAT    ? clutil_enqueue_spotrf
               : x->type == CLUTIL_DOUBLE ? clutil_enqueue_dpotrf
               : x->type == CLUTIL_COMPLEX_FLOAT
                   ? clutil_enqueue_cpotrf
                   : clutil_enqueue_zpotrf)(queue, x->layout, x->triangle, x->n, a, x->lda));
    clutil_buffer_release(a);
}

static clutil_buffer *upload(const struct lapack_data *data)
{
    clutil_buffer *const whole = clutil_buffer_create(test_context, data->bytes);
    ASSERT_OK(clutil_put(test_queue, whole, 0, data->bytes, data->array));
    return whole;
}

static void download(const struct lapack_data *data, clutil_buffer *whole)
{
    ASSERT_OK(clutil_get(test_queue, whole, 0, data->bytes, data->array));
    clutil_buffer_release(whole);
    ASSERT_OK(clutil_finish(test_context));
}

static void check_and_free(struct lapack_data *data, clutil_buffer *whole)
{
    download(data, whole);
    lapack_judge(data);
    lapack_restore(data);
    lapack_free(data);
}

START_TEST(every_form_is_right)
{
    SKIP_WITHOUT(lapack_types[_i], clutil_queue_device(test_queue));
    for (size_t form = 0; form < lapack_forms(ROUTINE(POTRF)); form++) {
        struct lapack_data *const data = create(lapack_types[_i], form);
        clutil_buffer *const whole = upload(data);
        enqueue(form == (size_t)_i ? clutil_context_queue(test_context) : test_queue, data, whole);
        check_and_free(data, whole);
    }
}

START_TEST(a_graph_runs_on_whatever_is_bound)
{
    struct lapack_data *data = create(CLUTIL_FLOAT, 1);
    clutil_graph *const graph = clutil_graph_create(test_context);
    enqueue(clutil_graph_queue(graph), data,
            clutil_graph_output(graph, "a", CLUTIL_UNTYPED, CLUTIL_SHAPE(data->bytes)));
    lapack_free(data);
    for (size_t run = 0; run < 2; run++) {
        data = create(CLUTIL_FLOAT, 1);
        clutil_buffer *const whole = upload(data);
        ASSERT_OK(clutil_graph_bind(graph, "a", whole));
        ASSERT_OK(clutil_graph_run(graph));
        check_and_free(data, whole);
    }
    clutil_graph_release(graph);
}

START_TEST(the_diagonal_shows_where_a_matrix_is_indefinite)
{
    enum { PLACE = 70 };
    struct lapack_data *const data = create(CLUTIL_FLOAT, 0);
    lapack_set(data, PLACE, PLACE, 0);
    clutil_buffer *const whole = upload(data);
    enqueue(test_queue, data, whole);
    download(data, whole);
    const dense l = lapack_a(data);
    for (size_t i = 0; i <= PLACE; i++)
        ck_assert((creal(AT(l, i, i)) > 0) == (i < PLACE));
    lapack_free(data);
}

static clutil_status spotrf(clutil_queue *queue, size_t n, clutil_buffer *a)
{
    return clutil_enqueue_spotrf(queue, CLUTIL_COL_MAJOR, CLUTIL_LOWER, n, a, 4);
}

START_TEST(a_buffer_that_will_not_do_is_refused)
{
    clutil_buffer *const a = clutil_buffer_create(test_context, 60);
    ASSERT_OK(spotrf(test_queue, 0, a));
    ASSERT_FAILS(spotrf(test_queue, 4, a), CLUTIL_ERROR_ARGUMENT,
                 "clutil_enqueue_spotrf: a has 60 bytes, but its matrix needs 64");
    ck_assert(spotrf(test_queue, 2, NULL) != CLUTIL_OK && spotrf(NULL, 2, a) != CLUTIL_OK);
    clutil_context *const other = product_context(NULL, NULL);
    ASSERT_FAILS(spotrf(clutil_context_queue(other), 2, a), CLUTIL_ERROR_ARGUMENT, "context");
    ASSERT_OK(clutil_close(other));
    ASSERT_FAILS(spotrf(test_queue, 2, clutil_buffer_view(a, 2, 40)), CLUTIL_ERROR_ARGUMENT,
                 "a is a view whose offset is not a multiple");
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack-enqueue");
    TCase *const buffers = test_case_with_context(suite, "buffers");
    tcase_add_loop_test(buffers, every_form_is_right, 0, 4);
    tcase_add_test(buffers, a_graph_runs_on_whatever_is_bound);
    tcase_add_test(buffers, the_diagonal_shows_where_a_matrix_is_indefinite);
    tcase_add_test(buffers, a_buffer_that_will_not_do_is_refused);
    return suite;
}
