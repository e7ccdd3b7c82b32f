/* What LAPACK's testers cannot show of the drop-in's LAPACK routines. */
#include "driver/strict.h"
#include "harness.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>

/* Untyped, so that one signature serves integers of either width. */
typedef const void *in;
typedef void getrf(in m, in n, double *a, in lda, void *pivots, void *info);
typedef void getrs(in trans, in n, in nrhs, in a, in lda, in pivots, double *b, in ldb, void *info);
typedef void gesv(in n, in nrhs, double *a, in lda, void *pivots, double *b, in ldb, void *info);
typedef void posv(in uplo, in n, in nrhs, double *a, in lda, double *b, in ldb, void *info);
typedef void gels(in trans, in m, in n, in nrhs, double *a, in lda, double *b, in ldb, double *work,
                  in lwork, void *info);

/* These reach the system's LAPACK. */
getrf dgetrf_;
getrs dgetrs_;
gesv dgesv_;
posv dposv_;
gels dgels_;
void dtrtrs_(in uplo, in trans, in diag, in n, in nrhs, in a, in lda, double *b, in ldb, int *info);

/* No library in this process has these names. */
getrf dgetrf_64_;
getrs dgetrs_64_;
gesv dgesv_64_;
gels dgels_64_;
void dorgqr_64_(in m, in n, in k, double *a, in lda, in tau, double *work, in lwork, void *info);
void zunmqr_64_(in side, in trans, in m, in n, in k, in a, in lda, in tau, double *c, in ldc,
                double *work, in lwork, void *info);
void xerbla_64_(const char *name, const int64_t *position, size_t length);

#define WIDE(value) (&(int64_t){value})
#define NEED_LAPACK()                                                                              \
    do {                                                                                           \
        if (!dlopen("liblapack.so.3", RTLD_LAZY))                                                  \
            SKIP("it needs liblapack.so.3");                                                       \
    } while (0)

static char complaint[64];

void xerbla_64_(const char *name, const int64_t *position, size_t length)
{
    snprintf(complaint, sizeof complaint, "%.*s%d", (int)length, name, (int)*position);
}

enum driver { WIDE_GESV, GESV, POSV, GELS, DRIVERS };
enum { LARGEST = 200 };

/* A is dominated by its diagonal, or where LU is to exchange rows, by the other diagonal. */
static bool solves(enum driver driver, int n)
{
    static double a[LARGEST * LARGEST], b[LARGEST], work[2 * LARGEST];
    for (int i = 0; i < n; i++) {
        b[i] = 0;
        for (int j = 0; j < n; j++) {
            const bool dominant = j == (driver == POSV ? i : n - 1 - i);
            a[i + j * n] = dominant ? 4 * n : (i * j + i + j) % 7 - 3;
            b[i] += a[i + j * n] * (j + 1);
        }
    }
    int64_t pivots[LARGEST], wide_info = -1;
    int info = -1;
    const int one = 1, lwork = 2 * n;
    if (driver == WIDE_GESV)
        dgesv_64_(WIDE(n), WIDE(1), a, WIDE(n), pivots, b, WIDE(n), &wide_info);
    else if (driver == GESV)
        dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    else if (driver == POSV)
        dposv_("u", &n, &one, a, &n, b, &n, &info);
    else
        dgels_("n", &n, &n, &one, a, &n, b, &n, work, &lwork, &info);

    bool right = (driver == WIDE_GESV ? wide_info : info) == 0;
    for (int i = 0; i < n; i++)
        right &= fabs(b[i] - (i + 1)) < 1e-10;
    return right;
}

/* ---- Without a host -------------------------------------------------------------------------- */

START_TEST(any_device_stands_in_with_wide_pivots)
{
    double a[] = {1, 2, 1, 4}, b[] = {3, 10}, singular[] = {1, 2, 2, 4};
    int64_t pivots[] = {-1, -1}, info = -1;
    dgetrf_64_(WIDE(2), WIDE(2), a, WIDE(2), pivots, &info);
    ck_assert(info == 0 && pivots[0] == 2 && pivots[1] == 2);
    dgetrs_64_("N", WIDE(2), WIDE(1), a, WIDE(2), pivots, b, WIDE(2), &info);
    ck_assert(info == 0 && b[0] == 1 && b[1] == 2);
    dgetrf_64_(WIDE(2), WIDE(2), singular, WIDE(2), pivots, &info);
    ck_assert_int_eq(info, 2);
}
END_TEST

