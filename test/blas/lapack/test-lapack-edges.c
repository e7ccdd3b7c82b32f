/* Matrices that have no factors, sizes of zero, and arguments that are refused. */
#include "cases.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { ORDER = 45, NARROW = 13 };

static clutil_context *context;

static void open_with_narrow_panels(void)
{
    context = lapack_context("0,0", CLUTIL_COMPLEX_FLOAT, ORDER, NARROW);
}

static void close_context(void)
{
    ASSERT_OK(clutil_close(context));
}

static struct lapack_data *create(clutil_lapack_routine routine, size_t form)
{
    return lapack_create(context,
                         (struct lapack_case){routine, CLUTIL_COMPLEX_FLOAT, form, .order = ORDER});
}

static void clear_column(struct lapack_data *data, size_t j)
{
    for (size_t i = 0; i < data->a.rows; i++)
        lapack_set(data, i, j, AT(data->a, i, j) = 0);
}

/* With `info` set, lapack_restore asserts that B is as it was. */
static void assert_info(struct lapack_data *data, size_t info, const char *words)
{
    ASSERT_OK(lapack_call(context, &data->problem));
    ck_assert_uint_eq(data->info, info);
    if (data->problem.routine == ROUTINE(GETRF))
        lapack_judge(data);
    lapack_restore(data);

    char message[64];
    snprintf(message, sizeof message, "a is %s, as element %zu of", words, info);
    data->problem.info = NULL;
    ASSERT_FAILS(lapack_call(context, &data->problem), CLUTIL_ERROR_ARGUMENT, message);
    lapack_restore(data);
    lapack_free(data);
}

/* The first column, the first of a later panel, and the last of the shorter side. */
static const size_t places[] = {0, NARROW, ORDER - ORDER / 3 - 1};

START_TEST(info_is_the_first_column_of_zeros)
{
    static const clutil_lapack_routine routines[] = {ROUTINE(GETRF), ROUTINE(GESV), ROUTINE(GELS)};
    for (size_t i = 0; i < 6; i++) {
        struct lapack_data *const data = create(routines[i / 2], i % 2);
        clear_column(data, places[_i]);
        clear_column(data, places[2]);
        assert_info(data, places[_i] + 1, "singular");
    }
}

START_TEST(a_matrix_that_is_preserved_gets_info_too)
{
    struct lapack_data *const data = create(ROUTINE(GESV), (size_t)_i);
    clear_column(data, places[_i]);
    data->problem.preserves_a = true;
    clutil_gemm_stats stats[2];
    ASSERT_OK(clutil_lapack(
        context, &data->problem,
        &(clutil_gemm_options){sizeof(clutil_gemm_options), .stats = stats, .stats_count = 2}));
    ck_assert_uint_eq(data->info, places[_i] + 1);
    ck_assert_uint_le(stats[0].bytes_from_device + stats[1].bytes_from_device,
                      sizeof(float[ORDER][NARROW][2]));
    lapack_restore(data);
    lapack_free(data);
}

START_TEST(info_is_the_first_minor_that_is_not_positive)
{
    const double pivots[] = {-1, 0, NAN};
    for (size_t form = 0; form < 8; form++) {
        struct lapack_data *const data = create(form < 4 ? ROUTINE(POTRF) : ROUTINE(POSV), form);
        lapack_set(data, ORDER - 1, ORDER - 1, -1);
        lapack_set(data, places[_i], places[_i], pivots[form % 3]);
        assert_info(data, places[_i] + 1, "not positive definite");
    }
}

START_TEST(a_singular_triangle_is_left_alone)
{
    static const clutil_lapack_routine routines[] = {ROUTINE(GETRI), ROUTINE(POTRI),
                                                     ROUTINE(TRTRS)};
    struct lapack_data *const data = create(routines[_i], (size_t)_i);
    lapack_set(data, places[_i], places[_i], 0);
    ASSERT_OK(lapack_call(context, &data->problem));
    ck_assert(memcmp(data->array, data->before, data->bytes) == 0);
    assert_info(data, places[_i] + 1, "singular");
}

START_TEST(a_column_of_zeros_needs_no_reflector)
{
    struct lapack_data *const data = create(ROUTINE(GEQRF), 0);
    clear_column(data, places[_i]);
    ASSERT_OK(lapack_call(context, &data->problem));
    ck_assert(AT(lapack_tau(data), places[_i], 0) == 0);
    lapack_judge(data);
    lapack_free(data);
}

