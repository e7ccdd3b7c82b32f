/* The drop-in, linked first. It reads the environment at the first call, so each test sets its own.
 */
#include "driver/strict.h"
#include "harness.h"

#include <clutil-blas.h>
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* These reach the system's BLAS, if there is one. */
void dtrsm_(const char *side, const char *uplo, const char *trans, const char *diag, const int *m,
            const int *n, const double *alpha, const double *a, const int *lda, double *b,
            const int *ldb);
void cblas_dtrmm(int layout, int side, int uplo, int trans, int diag, int m, int n, double alpha,
                 const double *a, int lda, double *b, int ldb);

/* No library in this process has these names. */
typedef void triangular_routine(int layout, int side, int uplo, int trans, int diag, int64_t m,
                                int64_t n, double alpha, const double *a, int64_t lda, double *b,
                                int64_t ldb);
triangular_routine cblas_dtrmm64_, cblas_dtrsm64_;
void cblas_zhemm64_(int layout, int side, int uplo, int64_t m, int64_t n, const void *alpha,
                    const void *a, int64_t lda, const void *b, int64_t ldb, const void *beta,
                    void *c, int64_t ldc);
void cblas_dgemm64_(int layout, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k,
                    double alpha, const double *a, int64_t lda, const double *b, int64_t ldb,
                    double beta, double *c, int64_t ldc);
void cblas_ssyrk64_(int layout, int uplo, int trans, int64_t n, int64_t k, float alpha,
                    const float *a, int64_t lda, float beta, float *c, int64_t ldc);
void cgemm_64_(const char *trans_a, const char *trans_b, const int64_t *m, const int64_t *n,
               const int64_t *k, const void *alpha, const void *a, const int64_t *lda,
               const void *b, const int64_t *ldb, const void *beta, void *c, const int64_t *ldc);
void xerbla_64_(const char *name, const int64_t *position, size_t length);
void cblas_xerbla64_(int64_t position, const char *name, const char *format, ...);

enum { ROW = CLUTIL_ROW_MAJOR, COL = CLUTIL_COL_MAJOR, PLAIN = CLUTIL_NO_TRANS, THREADS = 4 };

static char complaint[64];

void xerbla_64_(const char *name, const int64_t *position, size_t length)
{
    snprintf(complaint, sizeof complaint, "%.*s%d", (int)length, name, (int)*position);
}

void cblas_xerbla64_(int64_t position, const char *name, const char *format, ...)
{
    snprintf(complaint, sizeof complaint, "%s %d%s", name, (int)position, format);
}

/* Does C = A B + 2 C, or the lower triangle of A A' + 2 C, in whole numbers that every order of
 * summing gets exactly. B is A', and A's rows repeat, so that the check is cheap. */
static bool is_right(const struct test_host *host, int n, bool syrk)
{
    enum { PERIOD = 7 };
    const size_t size = (size_t)n, count = size * size;
    double *const a = calloc(3 * count, sizeof *a);
    if (!a)
        return false;
    double *const b = a + count, *const c = b + count, dots[PERIOD][PERIOD] = {{0}};
    for (size_t i = 0; i < count; i++) {
        const size_t row = i % size, column = i / size;
        a[i] = b[column + row * size] = (double)((row % PERIOD + 1) * (column + 1) % 11);
        c[i] = (double)(i % 13 + 1);
    }
    for (size_t i = 0; i < PERIOD * (size_t)PERIOD * size; i++) {
        const size_t row = i % PERIOD, column = i / PERIOD % PERIOD, l = i / PERIOD / PERIOD;
        dots[row][column] += (double)((row + 1) * (l + 1) % 11 * ((column + 1) * (l + 1) % 11));
    }

    if (!host)
        cblas_dgemm64_(COL, PLAIN, PLAIN, n, n, n, 1, a, n, b, n, 2, c, n);
    else if (syrk)
        host->syrk(n, a, 2, c);
    else
        host->gemm(n, a, b, 2, c);

    bool right = true;
    for (size_t i = 0; i < count; i++) {
        const size_t row = i % size, column = i / size;
        const double old = (double)(i % 13 + 1);
        right &=
            c[i] == (syrk && row < column ? old : 2 * old + dots[row % PERIOD][column % PERIOD]);
    }
    free(a);
    return right;
}

