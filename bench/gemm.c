/* clutil_sgemm and clutil_dgemm from host memory to host memory, beside their peers. */
#include "multiply/peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char usage[] =
    "usage: gemm [OPTION]... SHAPE...     a shape is N or MxNxK, such as 4096 or 1Mx256x256\n"
    "  --types s,d             (s)\n"
    "  --memory malloc,pinned  (malloc)\n"
    "  --peers LIST            of resident (CLBlast on the device), copy (copy, CLBlast, copy),\n"
    "                          xt (cuBLASXt) and openblas\n"
    "  --devices SELECTION     ($CLUTIL_DEVICES)\n"
    "  --against SELECTION     clutil on other devices, as a peer\n"
    "  --budget SIZE           clutil within another budget too, such as 1G\n"
    "  --repeats N             the most warm runs to take the median of (9)\n"
    "  --csv FILE              every figure, for a plot\n";

enum option_index { TYPES, MEMORY, PEERS, DEVICES, AGAINST, BUDGET, REPEATS, CSV, OPTIONS };

static const struct peer {
    const char *name, *title;
    double (*time)(const struct peer_task *task);
} peers[] = {
    {"resident", "resident CLBlast", time_resident_clblast},
    {"copy", "copy-CLBlast-copy", time_copy_clblast_copy},
    {"xt", "cuBLASXt", time_cublas_xt},
    {"openblas", "OpenBLAS", time_openblas},
};

struct bench {
    char *options[OPTIONS];
    size_t repeats;
    clutil_context *own, *against, *budgeted;
    FILE *csv;
    /* The peak is clutil's own for as long as nothing else has run. */
    double resident_before, extra_mib;
    bool alone;
};

/* One shape, type and kind of memory. */
struct point {
    const char *shape, *memory;
    struct peer_task task;
    struct multiply_samples samples;
    double own, budgeted; /* TFLOP/s */
};

struct run {
    clutil_context *context;
    const struct multiply *multiply;
};

static void run_clutil(void *user)
{
    const struct run *const run = user;
    const struct multiply *const x = run->multiply;
#define GEMM(function)                                                                             \
    function(run->context, CLUTIL_COL_MAJOR, CLUTIL_NO_TRANS, CLUTIL_NO_TRANS, x->m, x->n, x->k,   \
             1, x->a, x->m, x->b, x->k, 0, x->c, x->m)
    bench_check(x->doubles ? GEMM(clutil_dgemm) : GEMM(clutil_sgemm));
#undef GEMM
}

static double resident_mib(void)
{
    char line[128] = "";
    FILE *const file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file) || !strchr(line, ' '))
        bench_die("cannot read /proc/self/statm");
    fclose(file);
    return strtod(strchr(line, ' '), NULL) * (double)sysconf(_SC_PAGESIZE) / BENCH_MIB;
}

static double peak_mib(void)
{
    struct rusage use;
    getrusage(RUSAGE_SELF, &use);
    return (double)use.ru_maxrss / 1024;
}

/* Checks C, and returns the rate. */
static double record(const struct bench *bench, const struct point *point, const char *who,
                     double seconds)
{
    const struct multiply *const x = &point->task.multiply;
    const char *const mode = getenv("CLUTIL_GEMM");
    multiply_verify(x, &point->samples, mode && strcmp(mode, "tf32") == 0, who);
    multiply_spoil(x, &point->samples);
    multiply_spoil(&point->task.pageable, &point->samples);
    if (bench->csv)
        fprintf(bench->csv, "%c,%zu,%zu,%zu,%s,\"%s\",%.6g,%.6g\n", x->doubles ? 'd' : 's', x->m,
                x->n, x->k, point->memory, who, seconds, multiply_teraflops(x, seconds));
    return multiply_teraflops(x, seconds);
}

static bench_timing time_clutil(const struct bench *bench, const struct point *point,
                                clutil_context *context)
{
    return multiply_time(run_clutil, &(struct run){context, &point->task.multiply}, 1,
                         bench->repeats);
}

