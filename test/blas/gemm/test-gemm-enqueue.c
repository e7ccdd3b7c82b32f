/* Multiplies in buffers. */
#include "support/products.h"

#include <clutil-ext.h>
#include <stdio.h>

#define COL CLUTIL_COL_MAJOR
#define N CLUTIL_NO_TRANS
#define T CLUTIL_TRANS

static clutil_status enqueue(clutil_queue *queue, const clutil_gemm_problem *x,
                             clutil_buffer *const views[3])
{
#define CALL(function, alpha, beta)                                                                \
    function(queue, x->layout, x->trans_a, x->trans_b, x->m, x->n, x->k, alpha, views[0], x->lda,  \
             views[1], x->ldb, beta, views[2], x->ldc)
    switch (x->type) {
    case CLUTIL_FLOAT:
        return CALL(clutil_enqueue_sgemm, *(const float *)x->alpha, *(const float *)x->beta);
    case CLUTIL_DOUBLE:
        return CALL(clutil_enqueue_dgemm, *(const double *)x->alpha, *(const double *)x->beta);
    case CLUTIL_COMPLEX_FLOAT:
        return CALL(clutil_enqueue_cgemm, x->alpha, x->beta);
    default:
        return CALL(clutil_enqueue_zgemm, x->alpha, x->beta);
    }
#undef CALL
}

/* The matrices lie in views that are not aligned, and C comes back through the last device. */
static void run(clutil_context *context, struct product_case wanted)
{
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_device *const last = clutil_device_at(context, clutil_device_count(context) - 1);
    struct product *const product = product_create(wanted);
    const struct product_array arrays[] = {product->a, product->b, product->c};
    clutil_buffer *buffers[3], *views[3];
    for (size_t i = 0; i < 3; i++) {
        buffers[i] = clutil_buffer_create(context, arrays[i].bytes);
        views[i] =
            clutil_buffer_view(buffers[i], product->offset, arrays[i].bytes - product->offset);
        ASSERT_OK(clutil_put(queue, buffers[i], 0, arrays[i].bytes, arrays[i].memory));
    }
    ASSERT_OK(enqueue(queue, &product->problem, views));
    ASSERT_OK(clutil_get(clutil_device_queue(last, 1), buffers[2], 0, product->c.bytes,
                         product->c.memory));
    for (size_t i = 0; i < 3; i++) {
        clutil_buffer_release(views[i]);
        clutil_buffer_release(buffers[i]);
    }
    ASSERT_OK(clutil_finish(context));
    product_check(product);
}

START_TEST(every_layout_and_transpose)
{
    if (_i && !clutil_device_describe(clutil_queue_device(test_queue))->has_double)
        SKIP("the device has no double precision");

    for (unsigned form = 0; form < 8; form++)
        run(test_context, (struct product_case){.type = _i ? CLUTIL_DOUBLE : CLUTIL_FLOAT,
                                                .layout = form & 1 ? CLUTIL_ROW_MAJOR : COL,
                                                .trans_a = form & 2 ? T : N,
                                                .trans_b = form & 4 ? T : N,
                                                .m = 131,
                                                .n = 65,
                                                .k = 77,
                                                .alpha = {2},
                                                .beta = {form % 3}});
}

/* On a GPU these go to a direct kernel, to one in slices, and to one that packs. */
START_TEST(complex_scalars_and_conjugates)
{
    static const size_t shapes[][3] = {{5, 131, 77}, {70, 2, 3000}, {331, 329, 500}};
    for (unsigned form = 0; form < 2; form++)
        run(test_context, (struct product_case){.type = CLUTIL_COMPLEX_FLOAT,
                                                .trans_a = form ? N : CLUTIL_CONJ_TRANS,
                                                .trans_b = form ? CLUTIL_CONJ_TRANS : N,
                                                .m = shapes[_i][0],
                                                .n = shapes[_i][1],
                                                .k = shapes[_i][2],
                                                .alpha = {2, form},
                                                .beta = {3, !form}});
}