/* Does B = 2 L B, or B = 2 inv(L) B, in whole numbers. L is the lower triangle of ones, so the
 * product is a running sum and the solution a difference. */
static bool is_right_in_place(int n, bool solve)
{
    const size_t size = (size_t)n, count = size * size;
    double *const a = calloc(3 * count, sizeof *a);
    if (!a)
        return false;
    double *const terms = a + count, *const sums = terms + count;
    for (size_t i = 0; i < count; i++) {
        a[i] = i % size > i / size ? 1 : NAN;
        terms[i] = (double)(i % 13 + 1);
        sums[i] = terms[i] + (i % size ? sums[i - 1] : 0);
    }
    if (solve)
        dtrsm_("l", "l", "n", "u", &n, &n, &(double){2}, a, &n, sums, &n);
    else
        cblas_dtrmm(ROW, CLUTIL_RIGHT, CLUTIL_UPPER, PLAIN, CLUTIL_UNIT, n, n, 2, a, n, terms, n);

    const double *const result = solve ? sums : terms, *const other = solve ? terms : sums;
    bool right = true;
    for (size_t i = 0; i < count; i++)
        right &= result[i] == 2 * other[i];
    free(a);
    return right;
}

/* ---- On the host ----------------------------------------------------------------------------- */

START_TEST(each_caller_reaches_its_own_blas_without_opencl)
{
    struct test_host *const narrow = load_host("32"), *const wide = load_host("64");
    for (int i = 0; i < 2; i++)
        ck_assert(is_right(narrow, 9, false) && is_right(wide, 9, false) &&
                  is_right(wide, 9, true));
    ck_assert(is_right(narrow, 200, false));
    ck_assert_int_eq(narrow->calls, 3);
    ck_assert_int_eq(wide->calls, 4);
    ck_assert_uint_eq(strict_calls(NULL), 0);
}
END_TEST

START_TEST(without_a_host_the_results_are_still_right)
{
    ck_assert(is_right(NULL, 17, false));

    const float a[] = {1, 2, 3, 4, 5, 6};
    float c[] = {NAN, NAN, -1, NAN};
    cblas_ssyrk64_(ROW, CLUTIL_UPPER, PLAIN, 2, 3, 2, a, 3, 0, c, 2);
    ck_assert(c[0] == 28 && c[1] == 64 && c[2] == -1 && c[3] == 154);

    const int64_t one = 1, two = 2;
    const float complex x[] = {1 + 2 * I, 3}, y[] = {I, 2}, alpha = I, beta = 2;
    float complex z = 1 + I;
    cgemm_64_("c", "N", &one, &one, &two, &alpha, x, &two, y, &two, &beta, &z, &one);
    ck_assert(z == 1 + 10 * I);

    const double nan = NAN;
    double scaled = 3;
    cblas_dgemm64_(ROW, PLAIN, PLAIN, 1, 1, 1, 0, &nan, 1, &nan, 1, 2, &scaled, 1);
    ck_assert(scaled == 6);

    double rows[] = {2, 9, 4, 10, 6, 11};
    cblas_dtrsm64_(ROW, CLUTIL_RIGHT, CLUTIL_UPPER, PLAIN, CLUTIL_NON_UNIT, 3, 2, 1,
                   (const double[]){2, 1, NAN, 4}, 2, rows, 2);
    const double solution[] = {1, 2, 2, 2, 3, 2};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        ck_assert_double_eq(rows[i], solution[i]);
}
END_TEST

