/* A refusal names the argument, and changes nothing. */
#include "cases.h"

enum { ORDER = 5, OTHER = 4 };

static struct level3_data *data;
static clutil_buffer *whole, *views[3];

/* Column-major, upper, on the left and not transposed. */
static void begin(clutil_level3_routine routine)
{
    data = level3_create(
        (struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, 0, ORDER, OTHER, 2, .beta = 3});
    whole = clutil_buffer_create(test_context, data->bytes);
    ASSERT_OK(clutil_put(test_queue, whole, 0, data->bytes, data->before));
    for (size_t i = 0; i < 3; i++)
        views[i] = clutil_buffer_view(whole, data->offsets[i], data->bytes - data->offsets[i]);
}

static void end(void)
{
    ck_assert_mem_eq(data->array, data->before, data->bytes);
    ASSERT_OK(clutil_get(test_queue, whole, 0, data->bytes, data->expected));
    ASSERT_OK(clutil_finish(test_context));
    ck_assert_mem_eq(data->expected, data->before, data->bytes);
    level3_free(data);
}

#define REFUSED(call, field, value, words)                                                         \
    do {                                                                                           \
        clutil_level3_problem x = data->problem;                                                   \
        x.field = (value);                                                                         \
        ASSERT_FAILS(call, CLUTIL_ERROR_ARGUMENT, words);                                          \
    } while (0)

#define ON_HOST level3_call(test_context, &x)
#define IN_BUFFERS level3_enqueue(test_queue, &x, views)
#define AS_STRUCT clutil_level3(test_context, &x, NULL)

#define REFUSED_BY_BOTH(field, value, words)                                                       \
    do {                                                                                           \
        REFUSED(ON_HOST, field, value, words);                                                     \
        REFUSED(IN_BUFFERS, field, value, words);                                                  \
    } while (0)

static bool has_b(clutil_level3_routine routine)
{
    return !is_rank_k(routine) && !is_in_place(routine);
}

START_TEST(flags_and_scalars)
{
    for (EACH_ROUTINE(routine)) {
        begin(routine);
        REFUSED_BY_BOTH(layout, 0, "layout is 0");
        REFUSED_BY_BOTH(triangle, 0, "triangle is 0");
        if (!is_update(routine))
            REFUSED_BY_BOTH(side, CLUTIL_RIGHT + 1, "side is 143");
        if (is_update(routine) || is_in_place(routine)) {
            REFUSED_BY_BOTH(trans_a, 0, "trans is 0");
            REFUSED(AS_STRUCT, trans_a, 0, "clutil_level3: trans_a is 0");
        }
        if (is_in_place(routine))
            REFUSED_BY_BOTH(diagonal, 0, "diagonal is 0");
        else
            REFUSED(AS_STRUCT, beta, NULL, "beta is NULL");
        REFUSED(AS_STRUCT, alpha, NULL, "alpha is NULL");
        end();
    }
}

START_TEST(a_complex_update_has_one_kind_of_transpose)
{
    begin(CLUTIL_LEVEL3_SYRK);
    REFUSED(ON_HOST, trans_a, CLUTIL_CONJ_TRANS, "clutil_csyrk: trans is 113");
    end();
    begin(CLUTIL_LEVEL3_SYR2K);
    REFUSED(IN_BUFFERS, trans_a, CLUTIL_CONJ_TRANS, "clutil_enqueue_csyr2k: trans is 113");
    end();
    begin(CLUTIL_LEVEL3_HERK);
    REFUSED(IN_BUFFERS, trans_a, CLUTIL_TRANS, "clutil_enqueue_cherk: trans is 112");
    end();
    begin(CLUTIL_LEVEL3_HER2K);
    REFUSED(ON_HOST, trans_a, CLUTIL_TRANS, "clutil_cher2k: trans is 112");
    end();
}

