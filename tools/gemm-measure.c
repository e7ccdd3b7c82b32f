/* clutil gemm --size N */
#include "elements.h"
#include "gemm.h"
#include "verify.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* "N" or "MxNxK", all above zero. */
static bool parse_size(const char *text, size_t sizes[static 3])
{
    size_t count = 0;
    char *end;
    do {
        errno = 0;
        if (count == 3 || !isdigit((unsigned char)*text))
            return false;
        sizes[count] = strtoul(text, &end, 10);
        if (errno || sizes[count++] == 0)
            return false;
        text = end + 1;
    } while (*end == 'x' || *end == 'X');
    if (count == 1)
        sizes[1] = sizes[2] = sizes[0];
    return *end == '\0' && count != 2;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_rate(const char *label, const clutil_gemm_problem *p, double seconds)
{
    const double flops =
        (type_is_complex(p->type) ? 8 : 2) * (double)p->m * (double)p->n * (double)p->k / seconds;
    const bool tera = flops >= 1e12;
    printf("%-12s%9.4f s  %8.2f %s\n", label, seconds, flops / (tera ? 1e12 : 1e9),
           tera ? "TFLOP/s" : "GFLOP/s");
    fflush(stdout);
}

static int timed_multiply(clutil_context *context, const clutil_gemm_problem *problem,
                          clutil_gemm_stats *stats, const char *label)
{
    /* All NaN, so that an element that is never written fails the check. */
    memset(problem->c, 0xff, problem->m * problem->n * clutil_type_size(problem->type));
    if (clutil_trace_clear(context) != CLUTIL_OK)
        return fail_in_library();
    const double start = now();
    if (gemm_multiply(context, problem, stats) != SUCCESS)
        return FAILURE;
    print_rate(label, problem, now() - start);
    return SUCCESS;
}

static int check(const clutil_gemm_problem *problem)
{
    const char *const mode = getenv("CLUTIL_GEMM");
    struct verdict verdict;
    if (!verify_product(problem, mode && strcasestr(mode, "tf32"), &verdict))
        return fail("out of memory for the check");
    if (!(verdict.error <= verdict.limit))
        return fail("the result is wrong: its error is %.1e, and rounding explains only %.1e",
                    verdict.error, verdict.limit);
    printf("result      correct: error %.1e, limit %.1e\n", verdict.error, verdict.limit);
    return SUCCESS;
}

static int print_devices(clutil_context *context, const clutil_gemm_stats *stats)
{
    clutil_trace_figures figures = {.size = sizeof figures};
    if (clutil_finish(context) || clutil_trace_measure(context, NULL, &figures))
        return fail_in_library();
    printf("overlap     %.0f%% of %.4f s of transfers lay under %.4f s of compute\n\n",
           100 * figures.hidden_share, figures.transfer_seconds, figures.compute_seconds);

    printf("%6s  %5s  %7s  %-24s  %s\n", "share", "tiles", "overlap", "kernel", "device");
    for (size_t i = 0; i < clutil_device_count(context); i++) {
        const clutil_device *const device = clutil_device_at(context, i);
        if (clutil_trace_measure(context, device, &figures) != CLUTIL_OK)
            return fail_in_library();
        printf("%5.1f%%  %5zu  %6.0f%%  %-24s  %zu %s", 100 * stats[i].share, stats[i].tiles,
               100 * figures.hidden_share, stats[i].kernel ? stats[i].kernel : "-", i,
               clutil_device_describe(device)->name);
        if (stats[i].failure != CLUTIL_OK)
            printf(" (dropped out: %s)", clutil_status_text(stats[i].failure));
        putchar('\n');
    }
    return SUCCESS;
}

static int measure(clutil_context *context, const clutil_gemm_problem *problem)
{
    clutil_gemm_stats *const stats = calloc(clutil_device_count(context), sizeof *stats);
    if (!stats)
        return fail("out of memory");
    printf("%zu x %zu times %zu x %zu, %s\n", problem->m, problem->k, problem->k, problem->n,
           type_label(problem->type));
    const bool failed = timed_multiply(context, problem, stats, "first call") ||
                        timed_multiply(context, problem, stats, "second call") || check(problem) ||
                        print_devices(context, stats);
    free(stats);
    return failed ? FAILURE : SUCCESS;
}

static int measure_on_random_inputs(clutil_context *context, clutil_gemm_problem *problem)
{
    const size_t size = clutil_type_size(problem->type);
    void *const a = calloc(problem->m * problem->k, size);
    void *const b = calloc(problem->k * problem->n, size);
    void *const c = calloc(problem->m * problem->n, size);
    int outcome;
    if (a && b && c) {
        verify_fill(problem->type, a, problem->m * problem->k, 1);
        verify_fill(problem->type, b, problem->k * problem->n, 2);
        problem->a = a, problem->b = b, problem->c = c;
        outcome = measure(context, problem);
    } else {
        outcome = fail("out of memory for the matrices");
    }
    free(a), free(b), free(c);
    return outcome;
}

int gemm_measure(const struct arguments *arguments)
{
    size_t sizes[3];
    if (!parse_size(arguments->size, sizes))
        return bad_usage("--size is '%s', not N or MxNxK in numbers above zero", arguments->size);
    const clutil_type type = arguments->type ? arguments->type : CLUTIL_FLOAT;
    clutil_gemm_problem problem = gemm_product(type, sizes[0], sizes[1], sizes[2]);

    /* Better an error now than the kernel's OOM killer later. */
    const double m = (double)problem.m, n = (double)problem.n, k = (double)problem.k;
    const double needed = (m * k + k * n + m * n) * (double)clutil_type_size(type);
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > memory)
        return fail("--size %s needs %.3g GiB, and this machine has %.3g GiB of memory",
                    arguments->size, needed * 0x1p-30, memory * 0x1p-30);

    clutil_context *const context = clutil_open_with(&(clutil_open_options){
        .size = sizeof(clutil_open_options), .devices = arguments->devices, .trace = true});
    if (!context)
        return fail_in_library();
    return close_context(context, measure_on_random_inputs(context, &problem));
}