START_TEST(zeros_follow_blas)
{
    const clutil_type type = (clutil_type)_i;
    if ((type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE) &&
        !clutil_device_describe(clutil_queue_device(test_queue))->has_double)
        SKIP("the device has no double precision");

    for (int beta = 0; beta <= 2; beta++) {
        run(test_context,
            (struct product_case){.type = type, .m = 70, .n = 5, .k = 2, .beta = {beta}});
        run(test_context,
            (struct product_case){.type = type, .m = 7, .n = 5, .alpha = {1}, .beta = {beta, 1}});
        run(test_context,
            (struct product_case){.type = type, .n = 5, .k = 3, .alpha = {1}, .beta = {beta}});
    }
}

/* A budget in which three matrices of this edge leave less than one factor's room. */
static clutil_context *tight_context(size_t edge)
{
    const size_t matrix = clutil_buffer_footprint((edge + 4) * (edge + 4) * sizeof(float));
    char budget[32];
    snprintf(budget, sizeof budget, "%zu", 3 * matrix + 3 * matrix / 4);
    return product_context(NULL, budget);
}

START_TEST(a_tight_budget_is_worked_in_panels)
{
    clutil_context *const context = tight_context(400);
    run(context, (struct product_case){
                     .trans_a = T, .m = 400, .n = 399, .k = 398, .alpha = {1}, .beta = {2}});
    run(context, (struct product_case){.m = 400, .n = 399, .k = 398, .alpha = {-1}});
    ASSERT_OK(clutil_close(context));
}

static clutil_buffer *ones(clutil_queue *queue, size_t count)
{
    clutil_buffer *const buffer =
        clutil_buffer_create(clutil_queue_context(queue), count * sizeof(float));
    ASSERT_OK(clutil_fill(queue, buffer, 0, count * sizeof(float), &(float){1}, sizeof(float)));
    return buffer;
}

START_TEST(a_get_on_another_queue_sees_the_product)
{
    enum { EDGE = 65, COUNT = EDGE * EDGE };
    static float result[COUNT];
    clutil_device *const device = clutil_queue_device(test_queue);
    clutil_queue *const queue = clutil_device_queue(device, 0);
    clutil_buffer *const a = ones(queue, COUNT), *const c = ones(queue, COUNT);
    ASSERT_OK(
        clutil_enqueue_sgemm(queue, COL, N, N, EDGE, EDGE, EDGE, 1, a, EDGE, a, EDGE, 0, c, EDGE));
    ASSERT_OK(clutil_get(clutil_device_queue(device, 1), c, 0, sizeof result, result));
    ASSERT_OK(clutil_buffer_wait(c));
    for (size_t i = 0; i < COUNT; i++)
        ck_assert(result[i] == EDGE);
}

START_TEST(a_budget_that_the_matrices_fill_is_refused)
{
    const size_t edge = 1024, count = edge * edge; /* too large for a direct kernel */
    char budget[32];
    snprintf(budget, sizeof budget, "%zu", 2 * count * sizeof(float) + 8192);
    clutil_context *const context = product_context(NULL, budget);
    ASSERT_OK(clutil_gemm_set_mode(context, CLUTIL_GEMM_STRICT)); /* CLBlast would need no room */
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_buffer *const a = ones(queue, count), *const c = ones(queue, count);
    ASSERT_FAILS(
        clutil_enqueue_sgemm(queue, COL, N, N, edge, edge, edge, 1, a, edge, a, edge, 0, c, edge),
        CLUTIL_ERROR_DEVICE_MEMORY, "too little to work in");
    ASSERT_OK(clutil_close(context));
}

static clutil_status fail_later(void *const *pointers, void *data)
{
    (void)pointers;
    (void)data;
    return clutil_fail(CLUTIL_ERROR_USER, "the first corner is spoilt");
}