START_TEST(without_a_host_bad_arguments_reach_xerbla)
{
    double x[6] = {5};
    const int64_t one = 1, two = 2, negative = -1;
    offload_everything();
    cgemm_64_("N", "X", &one, &one, &one, x, x, &one, x, &one, x, x, &one);
    ck_assert_str_eq(complaint, "CGEMM 2");
    cgemm_64_("N", "N", &one, &one, &negative, x, x, &one, x, &one, x, x, &one);
    ck_assert_str_eq(complaint, "CGEMM 5");
    cgemm_64_("N", "N", &two, &one, &one, x, x, &two, x, &one, x, x, &one);
    ck_assert_str_eq(complaint, "CGEMM 13");
    cblas_dgemm64_(0, PLAIN, PLAIN, 1, 1, 1, 1, x, 1, x, 1, 0, x, 1);
    ck_assert_str_eq(complaint, "cblas_dgemm 1");
    cblas_dgemm64_(ROW, PLAIN, PLAIN, 1, 1, 2, 1, x, 1, x, 1, 0, x, 1);
    ck_assert_str_eq(complaint, "cblas_dgemm 9");
    cblas_ssyrk64_(ROW, 0, PLAIN, 1, 1, 1, NULL, 1, 0, NULL, 1);
    ck_assert_str_eq(complaint, "cblas_ssyrk 2");
    cblas_dtrsm64_(ROW, CLUTIL_LEFT, CLUTIL_UPPER, PLAIN, CLUTIL_UNIT, 1, 2, 1, x, 1, x, 1);
    ck_assert_str_eq(complaint, "cblas_dtrsm 12");
    ck_assert(x[0] == 5);
}
END_TEST

START_TEST(without_a_platform_the_host_works_in_silence)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    unsetenv("CLUTIL_DEVICES");
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", test_scratch_dir(), 1);
    capture_stderr();
    ck_assert(is_right(host, 1, false) && is_right(host, 5, true));
    ck_assert_int_eq(host->calls, 2);
    ck_assert_str_eq(said(), "");
}
END_TEST

static const char *const variables[] = {"CLUTIL_OFFLOAD_MIN", "CLUTIL_LOG",  "CLUTIL_DEVICES",
                                        "CLUTIL_MEMORY",      "CLUTIL_GEMM", "CLUTIL_TRACE"};

START_TEST(a_bad_variable_is_named_once)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    setenv(variables[_i], "-nonsense", 1);
    capture_stderr();
    ck_assert(is_right(host, 5, false) && is_right(host, 5, true));
    ck_assert_int_eq(host->calls, 2);
    const char *const name = strstr(said(), variables[_i]);
    ck_assert_msg(name && !strstr(name, "using the host"), "stderr has \"%s\"", said());
}
END_TEST

START_TEST(a_machine_of_cpus_keeps_its_blas)
{
    struct test_host *const host = load_host("32");
    host->idle = true;
    setenv("CLUTIL_DEVICES", "cpu", 1);
    setenv("CLUTIL_LOG", "info", 1);
    strict_look_like_gpu(0);
    capture_stderr();
    host->gemm(100000, NULL, NULL, 0, NULL);
    ck_assert_int_eq(host->calls, 1);
    ck_assert_ptr_nonnull(strstr(said(), "the only devices are CPUs"));
    ck_assert_uint_eq(strict_live(STRICT_CONTEXT), 0);
}
END_TEST

/* ---- On the devices -------------------------------------------------------------------------- */

START_TEST(the_threshold_decides_for_either_width)
{
    struct test_host *const host = load_host(_i ? "64" : "32");
    setenv("CLUTIL_OFFLOAD_MIN", " 20 ", 1);
    ck_assert(is_right(host, 19, false));
    ck_assert_uint_eq(strict_calls(NULL), 0);

    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    const bool right = is_right(host, 20, false) && is_right(host, 33, true);
    const int errno_after = errno, raised = fetestexcept(FE_ALL_EXCEPT);
    ck_assert(right);
    ck_assert_int_eq(errno_after, EDOM);
    ck_assert_int_eq(raised, 0);
    ck_assert_int_eq(host->calls, 1);
}
END_TEST