static void compare(const struct bench *bench, const struct point *point, const char *who,
                    double seconds)
{
    const double rate = record(bench, point, who, seconds);
    bench_row(point->own, rate, "TFLOP/s", "  against %s", who);
    if (bench->budgeted)
        bench_row(point->budgeted, rate, "TFLOP/s", "  within %s, against %s",
                  bench->options[BUDGET], who);
}

static void measure(struct bench *bench, struct point *point)
{
    multiply_spoil(&point->task.multiply, &point->samples);
    const bench_timing timing = time_clutil(bench, point, bench->own);
    point->own = record(bench, point, "clutil", timing.warm);
    bench_row(point->own, 0, "TFLOP/s", "%s %s: %.3f ms, at first %.1f", point->shape,
              point->memory, 1e3 * timing.warm, 1e3 * timing.first);
    if (bench->alone)
        bench->extra_mib = peak_mib() - bench->resident_before;
    bench->alone &= !bench->against && !bench->budgeted && !*bench->options[PEERS];

    if (bench->budgeted) {
        point->budgeted = record(bench, point, "clutil within the budget",
                                 time_clutil(bench, point, bench->budgeted).warm);
        bench_row(point->budgeted, point->own, "TFLOP/s", "  within %s, against that",
                  bench->options[BUDGET]);
    }
    if (bench->against) {
        const bench_timing other = time_clutil(bench, point, bench->against);
        compare(bench, point, bench->options[AGAINST], other.warm);
        bench_row(1e3 * timing.first, 1e3 * other.first, "ms",
                  "  the first call, against the same");
    }
    for (size_t i = 0; i < BENCH_LENGTH(peers); i++) {
        const bool wanted = multiply_listed(bench->options[PEERS], peers[i].name);
        const double seconds = wanted ? peers[i].time(&point->task) : 0;
        if (seconds > 0)
            compare(bench, point, peers[i].title, seconds);
    }
}

static struct multiply placed(struct multiply shape, const struct multiply *matrices)
{
    shape.doubles = matrices->doubles;
    shape.a = matrices->a;
    shape.b = matrices->b;
    shape.c = matrices->c;
    return shape;
}

/* The peers use the device that clutil gives the most work. This compiles, too. */
static clutil_device *busiest_device(clutil_context *context, bool doubles, const char **kernel)
{
    const size_t count = clutil_device_count(context);
    const double one[] = {1}, zero[] = {0};
    double c[] = {0};
    clutil_gemm_stats *const stats = bench_alloc(count * sizeof *stats);
    const clutil_gemm_problem problem = {
        .size = sizeof problem,
        .type = doubles ? CLUTIL_DOUBLE : CLUTIL_FLOAT,
        .layout = CLUTIL_COL_MAJOR,
        .trans_a = CLUTIL_NO_TRANS,
        .trans_b = CLUTIL_NO_TRANS,
        .m = 1,
        .n = 1,
        .k = 1,
        .alpha = doubles ? (const void *)one : &(float){1},
        .beta = zero,
        .a = one,
        .b = one,
        .c = c,
        .lda = 1,
        .ldb = 1,
        .ldc = 1,
    };
    const clutil_gemm_options options = {
        .size = sizeof options, .stats = stats, .stats_count = count};
    bench_check(clutil_gemm(context, &problem, &options));
    size_t index = 0;
    while (stats[index].tiles == 0)
        index++;
    free(stats);
    clutil_device *const device = clutil_device_at(context, index);
    *kernel = clutil_gemm_prepare(device, problem.type);
    bench_check(*kernel ? CLUTIL_OK : clutil_last_status());
    return device;
}