/* Only the first panel reads the tainted element, so the future fails only if it covers that one.
 */
START_TEST(the_last_future_covers_every_panel)
{
    const size_t edge = 400;
    clutil_context *const context = tight_context(edge);
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(context, 0), CLUTIL_AUTO);
    clutil_buffer *const a = ones(queue, edge * edge), *const b = ones(queue, edge * edge),
                         *const c = ones(queue, edge * edge);
    const clutil_access corner = CLUTIL_OVERWRITE(CLUTIL_PART(c, 0, sizeof(float)));
    ASSERT_OK(clutil_host_call(queue, "spoil", &corner, 1, fail_later, NULL, 0));
    ASSERT_OK(
        clutil_enqueue_sgemm(queue, COL, N, N, edge, edge, edge, 1, a, edge, b, edge, 1, c, edge));
    clutil_future *const future = clutil_last_future(context);
    ASSERT_FAILS(clutil_future_wait(future), CLUTIL_ERROR_USER, "spoilt");
    clutil_future_release(future);
    ASSERT_FAILS(clutil_close(context), CLUTIL_ERROR_USER, "spoilt");
}

#define REFUSED(words, a, lda, b, c)                                                               \
    ASSERT_FAILS(clutil_enqueue_sgemm(test_queue, COL, N, N, 4, 4, 4, 1, a, lda, b, 4, 0, c, 4),   \
                 CLUTIL_ERROR_ARGUMENT, words)

START_TEST(mistakes_are_named)
{
    clutil_context *const other = product_context(NULL, NULL);
    clutil_buffer *const a = ones(test_queue, 16), *const c = ones(test_queue, 32);
    REFUSED("clutil_enqueue_sgemm: lda is 3", a, 3, a, c);
    REFUSED("a has 64 bytes, but its matrix needs 76", a, 5, a, c);
    REFUSED("c has 60 bytes", a, 4, a, clutil_buffer_view(c, 0, 60));
    REFUSED("b: the buffer is NULL", a, 4, NULL, c);
    REFUSED("b and the queue belong to different contexts", a, 4, clutil_buffer_create(other, 64),
            c);
    REFUSED("c is a view whose offset", a, 4, a, clutil_buffer_view(c, 2, 64));
    REFUSED("c overlaps a", c, 4, a, c);
    REFUSED("c overlaps a", clutil_buffer_view(c, 0, 64), 4, a, clutil_buffer_view(c, 0, 64));
    REFUSED("c overlaps b", a, 4, clutil_buffer_view(c, 60, 64), c);
    ASSERT_OK(clutil_enqueue_sgemm(test_queue, COL, N, N, 4, 4, 4, 1, a, 4,
                                   clutil_buffer_view(c, 64, 64), 4, 0, c, 4));
    float result[17];
    ASSERT_OK(clutil_get(test_queue, c, 0, sizeof result, result));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert(result[0] == 4 && result[15] == 4 && result[16] == 1);
    ASSERT_OK(clutil_close(other));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("gemm-enqueue");
    TCase *const rules = test_case_with_context(suite, "rules");
    tcase_add_loop_test(rules, every_layout_and_transpose, 0, 2);
    tcase_add_loop_test(rules, zeros_follow_blas, CLUTIL_FLOAT, CLUTIL_COMPLEX_DOUBLE + 1);
    tcase_add_loop_test(rules, complex_scalars_and_conjugates, 0, 3);
    tcase_add_test(rules, a_get_on_another_queue_sees_the_product);
    tcase_add_test(rules, mistakes_are_named);
    TCase *const panels = test_case(suite, "panels");
    tcase_add_test(panels, a_tight_budget_is_worked_in_panels);
    tcase_add_test(panels, a_budget_that_the_matrices_fill_is_refused);
    tcase_add_test(panels, the_last_future_covers_every_panel);
    return suite;
}