START_TEST(a_call_that_repays_the_start_up_goes_to_a_gpu)
{
    setenv("CLUTIL_DEVICES", "0", 1);
    strict_look_like_gpu(STRICT_ALL_DEVICES);
    ck_assert(is_right(NULL, 130, false));
    ck_assert_uint_eq(strict_calls(NULL), 0);
    ck_assert(is_right(NULL, 1000, false)); /* seconds, in plain loops */
    ck_assert_uint_eq(clutil_offloaded_calls(), 1);
}
END_TEST

enum fate { NEVER_OPENED, ONLY_MEASURED, USED };

/* A process whose BLAS would take 3.6 s, and takes 0.13 s over the smallest product that is
 * measured. */
static enum fate fate_of_a_gpu(const char *selection, unsigned kernel_microseconds)
{
    enum { N = 384, CALLS = 8 };
    const pid_t child = fork();
    if (child == 0) {
        static double a[N * N], c[N * N];
        struct test_host *const host = load_host("32");
        host->idle = true;
        host->flops = 2.5e8;
        setenv("CLUTIL_DEVICES", selection, 1);
        strict_look_like_gpu(STRICT_ALL_DEVICES);
        strict_kernel_latency(kernel_microseconds);
        for (size_t i = 0; i < CALLS; i++)
            host->gemm(N, a, a, 0, c);
        exit(clutil_offloaded_calls() ? USED : strict_calls(NULL) ? ONLY_MEASURED : NEVER_OPENED);
    }
    int status = -1;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

START_TEST(a_slow_gpu_is_measured_once_for_each_selection)
{
    ck_assert_int_eq(fate_of_a_gpu("0", 250000), ONLY_MEASURED);
    ck_assert_int_eq(fate_of_a_gpu("0", 250000), NEVER_OPENED);
    ck_assert_int_eq(fate_of_a_gpu("0,0", 0), USED);
}
END_TEST

/* Whether the device fails early, midway or late, the host does only what is left. */
START_TEST(a_failure_halfway_applies_beta_once)
{
    struct test_host *const host = load_host("32");
    const bool syrk = _i == 1;
    offload_everything();
    setenv("CLUTIL_DEVICES", "0", 1);
    setenv("CLUTIL_MEMORY", "400K", 1);
    strict_look_discrete(STRICT_ALL_DEVICES);
    ck_assert(is_right(host, 1, syrk));
    const size_t before = strict_commands(STRICT_READ);
    ck_assert(is_right(host, 200, syrk));
    const size_t reads = strict_commands(STRICT_READ) - before;
    ck_assert_int_eq(host->calls, 0);
    ck_assert_uint_gt(reads, 2);

    const size_t victims[] = {1, reads / 2, reads - 1}; /* the last is of the largest value */
    for (size_t i = 0; i < sizeof victims / sizeof *victims; i++) {
        host->calls = 0;
        strict_fail_command(STRICT_READ, victims[i]);
        ck_assert_msg(is_right(host, 200, syrk), "wrong after read %zu failed", victims[i]);
        ck_assert(strict_heal());
        ck_assert_int_gt(host->calls, 0);
    }
    /* Any call of the driver; $FAULT_STEP=1 tries them all. */
    bool struck = true;
    for (size_t nth = 1; struck; nth += test_setting("FAULT_STEP", 61)) {
        strict_fail_call(NULL, nth, CL_OUT_OF_RESOURCES);
        ck_assert_msg(is_right(host, 200, syrk), "wrong after call %zu failed", nth);
        struck = strict_heal();
    }
    strict_lose_device(0, reads);
    ck_assert(is_right(host, 200, syrk) && is_right(host, 200, syrk));
    ck_assert(strict_heal());
}
END_TEST

/* B is overwritten as the call goes, so the host must start exactly where the device stopped. */
START_TEST(a_device_lost_halfway_leaves_b_whole)
{
    const bool solve = _i == 1;
    offload_everything();
    setenv("CLUTIL_DEVICES", "0", 1);
    setenv("CLUTIL_MEMORY", "400K", 1);
    strict_look_discrete(STRICT_ALL_DEVICES);
    ck_assert(is_right_in_place(200, solve)); /* the first call makes extra reads */
    const size_t before = strict_commands(STRICT_READ);
    ck_assert(is_right_in_place(200, solve));
    const size_t reads = strict_commands(STRICT_READ) - before;
    ck_assert_uint_gt(reads, 2);

    const size_t victims[] = {1, reads / 2, reads - 1};
    for (size_t i = 0; i < sizeof victims / sizeof *victims; i++) {
        strict_fail_command(STRICT_READ, victims[i]);
        ck_assert_msg(is_right_in_place(200, solve), "wrong after read %zu failed", victims[i]);
        ck_assert(strict_heal());
    }
    strict_lose_device(0, reads);
    ck_assert(is_right_in_place(200, solve) && is_right_in_place(200, solve));
    ck_assert(strict_heal());
    ck_assert_uint_eq(clutil_offloaded_calls(), 2); /* the host had a part in the rest */
}
END_TEST

static atomic_bool stop;

static void *multiply_until_stopped(void *host)
{
    bool right = true;
    do
        right &= is_right(host, 40, false);
    while (!stop);
    return right ? host : NULL;
}

/* The first forks come while the threads load the drivers and open the devices. The pauses
 * grow, because after each fork a compiling driver faults on all its pages again. */
START_TEST(threads_offload_while_another_forks)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, multiply_until_stopped, host), 0);
    while (strict_calls(NULL) == 0)
        usleep(100);

    for (int forks = 0; forks < 30 || strict_commands(STRICT_READ) < 50; forks++) {
        const pid_t child = fork();
        if (child == 0) { /* without malloc, which a sanitizer does not make safe here */
            const double a = 2, b = 3;
            double c = 1;
            host->gemm(1, &a, &b, 0, &c);
            host->syrk(1, &a, 1, &c);
            _exit(c == 10 && host->calls == 2 ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        assert_child_succeeds(child);
        usleep(forks < 20 ? 0 : 1000U * (unsigned)forks);
    }
    stop = true;
    for (size_t i = 0; i < THREADS; i++) {
        void *outcome = NULL;
        pthread_join(threads[i], &outcome);
        ck_assert_ptr_eq(outcome, host);
    }
    ck_assert_int_eq(host->calls, 0);
}
END_TEST

START_TEST(a_child_leaves_its_parents_own_opencl_alone)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    clutil_context *const context = clutil_open(NULL);
    ASSERT_HANDLE(context);
    const pid_t child = fork();
    if (child == 0)
        _exit(is_right(host, 8, false) && host->calls == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    assert_child_succeeds(child);
    ASSERT_OK(clutil_close(context));
}
END_TEST

/* ---- In the program's process ---------------------------------------------------------------- */

START_TEST(no_signal_gets_a_handler)
{
    struct sigaction before[NSIG] = {0}, after = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    offload_everything();
    ck_assert(is_right(NULL, 40, false));
    ck_assert_uint_eq(clutil_offloaded_calls(), 1);
    for (int number = 1; number < NSIG; number++)
        ck_assert_msg(sigaction(number, NULL, &after) != 0 ||
                          after.sa_handler == before[number].sa_handler,
                      "signal %d has another handler", number);
}
END_TEST

static void *multiply_once(void *host)
{
    return is_right(host, 40, false) ? host : NULL;
}

/* The host's cblas_dgemm calls dgemm_, so a rescue on another thread must not offload again. */
/* Turkish has a decimal comma, and its I is not the capital of i. */
START_TEST(the_locale_changes_nothing)
{
    struct test_host *const host = load_host("32");
    test_set_locale("tr_TR", "ISO-8859-9");
    offload_everything();
    setenv("CLUTIL_LOG", "INFO", 1);
    setenv("CLUTIL_GEMM", "STRICT", 1);
    setenv("CLUTIL_MEMORY", "0.5 GIB", 1);
    capture_stderr();
    ck_assert(is_right(host, 33, false));
    ck_assert_msg(host->calls == 0, "stderr has \"%s\"", said());
}
END_TEST

START_TEST(a_small_stack_is_enough)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    setenv("CLUTIL_DEVICES", "0", 1);
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1); /* so that the driver compiles */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN + (32 << 10)),
                     0);
    for (int failures = 0; failures < 2; failures++) {
        pthread_t thread;
        void *outcome = NULL;
        strict_fail_command(STRICT_KERNEL, (size_t)failures);
        ck_assert_int_eq(pthread_create(&thread, &attributes, multiply_once, host), 0);
        pthread_join(thread, &outcome);
        ck_assert_ptr_eq(outcome, host);
        ck_assert_int_eq(host->calls, failures);
        ck_assert_uint_eq(clutil_offloaded_calls(), 1);
    }
}
END_TEST