START_TEST(without_a_device_too_the_call_fails_aloud)
{
    unsetenv("CLUTIL_DEVICES");
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", test_scratch_dir(), 1);
    capture_stderr();
    int64_t pivot, info = 0;
    dgetrf_64_(WIDE(1), WIDE(1), &(double){2}, WIDE(1), &pivot, &info);
    ck_assert_int_lt(info, 0);
    ck_assert_ptr_nonnull(strstr(said(), "dgetrf_64_ failed: the process has no LAPACK"));
}
END_TEST

START_TEST(bad_arguments_reach_xerbla_and_queries_are_answered)
{
    double x[2] = {0};
    int64_t info = 0;
    const int64_t *const one = WIDE(1), *const two = WIDE(2), *const three = WIDE(3),
                         *const query = WIDE(-1);
    dgesv_64_(two, one, x, two, x, x, one, &info);
    ck_assert(info == -7 && strcmp(complaint, "DGESV 7") == 0);
    dorgqr_64_(one, two, one, x, one, x, x, two, &info);
    ck_assert_str_eq(complaint, "DORGQR2");
    dorgqr_64_(two, one, two, x, two, x, x, query, &info);
    ck_assert_str_eq(complaint, "DORGQR3");
    zunmqr_64_("L", "T", one, one, one, x, one, x, x, one, x, one, &info);
    ck_assert_str_eq(complaint, "ZUNMQR2");
    zunmqr_64_("R", "C", one, two, two, x, one, x, x, one, x, one, &info);
    ck_assert_str_eq(complaint, "ZUNMQR7");
    dgels_64_("N", one, two, one, x, one, x, one, x, three, &info);
    ck_assert_str_eq(complaint, "DGELS 8");
    dgels_64_("N", two, two, one, x, two, x, two, x, three, &info);
    ck_assert(info == -10 && x[0] == 0);

    dgels_64_("N", two, two, three, NULL, two, NULL, two, x, query, &info);
    ck_assert(info == 0 && x[0] == 5);
    zunmqr_64_("R", "C", three, two, two, NULL, two, NULL, NULL, three, x, query, &info);
    ck_assert(info == 0 && x[0] == 3);
    ck_assert_uint_eq(strict_calls(NULL), 0);
}
END_TEST

/* ---- With the system's LAPACK ---------------------------------------------------------------- */

START_TEST(the_best_workspace_is_the_hosts)
{
    NEED_LAPACK();
    gels *const own = (gels *)dlsym(dlopen("liblapack.so.3", RTLD_LAZY), "dgels_");
    const int one = 1, two = 2, query = -1;
    double a[] = {3, 4}, b[] = {6, 8}, wanted, work[2];
    int info;
    offload_everything();
    own("N", &two, &one, &one, a, &two, b, &two, &wanted, &query, &info);
    dgels_("N", &two, &one, &one, a, &two, b, &two, work, &query, &info);
    ck_assert(work[0] == wanted && wanted > 2);
    work[0] = 0;
    dgels_("N", &two, &one, &one, a, &two, b, &two, work, &two, &info);
    ck_assert(info == 0 && work[0] == wanted && fabs(b[0] - 2) < 1e-14);
    ck_assert_uint_eq(clutil_offloaded_calls(), 1);
}
END_TEST

/* B lies in the part of A that does not count. */
START_TEST(the_host_takes_what_the_library_refuses)
{
    NEED_LAPACK();
    const int one = 1, two = 2;
    double a[] = {7, 2, 3, NAN};
    int info = -1;
    offload_everything();
    dtrtrs_("U", "N", "U", &two, &one, a, &two, a, &two, &info);
    ck_assert(info == 0 && a[0] == 1 && a[1] == 2);
    ck_assert(strict_calls(NULL) > 0 && clutil_offloaded_calls() == 0);
}
END_TEST