START_TEST(least_squares_with_zeros_give_zeros)
{
    struct lapack_data *const data = create(ROUTINE(GELS), 0);
    for (size_t j = 0; j < data->a.columns; j++)
        clear_column(data, j);
    ASSERT_OK(lapack_call(context, &data->problem));
    ck_assert(data->info == 0 && norm(lapack_b(data)) == 0);
    lapack_free(data);
}

START_TEST(nan_and_infinity_reach_the_result)
{
    static const clutil_lapack_routine routines[] = {ROUTINE(GESV), ROUTINE(GETRF), ROUTINE(GELS)};
    for (size_t i = 0; i < 6; i++) {
        struct lapack_data *const data = create(routines[i / 2], 2 * i);
        for (size_t row = i % 2 ? 0 : data->a.rows - 1; row < data->a.rows; row++)
            lapack_set(data, row, places[i % 3], _i ? INFINITY : NAN);
        ASSERT_OK(lapack_call(context, &data->problem));
        ck_assert(!isfinite(norm(lapack_a(data))));
        for (size_t j = 0; is_lu(data->problem.routine) && j < data->a.rows && j < data->a.columns;
             j++)
            ck_assert((size_t)data->problem.pivots[j] - 1 - j < data->a.rows - j);
        lapack_restore(data);
        lapack_free(data);
    }
}

START_TEST(empty_matrices_need_no_memory)
{
    for (EACH_LAPACK(routine)) {
        size_t info = 1;
        const clutil_lapack_problem x = {
            sizeof x,         routine,         CLUTIL_FLOAT,
            CLUTIL_COL_MAJOR, CLUTIL_LEFT,     CLUTIL_LOWER,
            CLUTIL_NO_TRANS,  CLUTIL_NON_UNIT, .m = routine == ROUTINE(GELS) ? 0 : 5,
            .nrhs = 2,        .lda = 5,        .ldb = 5,
            .info = &info};
        ASSERT_OK(clutil_lapack(context, &x, NULL));
        ck_assert_uint_eq(info, 0);
    }
}

START_TEST(with_no_right_hand_side_a_driver_still_factors)
{
    struct lapack_data *const data = create(_i ? ROUTINE(POSV) : ROUTINE(GESV), 0);
    data->problem.nrhs = data->b.columns = 0;
    lapack_check(context, data, NULL);
    lapack_free(data);
}

START_TEST(no_reflectors_make_the_identity)
{
    struct lapack_data *data = create(ROUTINE(ORGQR), 0);
    data->problem.k = 0;
    lapack_check(context, data, NULL);
    lapack_free(data);

    data = create(ROUTINE(ORMQR), 0);
    data->problem.k = 0;
    ASSERT_OK(lapack_call(context, &data->problem));
    ck_assert(memcmp(data->array, data->before, data->bytes) == 0);
    lapack_free(data);
}

/* A sound problem of that routine, but for one change. */
#define ASSERT_REFUSED(name, change, words)                                                        \
    do {                                                                                           \
        struct lapack_data *const data = create(ROUTINE(name), 0);                                 \
        clutil_lapack_problem x = data->problem;                                                   \
        (change);                                                                                  \
        memcpy(data->before, data->array, data->bytes);                                            \
        ASSERT_FAILS(clutil_lapack(context, &x, NULL), CLUTIL_ERROR_ARGUMENT, words);              \
        ck_assert(memcmp(data->array, data->before, data->bytes) == 0);                            \
        lapack_free(data);                                                                         \
    } while (0)

START_TEST(wrong_flags_are_refused)
{
    ASSERT_REFUSED(GESV, x.routine = ROUTINE(GELS) + 1, "routine is 13, not a");
    ASSERT_REFUSED(GESV, x.type = CLUTIL_INT8, "not CLUTIL_FLOAT, CLUTIL_DOUBLE or a complex");
    ASSERT_REFUSED(GETRF, x.preserves_a = true, "only gesv");
    ASSERT_REFUSED(GESV, x.layout = 0, "layout is 0");
    ASSERT_REFUSED(GETRS, x.trans = 0, "trans is 0");
    ASSERT_REFUSED(POTRF, x.triangle = 0, "triangle is 0");
    ASSERT_REFUSED(TRTRS, x.diagonal = 0, "diagonal is 0");
    ASSERT_REFUSED(ORMQR, x.side = 0, "side is 0");
    ASSERT_REFUSED(ORMQR, x.trans = CLUTIL_TRANS, "trans is CLUTIL_TRANS, not");
    ASSERT_REFUSED(GELS, x.trans = CLUTIL_TRANS, "trans is CLUTIL_TRANS, not");
}