START_TEST(a_tight_address_space_keeps_the_drivers_out)
{
    const struct rlimit limit = {500000 << 10, 500000 << 10};
    offload_everything();
    capture_stderr();
    ck_assert_int_eq(setrlimit(_i ? RLIMIT_DATA : RLIMIT_AS, &limit), 0);
    ck_assert(is_right(NULL, 40, false));
    ck_assert_uint_eq(strict_calls(NULL), 0);
    ck_assert_ptr_nonnull(strstr(said(), "ulimit -v"));
}
END_TEST

static void assert_host_takes_call(struct test_host *host)
{
    host->calls = 0;
    ck_assert(is_right(host, 5, false));
    ck_assert_int_eq(host->calls, 1);
}

START_TEST(other_floating_point_modes_stay_on_the_host)
{
    struct test_host *const host = load_host("32");
    offload_everything();
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        fesetround(modes[i]);
        assert_host_takes_call(host);
        ck_assert_int_eq(fegetround(), modes[i]);
        fesetround(FE_TONEAREST);
        ck_assert(is_right(host, 5, false));
        ck_assert_uint_eq(clutil_offloaded_calls(), i + 1);
    }
#ifdef __SSE__
    const unsigned usual = _mm_getcsr(), flush_to_zero = 0x8000, denormals_are_zero = 0x40;
    _mm_setcsr(usual | flush_to_zero);
    assert_host_takes_call(host);
    _mm_setcsr(usual | denormals_are_zero);
    assert_host_takes_call(host);
