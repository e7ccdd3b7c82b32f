/* The planner and the scheduler on a simulated machine of 1 to 8 devices, against the floor that
 * its rates set. It touches no device. */
#include "gemm/rates.h"
#include "multiply/floor.h"
#include "multiply/multiply.h"
#include "multiply/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: gemm-model [OPTION]... SHAPE...     a shape is N or MxNxK, in floats\n"
    "  --devices 1,2,...,8     (all)\n"
    "  --memory pinned|malloc  (pinned)\n"
    "  --kernel split|clblast  packs tiles to 1.5 times their size, or copies for each product "
    "(split)\n"
    "  --budget SIZE           (64G)\n"
    "  --show table|plans      plans gives a line for each case (table)\n"
    "  --cores N               of the host, for the copy threads (16 for each device)\n"
    "The rates are by default an H200's, for that memory and kernel:\n"
    "  --compute TFLOP/S       of one device, without packing\n"
    "  --link GB/S             of one device, one way\n"
    "  --duplex GB/S           of one device, both ways in all\n"
    "  --host GB/S             of all transfers together\n"
    "  --measured SHARE        the link's rate as the planner hears it, over the true one (1);\n"
    "                          none: it has only its first guess\n"
    "  --last SHARE            the last device's speed, as a share of the others' (1);\n"
    "                          the floor takes no notice\n";

enum option_index {
    DEVICES,
    MEMORY,
    KERNEL,
    BUDGET,
    SHOW,
    COMPUTE,
    LINK,
    DUPLEX,
    HOST,
    LAST,
    CORES,
    MEASURED,
    OPTIONS
};
enum { MOST_DEVICES = 8 };

/* What was measured, where the planner does not assume just that. */
#define CLBLAST_FLOPS 36e12 /* 34 with its copies */
#define STAGED_HOST 48e9    /* for each device */
#define STAGED_DUPLEX 42e9
#define STAGED_LATENCY 380e-6
#define PINNED_LATENCY 20e-6

static double read_positive(const char *text)
{
    char *rest = NULL;
    const double value = strtod(text, &rest);
    if (*rest || !(value > 0) || isinf(value))
        bench_die("\"%s\" is not a positive number", text);
    return value;
}

static struct clb_k_block_sizes measure_k_block(size_t m, size_t n, size_t k, const void *user)
{
    const struct clb_rates *const rates = user;
    const size_t a = m * k * sizeof(float), b = n * k * sizeof(float), c = m * n * sizeof(float);
    if (rates->packs)
        return (struct clb_k_block_sizes){.raw = {a, b}, .packed = {a * 3 / 2, b * 3 / 2}, .c = c};
    return (struct clb_k_block_sizes){.raw = {a, b}, .c = c, .scratch = a + b + c};
}

static void read_rate(double *rate, const char *text, double unit)
{
    if (text)
        *rate = unit * read_positive(text);
}

static bool is_pinned(char **options)
{
    return multiply_listed(options[MEMORY], "pinned");
}

static struct clb_rates first_guess(char **options, size_t devices)
{
    struct clb_rates rates = clb_gpu_rates(is_pinned(options), devices);
    rates.packs = multiply_listed(options[KERNEL], "split");
    rates.flops = rates.packs ? rates.flops : CLBLAST_FLOPS;
    return rates;
}

static void limit_to_cores(struct clb_rates *rates, char **options, size_t devices)
{
    if (!is_pinned(options) && options[CORES])
        clb_rates_limit_to_cores(rates, (size_t)read_positive(options[CORES]), devices);
}

static struct clb_rates true_rates(char **options, size_t devices)
{
    struct clb_rates rates = first_guess(options, devices);
    if (!is_pinned(options)) {
        rates.host = fmin(rates.host, STAGED_HOST * (double)devices);
        rates.duplex = STAGED_DUPLEX;
    }
    limit_to_cores(&rates, options, devices);
    read_rate(&rates.flops, options[COMPUTE], 1e12);
    read_rate(&rates.link, options[LINK], 1e9);
    read_rate(&rates.duplex, options[DUPLEX], 1e9);
    read_rate(&rates.host, options[HOST], 1e9);
    return rates;
}