START_TEST(wrong_sizes_are_refused)
{
    ASSERT_REFUSED(GETRF, x.lda = 44, "lda is 44, but must be at least 1 and at least a's 45 rows");
    ASSERT_REFUSED(GETRF, (x.layout = CLUTIL_ROW_MAJOR, x.lda = 29), "a's 30 columns");
    ASSERT_REFUSED(GELS, x.ldb = 44, "ldb is 44");
    ASSERT_REFUSED(GESV, x.lda = SIZE_MAX / 8, "the size of a overflows");
    ASSERT_REFUSED(GETRF, x.m = (size_t)INT_MAX + 1, "neither may exceed 2147483647");
    ASSERT_REFUSED(ORGQR, x.n = 46, "n is 46, but must not exceed m, which is 45");
    ASSERT_REFUSED(ORGQR, x.k = 31, "k is 31, but must not exceed 30");
    ASSERT_REFUSED(ORMQR, x.k = 46, "k is 46, but must not exceed 45");
    ASSERT_REFUSED(GESV, x.size = 0, "clutil_lapack_problem");
}

START_TEST(wrong_arrays_are_refused)
{
    ASSERT_REFUSED(GESV, x.a = NULL, "a is NULL");
    ASSERT_REFUSED(GESV, x.b = NULL, "b is NULL");
    ASSERT_REFUSED(GESV, x.pivots = NULL, "pivots is NULL");
    ASSERT_REFUSED(GEQRF, x.tau = NULL, "tau is NULL");
    ASSERT_REFUSED(POSV, x.b = x.a, "b overlaps a");
    ASSERT_REFUSED(GETRS, x.pivots[44] = 46, "pivots[44] is 46, but must be from 1 to n");
    ASSERT_REFUSED(GETRI, x.pivots[0] = 0, "pivots[0] is 0");
    ASSERT_FAILS(clutil_lapack(context, NULL, NULL), CLUTIL_ERROR_ARGUMENT, "problem is NULL");
    ASSERT_FAILS(clutil_sgeqrf(context, CLUTIL_COL_MAJOR, 1, 1, NULL, 1, NULL),
                 CLUTIL_ERROR_ARGUMENT, "clutil_sgeqrf: a is NULL");
    ck_assert(clutil_sgeqrf(NULL, CLUTIL_COL_MAJOR, 0, 0, NULL, 1, NULL) != CLUTIL_OK);
}

START_TEST(a_budget_of_a_few_columns_is_refused_at_once)
{
    enum { LONG = 300 };
    static float a[LONG * LONG], tau[LONG];
    clutil_context *const tight = lapack_context("0", CLUTIL_FLOAT, LONG, 3);
    a[1] = 1;
    ASSERT_FAILS(clutil_sgeqrf(tight, CLUTIL_COL_MAJOR, LONG, LONG, a, LONG, tau),
                 CLUTIL_ERROR_UNSUPPORTED, "see CLUTIL_MEMORY");
    ck_assert(a[0] == 0);
    ASSERT_OK(clutil_close(tight));
}

Suite *test_suite(void)
{
    Suite *const suite = suite_create("lapack-edges");
    TCase *const edges = test_case(suite, "edges");
    tcase_add_checked_fixture(edges, open_with_narrow_panels, close_context);
    tcase_add_loop_test(edges, info_is_the_first_column_of_zeros, 0, 3);
    tcase_add_loop_test(edges, a_matrix_that_is_preserved_gets_info_too, 0, 3);
    tcase_add_loop_test(edges, info_is_the_first_minor_that_is_not_positive, 0, 3);
    tcase_add_loop_test(edges, a_singular_triangle_is_left_alone, 0, 3);
    tcase_add_loop_test(edges, a_column_of_zeros_needs_no_reflector, 0, 3);
    tcase_add_test(edges, least_squares_with_zeros_give_zeros);
    tcase_add_loop_test(edges, nan_and_infinity_reach_the_result, 0, 2);
    tcase_add_test(edges, empty_matrices_need_no_memory);
    tcase_add_loop_test(edges, with_no_right_hand_side_a_driver_still_factors, 0, 2);
    tcase_add_test(edges, no_reflectors_make_the_identity);
    tcase_add_test(edges, wrong_flags_are_refused);
    tcase_add_test(edges, wrong_sizes_are_refused);
    tcase_add_test(edges, wrong_arrays_are_refused);
    tcase_add_test(edges, a_budget_of_a_few_columns_is_refused_at_once);
    return suite;
}