#endif
}
END_TEST

/* A, B and C are full of `rest`, but for one element of each, and those three meet. */
static const struct {
    double rest, a, b, c, alpha, beta;
    int exceptions;
} extremes[] = {
    {1, 1, 1, 1, 1, 1, 0},
    {1, 1e200, -1e200, 0, 1, 0, FE_OVERFLOW},
    {1, 1e150, 1e150, 0, 1, 0, 0},
    {1, 1e10, 1e10, 0, 1e300, 0, FE_OVERFLOW},
    {1, 1, 1, 1e308, 1, 2, FE_OVERFLOW},
    {1, 1e154, 1e154, 1e308, 1, 1, FE_OVERFLOW},
    {1, INFINITY, 1, 0, 1, 0, 0},
    {1, INFINITY, 0, 0, 1, 0, FE_INVALID},
    {1, NAN, 1e300, 0, 1, 0, 0},
    {1, 1, 1, INFINITY, 1, 2, 0},
    {1e-200, 1e-200, 1e-200, 0, 1, 0, FE_UNDERFLOW},
    {0, 0, 0, 0, 1, 0, 0},
};

START_TEST(exceptions_are_raised_as_on_the_host)
{
    enum { M = 23, N = 5, K = 37, LD = 41, SIZE = LD * LD };
    const int layout = _i & 1 ? ROW : COL, trans = _i & 2 ? CLUTIL_TRANS : PLAIN;
    const size_t down = layout == ROW ? LD : 1, right = layout == ROW ? 1 : LD;
    const size_t a_down = trans == PLAIN ? down : right, a_right = trans == PLAIN ? right : down;
    offload_everything();
    for (size_t e = 0; e < sizeof extremes / sizeof *extremes; e++) {
        double a[SIZE], b[SIZE], c[SIZE];
        for (size_t i = 0; i < SIZE; i++) /* in the gaps, which must not count */
            a[i] = b[i] = c[i] = e % 2 ? NAN : 1e308;
        for (size_t i = 0; i < M; i++)
            for (size_t j = 0; j < N; j++)
                for (size_t l = 0; l < K; l++)
                    a[i * a_down + l * a_right] = b[l * down + j * right] =
                        c[i * down + j * right] = extremes[e].rest;
        a[(M - 1) * a_down + (K - 1) * a_right] = extremes[e].a;
        b[(K - 1) * down + (N - 1) * right] = extremes[e].b;
        c[(M - 1) * down + (N - 1) * right] = extremes[e].c;

        feclearexcept(FE_ALL_EXCEPT);
        cblas_dgemm64_(layout, trans, PLAIN, M, N, K, extremes[e].alpha, a, LD, b, LD,
                       extremes[e].beta, c, LD);
        const int raised = fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
        ck_assert_msg(raised == extremes[e].exceptions, "case %zu raised %#x", e, raised);
        ck_assert_uint_eq(clutil_offloaded_calls(), e + 1);
    }
}
END_TEST

