/* The rules of BLAS, on small matrices in host memory. */
#include "cases.h"

#include <math.h>

static void run_typed(struct level3_case wanted)
{
    struct level3_data *const data = level3_create(wanted);
    ASSERT_OK(level3_call(test_context, &data->problem));
    level3_check(data);
    level3_free(data);
}

START_TEST(every_form_of_every_routine)
{
    const clutil_type type = (clutil_type)_i;
    SKIP_WITHOUT(type, clutil_queue_device(test_queue));

    for (EACH_ROUTINE(routine))
        for (unsigned form = 0; level3_exists(routine, type) && form < level3_forms(routine);
             form++) {
            run_typed((struct level3_case){routine, type, form, 37, 19, 0.3 + 2 * I, .beta = 0});
            run_typed((struct level3_case){routine, type, form, 11, 35, -2, .beta = 0.7 - I});
        }
}

START_TEST(zeros_and_ones_follow_blas)
{
    static const struct level3_case cases[] = {
        {.order = 9, .other = 5, .alpha = 0},
        {.order = 9, .other = 0, .alpha = 2},
        {.order = 0, .other = 5, .alpha = 2},
        {.order = 1, .other = 1, .alpha = 1},
        {.order = 9, .other = 5, .alpha = 1, .interleaved = true},
    };
    static const double complex betas[] = {0, 1, 2 + I};
    const clutil_type type = (clutil_type)_i;
    SKIP_WITHOUT(type, clutil_queue_device(test_queue));

    unsigned form = 0;
    for (EACH_ROUTINE(routine))
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            for (size_t j = 0; level3_exists(routine, type) && j < 3; j++) {
                struct level3_case wanted = cases[i];
                wanted.routine = routine;
                wanted.type = type;
                wanted.form = form += 7;
                wanted.beta = betas[j];
                run_typed(wanted);
            }
}

START_TEST(a_real_hermitian_routine_is_the_symmetric_one)
{
    for (EACH_ROUTINE(routine))
        for (unsigned form = 0; is_hermitian(routine) && form < level3_forms(routine); form++)
            level3_run(test_context,
                       (struct level3_case){routine, CLUTIL_FLOAT, form, 13, 7, 2, .beta = 3},
                       NULL);
}

START_TEST(with_alpha_0_the_factors_may_be_null)
{
    for (EACH_ROUTINE(routine)) {
        struct level3_data *const data =
            level3_create((struct level3_case){routine, CLUTIL_COMPLEX_FLOAT, 0, 9, 5, .beta = 2});
        data->problem.a = data->problem.b = NULL;
        ASSERT_OK(level3_call(test_context, &data->problem));
        level3_check(data);
        level3_free(data);
    }
}

START_TEST(a_zero_on_the_diagonal_spoils_only_the_rows_from_there)
{
    enum { LEFT_LOWER = 1, ORDER = 201, COLUMNS = 5, SINGULAR = 150 };
    struct level3_data *const data = level3_create((struct level3_case){
        CLUTIL_LEVEL3_TRSM, CLUTIL_FLOAT, LEFT_LOWER, ORDER, COLUMNS, .alpha = 1});
    const clutil_level3_problem *const x = &data->problem;
    float *const c = x->c, *const pivot = (float *)x->a + SINGULAR * (x->lda + 1);
    const float *const expected = (const float *)(data->expected + data->offsets[2]);
    *pivot = 0;
    ASSERT_OK(level3_call(test_context, x));
    for (size_t j = 0; j < COLUMNS; j++)
        for (size_t i = 0; i < ORDER; i++) {
            const size_t index = j * x->ldc + i;
            ck_assert(i < SINGULAR ? fabsf(c[index] - expected[index]) <= data->tolerance
                                   : !isfinite(c[index]));
        }
    level3_free(data);
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("level3");
    TCase *const rules = test_case_with_context(suite, "rules");
    tcase_add_loop_test(rules, every_form_of_every_routine, CLUTIL_FLOAT,
                        CLUTIL_COMPLEX_DOUBLE + 1);
    tcase_add_loop_test(rules, zeros_and_ones_follow_blas, CLUTIL_FLOAT, CLUTIL_COMPLEX_DOUBLE + 1);
    tcase_add_test(rules, a_real_hermitian_routine_is_the_symmetric_one);
    tcase_add_test(rules, with_alpha_0_the_factors_may_be_null);
    tcase_add_test(rules, a_zero_on_the_diagonal_spoils_only_the_rows_from_there);
    return suite;
}
