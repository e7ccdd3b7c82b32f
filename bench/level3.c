/* The level 3 routines from malloc memory, beside clutil's gemm and cuBLASXt. */
#include "multiply/libraries.h"
#include "multiply/routines.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUTINES "symm,hemm,syrk,herk,syr2k,her2k,trmm,trsm"
#define VARIANTS "LLN,LLT,LLC,LUN,LUT,LUC,RLN,RLT,RLC,RUN,RUT,RUC"

static const char usage[] =
    "usage: level3 [OPTION]... SHAPE...   a shape is N, or MxN: of B, or of an update's op(A)\n"
    "  --types s,d,c,z   (s)\n"
    "  --routines LIST   (" ROUTINES ")\n"
    "  --variants LIST   each a side (L, R), a triangle (L, U) and a transpose (N, T, C) (LLN)\n"
    "  --peers xt        cuBLASXt\n"
    "  --block N         cuBLASXt's block size (half the longer edge, from 256 to 8192)\n"
    "  --repeats N       the most warm runs to take the median of (5)\n";

enum option_index { TYPES, ROUTINE_LIST, VARIANT_LIST, PEERS, BLOCK, REPEATS, OPTIONS };
enum { MOST_PROBLEMS = 8 * 12, XT_SMALLEST = 256, XT_LIKELIEST = 8192 };

#define WARM_SECONDS 0.5    /* after which no further warm run starts */
#define XT_LONG_SECONDS 2.0 /* in a call this long, the cost of being the first is lost */

struct bench {
    char *options[OPTIONS];
    size_t repeats, block;
    clutil_context *context;
    bool failed; /* a wrong result spoils its own row, and the exit status */
};

struct entry {
    clutil_level3_problem problem;
    const char *variant; /* three letters */
};

/* The seconds of one call, or NaN if it went wrong. */
static double time_call(struct bench *bench, const clutil_level3_problem *problem, bool peer)
{
    routine_reset(problem);
    const double start = bench_now();
    bool done = true;
    if (peer)
        done = cublas_xt_level3(problem, bench->block);
    else
        bench_check(clutil_level3(bench->context, problem, NULL));
    const double seconds = bench_now() - start;
    if (done && routine_verify(problem, peer ? "cuBLASXt" : "clutil"))
        return seconds;
    bench->failed = true;
    return NAN;
}

static bench_timing time_clutil(struct bench *bench, const clutil_level3_problem *problem)
{
    const double first = time_call(bench, problem, false);
    double *const seconds = bench_alloc(bench->repeats * sizeof *seconds), spent = 0;
    size_t count = 0;
    while (count < bench->repeats && spent < WARM_SECONDS)
        spent += seconds[count++] = time_call(bench, problem, false);
    const double warm = isnan(first + spent) ? NAN : bench_median(seconds, count);
    free(seconds);
    return (bench_timing){first, warm};
}

static double time_xt(struct bench *bench, const clutil_level3_problem *problem)
{
    const double first = time_call(bench, problem, true);
    return first < XT_LONG_SECONDS ? fmin(first, time_call(bench, problem, true)) : first;
}

/* Prints a row, and returns its rate. */
static double measure(struct bench *bench, const struct entry *entry, double gemm_rate)
{
    const clutil_level3_problem *const x = &entry->problem;
    const bench_timing timing = time_clutil(bench, x);
    const double rate = routine_teraflops(x, timing.warm);
    bench_row(rate, gemm_rate, "TFLOP/s", "%c%-5s %.3s: %.3f ms, at first %.1f",
              routine_prefix(x->type), routine_name(x->routine), entry->variant, 1e3 * timing.warm,
              1e3 * timing.first);
    if (x->routine != CLUTIL_LEVEL3_GEMM && *bench->options[PEERS] && have_cuda())
        bench_row(rate, routine_teraflops(x, time_xt(bench, x)), "TFLOP/s",
                  "  against cuBLASXt, in blocks of %zu", bench->block);
    return rate;
}