/* A is {pivot, 0; below, 1} with NaN for its 0, and B is {b; 1}. */
static const struct {
    triangular_routine *routine;
    double pivot, below, b;
    int diagonal, exceptions;
} triangular_extremes[] = {
    {cblas_dtrsm64_, 2, 1, 1, CLUTIL_NON_UNIT, 0},
    {cblas_dtrsm64_, 0, 1, 1, CLUTIL_NON_UNIT, FE_DIVBYZERO},
    {cblas_dtrsm64_, 0, 1, 0, CLUTIL_NON_UNIT, FE_DIVBYZERO | FE_INVALID},
    {cblas_dtrsm64_, 0, 1, NAN, CLUTIL_UNIT, 0},
    {cblas_dtrsm64_, 0, 1e200, 1e200, CLUTIL_UNIT, FE_OVERFLOW},
    {cblas_dtrsm64_, 1, NAN, 1, CLUTIL_NON_UNIT, 0},
    {cblas_dtrmm64_, 0, 1e200, 1e200, CLUTIL_NON_UNIT, FE_OVERFLOW},
    {cblas_dtrmm64_, 1, INFINITY, 1, CLUTIL_NON_UNIT, 0},
    {cblas_dtrmm64_, NAN, INFINITY, 0, CLUTIL_UNIT, FE_INVALID},
};

START_TEST(triangular_routines_raise_exceptions)
{
    offload_everything();
    for (size_t e = 0; e < sizeof triangular_extremes / sizeof *triangular_extremes; e++) {
        const double a[] = {triangular_extremes[e].pivot, triangular_extremes[e].below, NAN, 1};
        double b[] = {triangular_extremes[e].b, 1};
        feclearexcept(FE_ALL_EXCEPT);
        triangular_extremes[e].routine(COL, CLUTIL_LEFT, CLUTIL_LOWER, PLAIN,
                                       triangular_extremes[e].diagonal, 2, 1, 1, a, 2, b, 2);
        const int raised = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
        ck_assert_msg(raised == triangular_extremes[e].exceptions, "case %zu raised %#x", e,
                      raised);
        ck_assert_uint_eq(clutil_offloaded_calls(), e + 1);
    }
}
END_TEST

