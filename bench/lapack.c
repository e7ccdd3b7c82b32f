/* LU, Cholesky and QR from malloc memory, beside cuSOLVER and OpenBLAS. */
#include "multiply/factors.h"
#include "multiply/routines.h"

#include <math.h>
#include <stdlib.h>

static const char usage[] =
    "usage: lapack [OPTION]... N...\n"
    "  --types s,d,c,z               (d)\n"
    "  --routines getrf,potrf,geqrf  (all)\n"
    "  --peers cusolver,openblas\n"
    "  --against SELECTION           clutil on other devices, as a peer\n"
    "  --budget SIZE                 clutil within another budget too, such as 2G\n"
    "  --repeats N                   the most warm runs to take the median of (3)\n"
    "  --csv FILE                    every figure, for bench/plot\n";

enum option_index { TYPES, ROUTINES, PEERS, AGAINST, BUDGET, REPEATS, CSV, OPTIONS };

#define WARM_SECONDS 0.5 /* after which no further warm run starts */
#define LONG_SECONDS 2.0 /* in a peer's call this long, the cost of being the first is lost */

struct bench {
    char *options[OPTIONS];
    size_t repeats;
    clutil_context *own, *other, *tight;
    FILE *csv;
    clutil_lapack_problem problem;
};

static bench_timing time_clutil(const struct bench *bench, clutil_context *context)
{
    double *const seconds = bench_alloc((1 + bench->repeats) * sizeof *seconds), spent = 0;
    size_t count = 0;
    for (; count <= bench->repeats && spent < WARM_SECONDS; count++) {
        factors_reset(&bench->problem);
        const double start = bench_now();
        bench_check(clutil_lapack(context, &bench->problem, NULL));
        seconds[count] = bench_now() - start;
        spent += count > 0 ? seconds[count] : 0;
        factors_verify(&bench->problem, "clutil");
    }
    const bench_timing timing = {seconds[0], bench_median(seconds + 1, count - 1)};
    free(seconds);
    return timing;
}

/* The better of two. */
static double time_peer(const clutil_lapack_problem *problem, double *on_device)
{
    double best = INFINITY;
    for (size_t turn = 0; turn < (best < LONG_SECONDS ? 2U : 1U); turn++) {
        factors_reset(problem);
        const double start = bench_now();
        double alone = 0;
        if (on_device) {
            best = fmin(best, cusolver_factor(problem, &alone));
            *on_device = turn == 0 ? alone : fmin(*on_device, alone);
        } else {
            openblas_factor(problem);
            best = fmin(best, bench_now() - start);
        }
        factors_verify(problem, on_device ? "cuSOLVER" : "OpenBLAS");
    }
    return best;
}

static void record(const struct bench *bench, const char *who, double seconds)
{
    const clutil_lapack_problem *const x = &bench->problem;
    if (bench->csv)
        fprintf(bench->csv, "%c,%zu,%s,\"%s\",%.6g,%.6g\n", routine_prefix(x->type), x->n,
                factors_name(x->routine), who, seconds, factors_teraflops(x, seconds));
}

static void compare(const struct bench *bench, double own, const char *who, double seconds)
{
    bench_row(factors_teraflops(&bench->problem, own), factors_teraflops(&bench->problem, seconds),
              "TFLOP/s", "  against %s: %.1f ms", who, 1e3 * seconds);
    record(bench, who, seconds);
}