static void measure_type(struct bench *bench, bool doubles, char *const *shapes, size_t count)
{
    const char *kernel = NULL;
    if (bench->against)
        busiest_device(bench->against, doubles, &kernel);
    const double start = bench_now();
    clutil_device *const device = busiest_device(bench->own, doubles, &kernel);
    char title[96];
    snprintf(title, sizeof title, "%cgemm, %s, ready in %.2f s", doubles ? 'd' : 's', kernel,
             bench_now() - start);
    bench_heading(title, "clutil", "peer");

    const struct multiply_room room = multiply_room_for(shapes, count);
    struct multiply plain = {.doubles = doubles}, pinned = plain;
    const size_t size = multiply_element_size(&plain);
    plain.a = bench_alloc(room.a * size);
    plain.b = bench_alloc(room.b * size);
    plain.c = bench_alloc(room.c * size);
    multiply_randomize(&plain, room);
    if (multiply_listed(bench->options[MEMORY], "pinned")) {
        pinned.a = bench_need(clutil_host_alloc(bench->own, room.a * size));
        pinned.b = bench_need(clutil_host_alloc(bench->own, room.b * size));
        pinned.c =
            memset(bench_need(clutil_host_alloc(bench->own, room.c * size)), 0, room.c * size);
        multiply_randomize(&pinned, room);
    }
    bench->resident_before = resident_mib();

    for (size_t i = 0; i < count; i++) {
        const struct multiply shape = placed(multiply_parse(shapes[i]), &plain);
        struct point point = {.shape = shapes[i],
                              .memory = "malloc",
                              .task = {shape, shape, device, bench->repeats},
                              .samples = multiply_sample(&shape)};
        if (multiply_listed(bench->options[MEMORY], "malloc"))
            measure(bench, &point);
        point.memory = "pinned";
        point.task.multiply = placed(shape, &pinned);
        if (pinned.a)
            measure(bench, &point);
    }
    bench->alone = false;
    void *const matrices[] = {plain.a, plain.b, plain.c, pinned.a, pinned.b, pinned.c};
    for (size_t i = 0; i < 3; i++) {
        free(matrices[i]);
        if (pinned.a)
            clutil_host_free(bench->own, matrices[3 + i]);
    }
}

static clutil_context *open_context(const char *devices, const char *memory)
{
    const clutil_open_options options = {
        .size = sizeof options, .devices = devices, .memory = memory};
    return bench_need(clutil_open_with(&options));
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"types",   "memory", "peers",   "devices",
                                               "against", "budget", "repeats", "csv"};
    struct bench bench = {
        .options = {[TYPES] = "s", [MEMORY] = "malloc", [PEERS] = "", [REPEATS] = "9"},
        .alone = true};
    char *const *const shapes =
        multiply_read_options(argc, argv, names, bench.options, OPTIONS, usage);
    const size_t count = (size_t)(argv + argc - shapes);
    multiply_check_list(bench.options[TYPES], "s,d");
    multiply_check_list(bench.options[MEMORY], "malloc,pinned");
    multiply_check_list(bench.options[PEERS], "resident,copy,xt,openblas");
    bench.repeats = bench_argument(OPTIONS, bench.options, REPEATS, 0);
    if (bench.options[CSV])
        bench.csv =
            multiply_open_csv(bench.options[CSV], "type,m,n,k,memory,who,seconds,teraflops");

    bench.own = open_context(bench.options[DEVICES], NULL);
    if (bench.options[AGAINST])
        bench.against = open_context(bench.options[AGAINST], NULL);
    if (bench.options[BUDGET])
        bench.budgeted = open_context(bench.options[DEVICES], bench.options[BUDGET]);
    bench_print_devices(bench.own);
    if (multiply_listed(bench.options[TYPES], "s"))
        measure_type(&bench, false, shapes, count);
    if (multiply_listed(bench.options[TYPES], "d"))
        measure_type(&bench, true, shapes, count);
    bench_row(bench.extra_mib, 0, "MiB", "extra host memory, until a peer first ran");

    if (bench.csv && fclose(bench.csv) != 0)
        bench_die("cannot write %s", bench.options[CSV]);
    clutil_context *const contexts[] = {bench.against, bench.budgeted, bench.own};
    for (size_t i = 0; i < BENCH_LENGTH(contexts); i++)
        if (contexts[i])
            bench_check(clutil_close(contexts[i]));
    return EXIT_SUCCESS;
}