/* A is overwritten as the call goes, so the host must start exactly where the device stopped. */
START_TEST(a_device_lost_halfway_changes_no_result)
{
    NEED_LAPACK();
    offload_everything();
    setenv("CLUTIL_DEVICES", "0", 1);
    setenv("CLUTIL_MEMORY", "1M", 1);
    strict_look_discrete(STRICT_ALL_DEVICES);
    ck_assert(solves(_i, 2));
    const size_t before = strict_commands(STRICT_ANY_COMMAND);
    ck_assert(solves(_i, LARGEST));
    const size_t commands = strict_commands(STRICT_ANY_COMMAND) - before;
    ck_assert_uint_eq(clutil_offloaded_calls(), 2);

    for (size_t quarters = 1; quarters < 4; quarters++) {
        strict_fail_command(STRICT_ANY_COMMAND, commands * quarters / 4);
        ck_assert_msg(solves(_i, LARGEST), "wrong after a failure at %zu/4", quarters);
        ck_assert(strict_heal());
    }
    const size_t offloaded = clutil_offloaded_calls();
    strict_lose_device(0, commands / 2);
    ck_assert(solves(_i, LARGEST) && solves(_i, LARGEST));
    ck_assert(strict_heal());
    ck_assert_uint_eq(clutil_offloaded_calls(), offloaded);
}
END_TEST

static void *solve_once(void *right)
{
    *(bool *)right = solves(GESV, 40);
    return NULL;
}

START_TEST(small_stacks_rounding_modes_and_forks_are_as_for_blas)
{
    NEED_LAPACK();
    offload_everything();
    pthread_attr_t attributes;
    pthread_t thread;
    bool right = false;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, solve_once, &right), 0);
    pthread_join(thread, NULL);
    ck_assert(right && clutil_offloaded_calls() == 1);

    fesetround(FE_UPWARD);
    ck_assert(solves(GESV, 40) && clutil_offloaded_calls() == 1);
    fesetround(FE_TONEAREST);

    errno = EDOM;
    ck_assert(solves(GESV, 40) && errno == EDOM && clutil_offloaded_calls() == 2);

    const pid_t child = fork();
    if (child == 0)
        _exit(solves(GESV, 5) && clutil_offloaded_calls() == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    assert_child_succeeds(child);
}
END_TEST

/* ---- By cost --------------------------------------------------------------------------------- */

static struct test_host *idle_host_beside_a_gpu(void)
{
    struct test_host *const host = load_host("32");
    host->idle = true;
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
    setenv("CLUTIL_DEVICES", "0", 1);
    strict_look_like_gpu(STRICT_ALL_DEVICES);
    return host;
}

START_TEST(a_slow_lapack_is_measured_and_relieved)
{
    enum { N = 256, MOST_CALLS = 20 };
    static double a[N * N];
    struct test_host *const host = idle_host_beside_a_gpu();
    host->flops = 2e7;
    int pivots[N], info, calls = 0;
    for (; calls < MOST_CALLS && clutil_offloaded_calls() == 0; calls++)
        dgetrf_(&(int){N}, &(int){N}, a, &(int){N}, pivots, &info);
    ck_assert(calls > 1 && calls < MOST_CALLS);
    ck_assert_int_gt(host->calls, calls);
}
END_TEST

START_TEST(few_right_hand_sides_stay_on_the_host)
{
    struct test_host *const host = idle_host_beside_a_gpu();
    const int n = 200000, nrhs = 8;
    int info;
    dgetrs_("N", &n, &nrhs, NULL, &n, NULL, NULL, &n, &info);
    ck_assert(host->calls == 1 && strict_calls(NULL) == 0);
}
END_TEST

Suite *test_suite(void)
{
    unsetenv("CLUTIL_OFFLOAD_MIN");
    unsetenv("CLUTIL_LOG");
    Suite *const suite = suite_create("drop-in LAPACK");
    TCase *const alone = test_case(suite, "alone");
    tcase_add_test(alone, any_device_stands_in_with_wide_pivots);
    tcase_add_test(alone, without_a_device_too_the_call_fails_aloud);
    tcase_add_test(alone, bad_arguments_reach_xerbla_and_queries_are_answered);
    TCase *const host = test_case(suite, "host");
    tcase_add_test(host, the_best_workspace_is_the_hosts);
    tcase_add_test(host, the_host_takes_what_the_library_refuses);
    tcase_add_loop_test(host, a_device_lost_halfway_changes_no_result, 0, DRIVERS);
    tcase_add_test(host, small_stacks_rounding_modes_and_forks_are_as_for_blas);
    TCase *const cost = test_case(suite, "cost");
    tcase_add_test(cost, a_slow_lapack_is_measured_and_relieved);
    tcase_add_test(cost, few_right_hand_sides_stay_on_the_host);
    return suite;
}