START_TEST(leading_dimensions)
{
    for (EACH_ROUTINE(routine)) {
        begin(routine);
        REFUSED_BY_BOTH(lda, ORDER - 1, "lda is 4");
        REFUSED(ON_HOST, lda, 0, is_update(routine) ? "n, which is 5" : "m, which is 5");
        REFUSED_BY_BOTH(lda, SIZE_MAX / 2, "the size of a overflows");
        if (has_b(routine))
            REFUSED_BY_BOTH(ldb, ORDER - 1, "ldb is 4");
        REFUSED_BY_BOTH(ldc, ORDER - 1, is_in_place(routine) ? "ldb is 4" : "ldc is 4");
        REFUSED(AS_STRUCT, ldc, ORDER - 1, "ldc is 4");
        end();
    }
}

START_TEST(host_matrices)
{
    for (EACH_ROUTINE(routine)) {
        begin(routine);
        REFUSED(ON_HOST, a, NULL, ": a is NULL");
        REFUSED(ON_HOST, c, NULL, is_in_place(routine) ? ": b is NULL" : ": c is NULL");
        REFUSED(ON_HOST, a, x.c, is_in_place(routine) ? "b overlaps a" : "c overlaps a");
        if (has_b(routine)) {
            REFUSED(ON_HOST, b, NULL, ": b is NULL");
            REFUSED(ON_HOST, b, x.c, "c overlaps b");
        }
        end();
    }
}

static clutil_status enqueue_with(size_t index, clutil_buffer *buffer)
{
    clutil_buffer *matrices[3] = {views[0], views[1], views[2]};
    matrices[index] = buffer;
    return level3_enqueue(test_queue, &data->problem, matrices);
}

/* A view that lacks only the matrix's last element. */
static clutil_buffer *shortened(size_t index, size_t ld, size_t columns)
{
    return clutil_buffer_view(
        views[index], 0, ((columns - 1) * ld + ORDER - 1) * clutil_type_size(data->problem.type));
}

#define BUFFER_REFUSED(index, buffer, words)                                                       \
    ASSERT_FAILS(enqueue_with(index, buffer), CLUTIL_ERROR_ARGUMENT, words)

START_TEST(buffers)
{
    for (EACH_ROUTINE(routine)) {
        begin(routine);
        const clutil_level3_problem x = level3_completed(data->problem);
        BUFFER_REFUSED(0, NULL, "a: the buffer is NULL");
        BUFFER_REFUSED(0, shortened(0, x.lda, x.k), ": a has ");
        BUFFER_REFUSED(0, clutil_buffer_view(whole, 4, data->offsets[2] - 4), "a is a view whose");
        BUFFER_REFUSED(0, views[2], is_in_place(routine) ? "b overlaps a" : "c overlaps a");
        BUFFER_REFUSED(2, shortened(2, x.ldc, x.n), is_in_place(routine) ? ": b has " : ": c has ");
        if (has_b(routine)) {
            BUFFER_REFUSED(1, shortened(1, x.ldb, OTHER), ": b has ");
            BUFFER_REFUSED(1, views[2], "c overlaps b");
        }
        end();
    }
}

START_TEST(the_problem_and_its_options)
{
    begin(CLUTIL_LEVEL3_TRSM);
    REFUSED(AS_STRUCT, routine, CLUTIL_LEVEL3_TRSM + 1, "routine is 9");
    REFUSED(AS_STRUCT, type, CLUTIL_HALF, "type is 9");
    REFUSED(AS_STRUCT, size, 0, "clutil_level3_problem");
    ASSERT_FAILS(clutil_level3(test_context, NULL, NULL), CLUTIL_ERROR_ARGUMENT, "problem is NULL");
    const clutil_gemm_options options = {sizeof options, .fallback = product_reference};
    ASSERT_FAILS(clutil_level3(test_context, &data->problem, &options), CLUTIL_ERROR_ARGUMENT,
                 "level3_fallback");
    end();
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("level3-refusals");
    TCase *const refusals = test_case_with_context(suite, "refusals");
    tcase_add_test(refusals, flags_and_scalars);
    tcase_add_test(refusals, a_complex_update_has_one_kind_of_transpose);
    tcase_add_test(refusals, leading_dimensions);
    tcase_add_test(refusals, host_matrices);
    tcase_add_test(refusals, buffers);
    tcase_add_test(refusals, the_problem_and_its_options);
    return suite;
}