static void measure(const struct bench *bench)
{
    const clutil_lapack_problem *const x = &bench->problem;
    const bench_timing own = time_clutil(bench, bench->own);
    bench_row(factors_teraflops(x, own.warm), 0, "TFLOP/s", "%c%s %zu: %.1f ms, at first %.1f",
              routine_prefix(x->type), factors_name(x->routine), x->n, 1e3 * own.warm,
              1e3 * own.first);
    record(bench, "clutil", own.warm);
    if (multiply_listed(bench->options[PEERS], "cusolver") && have_cusolver()) {
        double on_device = 0;
        compare(bench, own.warm, "copy, cuSOLVER, copy", time_peer(x, &on_device));
        compare(bench, own.warm, "cuSOLVER on the device", on_device);
    }
    if (multiply_listed(bench->options[PEERS], "openblas") && have_host_lapack())
        compare(bench, own.warm, "OpenBLAS", time_peer(x, NULL));
    if (bench->other)
        compare(bench, own.warm, "other devices", time_clutil(bench, bench->other).warm);
    if (bench->tight)
        compare(bench, own.warm, "the other budget", time_clutil(bench, bench->tight).warm);
}

static void measure_size(struct bench *bench, clutil_type type, size_t n)
{
    static const clutil_lapack_routine routines[] = {CLUTIL_LAPACK_GETRF, CLUTIL_LAPACK_POTRF,
                                                     CLUTIL_LAPACK_GEQRF};
    if (n > (size_t)1 << 20)
        bench_die("%zu is too large", n);
    const size_t size = clutil_type_size(type);
    clutil_lapack_problem *const x = &bench->problem;
    *x = (clutil_lapack_problem){sizeof *x,
                                 .type = type,
                                 .layout = CLUTIL_COL_MAJOR,
                                 .triangle = CLUTIL_LOWER,
                                 .m = n,
                                 .n = n,
                                 .a = bench_alloc(n * n * size),
                                 .tau = bench_alloc(n * size),
                                 .lda = n,
                                 .pivots = bench_alloc(n * sizeof(int))};
    for (size_t i = 0; i < BENCH_LENGTH(routines); i++) {
        x->routine = routines[i];
        if (multiply_listed(bench->options[ROUTINES], factors_name(x->routine)))
            measure(bench);
    }
    free(x->a);
    free(x->tau);
    free(x->pivots);
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"types",  "routines", "peers", "against",
                                               "budget", "repeats",  "csv"};
    static const clutil_type types[] = {CLUTIL_FLOAT, CLUTIL_DOUBLE, CLUTIL_COMPLEX_FLOAT,
                                        CLUTIL_COMPLEX_DOUBLE};
    struct bench bench = {.options = {"d", "getrf,potrf,geqrf", "", [REPEATS] = "3"}};
    char **const options = bench.options;
    const int first =
        (int)(multiply_read_options(argc, argv, names, options, OPTIONS, usage) - argv);
    multiply_check_list(options[TYPES], "s,d,c,z");
    multiply_check_list(options[ROUTINES], "getrf,potrf,geqrf");
    multiply_check_list(options[PEERS], "cusolver,openblas");
    bench.repeats = bench_argument(OPTIONS, options, REPEATS, 0);
    if (options[CSV])
        bench.csv = multiply_open_csv(options[CSV], "type,n,routine,who,seconds,teraflops");
    bench.own = bench_need(clutil_open(NULL));
    if (options[AGAINST])
        bench.other = bench_need(clutil_open(options[AGAINST]));
    if (options[BUDGET])
        bench.tight = bench_need(clutil_open_with(
            &(clutil_open_options){sizeof(clutil_open_options), .memory = options[BUDGET]}));

    bench_print_devices(bench.own);
    bench_heading("from malloc memory", "clutil", "peer");
    for (size_t i = 0; i < BENCH_LENGTH(types); i++)
        for (int j = first; j < argc; j++)
            if (multiply_listed(options[TYPES], (char[]){routine_prefix(types[i]), '\0'}))
                measure_size(&bench, types[i], bench_argument(argc, argv, j, 0));
    if (bench.csv && fclose(bench.csv) != 0)
        bench_die("cannot write %s", options[CSV]);
    clutil_context *const contexts[] = {bench.own, bench.other, bench.tight};
    for (size_t i = 0; i < BENCH_LENGTH(contexts); i++)
        if (contexts[i])
            bench_check(clutil_close(contexts[i]));
    return EXIT_SUCCESS;
}