static size_t list_entries(const struct bench *bench, clutil_type type, struct multiply shape,
                           struct entry *entries)
{
    size_t count = 0;
    for (clutil_level3_routine routine = CLUTIL_LEVEL3_SYMM; routine <= CLUTIL_LEVEL3_TRSM;
         routine++) {
        if (!multiply_listed(bench->options[ROUTINE_LIST], routine_name(routine)) ||
            (routine_is_hermitian(routine) && !shape.complexes))
            continue;
        for (size_t i = 0; i < sizeof VARIANTS; i += sizeof "LLN") {
            const char *const variant = &VARIANTS[i];
            if (multiply_listed(bench->options[VARIANT_LIST],
                                (char[]){variant[0], variant[1], variant[2], '\0'}))
                entries[count++] = (struct entry){
                    routine_problem(routine, type, variant, shape.m, shape.n), variant};
        }
    }
    return count;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* For the routines and their gemms. */
static struct multiply_room room_for(const struct entry *entries, size_t count)
{
    struct multiply_room room = {1, 1, 1};
    for (size_t i = 0; i < count; i++) {
        const clutil_level3_problem *const x = &entries[i].problem;
        room.a = larger(room.a, x->k * (routine_is_update(x->routine) ? x->m : larger(x->m, x->k)));
        room.b = larger(room.b, x->n * (routine_is_update(x->routine) ? x->k : larger(x->m, x->k)));
        room.c = larger(room.c, x->m * x->n);
    }
    return room;
}

static void measure_shape(struct bench *bench, clutil_type type, struct multiply shape)
{
    struct entry entries[MOST_PROBLEMS], gemm = {.variant = "   "};
    const size_t count = list_entries(bench, type, shape, entries), size = clutil_type_size(type);
    const struct multiply_room room = room_for(entries, count);
    shape.a = bench_alloc(room.a * size);
    shape.b = bench_alloc(room.b * size);
    shape.c = bench_alloc(room.c * size);
    multiply_randomize(&shape, room);

    double gemm_rate = 0;
    size_t diagonal_order = 0;
    for (size_t i = 0; i < count; i++) {
        clutil_level3_problem *const x = &entries[i].problem;
        x->a = shape.a;
        x->b = shape.b;
        x->c = shape.c;
        if (x->n != gemm.problem.n || x->k != gemm.problem.k) {
            char title[96];
            snprintf(title, sizeof title, "%zu x %zu x %zu", x->m, x->n, x->k);
            bench_heading(title, "clutil", "gemm or peer");
            gemm.problem = routine_as_gemm(*x);
            gemm_rate = measure(bench, &gemm, 0);
        }
        if (x->routine == CLUTIL_LEVEL3_HEMM || x->routine == CLUTIL_LEVEL3_TRSM) {
            if (diagonal_order != 0 &&
                diagonal_order != x->k) /* that one is now off the diagonal */
                multiply_randomize(&shape, room);
            routine_set_diagonal(x, shape.a);
            diagonal_order = x->k;
        }
        measure(bench, &entries[i], gemm_rate);
    }
    free(shape.a);
    free(shape.b);
    free(shape.c);
}

static struct multiply parse_shape(const char *text)
{
    const char *const cross = strchr(text, 'x');
    if (cross != strrchr(text, 'x'))
        bench_die("\"%s\" is not a size such as 4096 or a shape such as 16Kx256", text);
    char whole[96];
    snprintf(whole, sizeof whole, "%s%s", text, cross ? "x1" : "");
    const struct multiply shape = multiply_parse(whole);
    if (larger(shape.m, shape.n) > (size_t)1 << 28)
        bench_die("%s is too large", text);
    return shape;
}

/* Where bench/gemm starts its search. */
static size_t likeliest_block(struct multiply shape)
{
    size_t block = XT_SMALLEST;
    while (block < XT_LIKELIEST && 2 * block < larger(shape.m, shape.n))
        block *= 2;
    return block;
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"types", "routines", "variants",
                                               "peers", "block",    "repeats"};
    static const clutil_type types[] = {CLUTIL_FLOAT, CLUTIL_DOUBLE, CLUTIL_COMPLEX_FLOAT,
                                        CLUTIL_COMPLEX_DOUBLE};
    struct bench bench = {.options = {[TYPES] = "s",
                                      [ROUTINE_LIST] = ROUTINES,
                                      [VARIANT_LIST] = "LLN",
                                      [PEERS] = "",
                                      [REPEATS] = "5"}};
    char *const *shapes = multiply_read_options(argc, argv, names, bench.options, OPTIONS, usage);
    multiply_check_list(bench.options[TYPES], "s,d,c,z");
    multiply_check_list(bench.options[ROUTINE_LIST], ROUTINES);
    multiply_check_list(bench.options[VARIANT_LIST], VARIANTS);
    multiply_check_list(bench.options[PEERS], "xt");
    bench.repeats = bench_argument(OPTIONS, bench.options, REPEATS, 0);

    bench.context = bench_need(clutil_open(NULL));
    bench_print_devices(bench.context);
    for (; *shapes; shapes++) {
        struct multiply shape = parse_shape(*shapes);
        bench.block = bench.options[BLOCK] ? bench_argument(OPTIONS, bench.options, BLOCK, 0)
                                           : likeliest_block(shape);
        for (size_t i = 0; i < BENCH_LENGTH(types); i++) {
            shape.doubles = i % 2 == 1;
            shape.complexes = i >= 2;
            if (multiply_listed(bench.options[TYPES], (char[]){routine_prefix(types[i]), '\0'}))
                measure_shape(&bench, types[i], shape);
        }
    }
    bench_check(clutil_close(bench.context));
    return bench.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