/* A NaN that counted would hide the invalid product, and a 1e300 the underflow. */
START_TEST(the_unused_parts_of_a_hermitian_matrix_do_not_count)
{
    const double junk = _i ? 1e300 : NAN, x = _i ? 1e-200 : INFINITY, y = _i ? 1e-200 : 0;
    const double a[] = {x, junk, x, x, junk, junk, x, junk}, b[] = {y, y, y, y};
    const double one[] = {1, 0}, zero[] = {0, 0};
    double c[4];
    offload_everything();
    feclearexcept(FE_ALL_EXCEPT);
    cblas_zhemm64_(ROW, CLUTIL_LEFT, CLUTIL_UPPER, 2, 1, one, a, 2, b, 1, zero, c, 1);
    ck_assert_int_eq(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), _i ? FE_UNDERFLOW : FE_INVALID);
    ck_assert_uint_eq(clutil_offloaded_calls(), 1);
}
END_TEST

/* Large enough for helper threads to share the scan. */
START_TEST(one_overflow_in_a_large_syrk_is_found)
{
    enum { N = 64, K = 40000 };
    static float a[N * K], c[N * N];
    offload_everything();
    for (size_t place = 0; place < 5; place++) {
        float *const huge = &a[(sizeof a / sizeof *a - 1) * place / 4];
        *huge = 1e30F;
        c[N] = NAN; /* outside the triangle */
        feclearexcept(FE_ALL_EXCEPT);
        cblas_ssyrk64_(ROW, CLUTIL_UPPER, PLAIN, N, K, 1, a, K, 0, c, N);
        ck_assert_int_eq(fetestexcept(FE_OVERFLOW | FE_INVALID), FE_OVERFLOW);
        *huge = 0;
    }
    ck_assert_uint_eq(clutil_offloaded_calls(), 5);
}
END_TEST

/* Rates that other tests recorded must not decide for this one. */
static void use_empty_cache(void)
{
    setenv("CLUTIL_CACHE_DIR", test_scratch_dir(), 1);
}

Suite *test_suite(void)
{
    unsetenv("CLUTIL_OFFLOAD_MIN");
    unsetenv("CLUTIL_LOG");
    Suite *const suite = suite_create("drop-in");
    TCase *const host = test_case(suite, "host");
    tcase_add_test(host, each_caller_reaches_its_own_blas_without_opencl);
    tcase_add_test(host, without_a_host_the_results_are_still_right);
    tcase_add_test(host, without_a_host_bad_arguments_reach_xerbla);
    tcase_add_test(host, without_a_platform_the_host_works_in_silence);
    tcase_add_loop_test(host, a_bad_variable_is_named_once, 0,
                        sizeof variables / sizeof *variables);
    TCase *const devices = test_case(suite, "devices");
    tcase_add_loop_test(devices, the_threshold_decides_for_either_width, 0, 2);
    tcase_add_loop_test(devices, a_failure_halfway_applies_beta_once, 0, 2);
    tcase_add_loop_test(devices, a_device_lost_halfway_leaves_b_whole, 0, 2);
    tcase_add_test(devices, threads_offload_while_another_forks);
    tcase_add_test(devices, a_child_leaves_its_parents_own_opencl_alone);
    TCase *const cost = test_case(suite, "cost");
    tcase_add_checked_fixture(cost, use_empty_cache, NULL);
    tcase_add_test(cost, a_machine_of_cpus_keeps_its_blas);
    tcase_add_test(cost, a_call_that_repays_the_start_up_goes_to_a_gpu);
    tcase_add_test(cost, a_slow_gpu_is_measured_once_for_each_selection);
    TCase *const process = test_case(suite, "process");
    tcase_add_test(process, no_signal_gets_a_handler);
    tcase_add_test(process, the_locale_changes_nothing);
    tcase_add_test(process, a_small_stack_is_enough);
    tcase_add_loop_test(process, a_tight_address_space_keeps_the_drivers_out, 0, 2);
    tcase_add_test(process, other_floating_point_modes_stay_on_the_host);
    tcase_add_loop_test(process, exceptions_are_raised_as_on_the_host, 0, 4);
    tcase_add_test(process, triangular_routines_raise_exceptions);
    tcase_add_loop_test(process, the_unused_parts_of_a_hermitian_matrix_do_not_count, 0, 2);
    tcase_add_test(process, one_overflow_in_a_large_syrk_is_found);
    return suite;
}
