/* clutil gemm --size N */
#include "elements.h"
#include "gemm.h"
#include "verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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
    verify_clear_result(problem);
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
    struct verdict verdict;
    if (verify_result(problem, &verdict) != CLUTIL_OK)
        return fail_in_library();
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
        if (stats[i].residue_share > 0)
            printf(" (%.1f%% by residues)", 100 * stats[i].residue_share);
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
    const int outcome = verify_allocate(problem) ? fail_in_library() : measure(context, problem);
    verify_free(problem);
    return outcome;
}

int gemm_measure(const struct arguments *arguments)
{
    size_t sizes[3];
    if (read_size(arguments->size, sizes) != SUCCESS)
        return BAD_USAGE;
    const clutil_type type = arguments->type ? arguments->type : CLUTIL_FLOAT;
    clutil_gemm_problem problem = gemm_product(type, sizes[0], sizes[1], sizes[2]);

    if (require_memory(arguments->size, sizes, type) != SUCCESS)
        return FAILURE;

    clutil_context *const context = clutil_open_with(&(clutil_open_options){
        .size = sizeof(clutil_open_options), .devices = arguments->devices, .trace = true});
    if (!context)
        return fail_in_library();
    return close_context(context, measure_on_random_inputs(context, &problem));
}