static void model(char **options, const char *shape, size_t devices)
{
    const struct multiply multiply = multiply_parse(shape);
    struct clb_plan_request request = {
        .m = multiply.m,
        .n = multiply.n,
        .k = multiply.k,
        .element_size = sizeof(float),
        .devices = devices,
        .budget = bench_argument(OPTIONS, options, BUDGET, 0),
        .max_allocation = SIZE_MAX,
        .granule = 128,
        .most_slots = CLB_USUAL_SLOTS,
        .any_tiling = multiply_listed(options[KERNEL], "split"),
        .rates = first_guess(options, devices),
        .measure = measure_k_block,
        .user = &request.rates,
    };
    struct clb_plan plan;
    if (!clb_plan_make(&plan, &request))
        bench_die("no plan for %s fits the budget", shape);

    const struct clb_rates rates = true_rates(options, devices);
    limit_to_cores(&request.rates, options, devices);
    if (strcmp(options[MEASURED], "none") != 0)
        clb_rates_correct(&request.rates, rates.flops,
                          rates.link * read_positive(options[MEASURED]));
    clb_plan_refine(&plan, &request);

    double speeds[MOST_DEVICES];
    for (size_t i = 0; i < MOST_DEVICES; i++)
        speeds[i] = i > 0 && i + 1 == devices ? read_positive(options[LAST]) : 1;
    request.rates = rates;
    const struct simulated_machine machine = {
        request.rates, is_pinned(options) ? PINNED_LATENCY : STAGED_LATENCY, speeds};
    const struct simulation_result result = simulate(&plan, sizeof(float), &machine);
    const double ms = 1e3 * result.seconds, ratio = result.seconds / floor_seconds(&request);
    if (multiply_listed(options[SHOW], "table")) {
        printf(" %6.*f (%.2f) |", ms < 10 ? 2 : ms < 100 ? 1 : 0, ms, ratio);
        return;
    }
    printf("%-16s %7zu %9.2f %6.2f %7.2f %8.1f %7.2f", shape, devices, ms, ratio,
           result.seconds / floor_seconds_in_strips(&request),
           multiply_teraflops(&multiply, result.seconds), 1e-9 * result.bytes);
    printf("   %zu x %zu x %zu by %zu; prologue %zu, band %zu, queues %zu, devices %zu in %zu\n",
           plan.tiles[0], plan.tiles[1], plan.slices, plan.kc, clb_plan_prologue_jobs(&plan),
           plan.band, plan.queues, plan.devices, plan.strips);
}

static void print_table(char **options, char *const *shapes, const size_t *counts)
{
    printf("Simulated, from %s memory: ms (and as a multiple of the floor), by number of devices\n",
           options[MEMORY]);
    printf("\n| %-15s |", "shape");
    for (const size_t *count = counts; *count; count++)
        printf(" %13zu |", *count);
    printf("\n| --------------- |");
    for (const size_t *count = counts; *count; count++)
        printf(" ------------: |");
    for (; *shapes; shapes++) {
        printf("\n| %-15s |", *shapes);
        for (const size_t *count = counts; *count; count++)
            model(options, *shapes, *count);
    }
    putchar('\n');
}

static void print_plans(char **options, char *const *shapes, const size_t *counts)
{
    printf("%-16s %7s %9s %6s %7s %8s %7s   %s\n", "simulated", "devices", "ms", "/floor",
           "/strips", "TFLOP/s", "GB", "jobs");
    for (; *shapes; shapes++)
        for (const size_t *count = counts; *count; count++)
            model(options, *shapes, *count);
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"devices", "memory",  "kernel", "budget",
                                               "show",    "compute", "link",   "duplex",
                                               "host",    "last",    "cores",  "measured"};
    char *options[OPTIONS] = {"1,2,3,4,5,6,7,8", "pinned",     "split",         "64G",
                              "table",           [LAST] = "1", [MEASURED] = "1"};
    char *const *const shapes = multiply_read_options(argc, argv, names, options, OPTIONS, usage);
    multiply_room_for(shapes, (size_t)(argv + argc - shapes));
    multiply_check_list(options[DEVICES], "1,2,3,4,5,6,7,8");
    multiply_check_list(options[MEMORY], "pinned,malloc");
    multiply_check_list(options[KERNEL], "split,clblast");
    multiply_check_list(options[SHOW], "table,plans");

    size_t counts[MOST_DEVICES + 1] = {0}, *end = counts; /* a 0 ends them */
    for (size_t count = 1; count <= MOST_DEVICES; count++)
        if (multiply_listed(options[DEVICES], (char[]){(char)('0' + count), '\0'}))
            *end++ = count;
    if (multiply_listed(options[SHOW], "table"))
        print_table(options, shapes, counts);
    else
        print_plans(options, shapes, counts);
    return EXIT_SUCCESS;
}
