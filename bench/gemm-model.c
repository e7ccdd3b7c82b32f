/* The planner and the dealer on a simulated machine of 1 to 8 devices, against the floor that its
 * rates set. It touches no device. */
#include "estimate.h"
#include "multiply/multiply.h"
#include "multiply/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: gemm-model [OPTION]... SHAPE...     a shape is N or MxNxK, in floats\n"
    "  --devices 1,2,...,8     (1,2,4,8)\n"
    "  --compute TFLOP/S       of one device (105)\n"
    "  --link GB/S             of one device, each way (50)\n"
    "  --host GB/S             of all transfers together (200)\n"
    "  --lanes N               blocks of 128 x 128 that a device works on at once (132)\n"
    "  --kernel split|clblast  packs tiles to 1.5 times their size, or copies at each step "
    "(split)\n"
    "  --budget SIZE           (64G)\n"
    "  --last SHARE            the last device's speed, as a share of the others' (1)\n";

enum option_index { DEVICES, COMPUTE, LINK, HOST, LANES, KERNEL, BUDGET, LAST, OPTIONS };
enum { MOST_DEVICES = 8 };

static double read_positive(const char *text)
{
    char *rest = NULL;
    const double value = strtod(text, &rest);
    if (*rest || !(value > 0) || isinf(value))
        bench_die("\"%s\" is not a positive number", text);
    return value;
}

static struct clb_step_sizes measure_step(size_t m, size_t n, size_t k, const void *user)
{
    const struct clb_rates *const rates = user;
    const size_t a = m * k * sizeof(float), b = n * k * sizeof(float), c = m * n * sizeof(float);
    if (rates->packs)
        return (struct clb_step_sizes){.raw = {a, b}, .packed = {a * 3 / 2, b * 3 / 2}, .c = c};
    return (struct clb_step_sizes){.raw = {a, b}, .c = c, .scratch = a + b + c};
}

/* With devices on a grid, each must get its share of A and B and return its share of C. The floor
 * is the busiest resource under the best grid, as if nothing ever waited for anything else. */
static double floor_seconds(const struct clb_plan_request *request, const double *speeds)
{
    const double m = (double)request->m, n = (double)request->n, k = (double)request->k;
    const struct clb_rates *const rates = &request->rates;
    double best = INFINITY;
    for (size_t rows = 1; rows <= request->devices; rows++)
        for (size_t columns = 1; rows * columns <= request->devices; columns++)
            for (size_t parts = 1; rows * columns * parts <= request->devices; parts++) {
                const size_t used = rows * columns * parts;
                const double speed = (double)(used - 1) + speeds[used - 1];
                const double up = sizeof(float) * k * (m * (double)columns + n * (double)rows);
                const double down = sizeof(float) * m * n * (double)parts;
                const double link = fmax(up, down) / (rates->link * (double)used);
                const double compute = 2 * m * n * k / (rates->flops * speed);
                const double merges = CLB_MERGE_TRAFFIC * down * (1 - 1 / (double)parts);
                best = fmin(best, fmax(fmax(compute, link), (up + down + merges) / rates->host));
            }
    return best;
}

static void model(const char *shape, struct clb_plan_request request, double last_speed)
{
    const struct multiply multiply = multiply_parse(shape);
    request.m = multiply.m;
    request.n = multiply.n;
    request.k = multiply.k;
    double speeds[MOST_DEVICES];
    for (size_t i = 0; i < MOST_DEVICES; i++)
        speeds[i] = i > 0 && i + 1 == request.devices ? last_speed : 1;

    struct clb_plan plan;
    if (!clb_plan_make(&plan, &request))
        bench_die("no plan for %s fits the budget", shape);
    const double floor = floor_seconds(&request, speeds);
    const struct simulation_result result = simulate(&plan, &request, speeds);
    printf("%-18s %7zu %9.2f %9.2f %6.2f %8.1f %7.2f", shape, request.devices, 1e3 * result.seconds,
           1e3 * floor, result.seconds / floor, multiply_teraflops(&multiply, result.seconds),
           1e-9 * result.bytes);
    printf("   %zu of %zu x %zu x %zu by %zu; band %zu, queues %zu, devices %zu\n", plan.jobs,
           plan.tile[0], plan.tile[1], plan.part_depth, plan.step_depth, plan.band, plan.queues,
           plan.devices);
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"devices", "compute", "link",   "host",
                                               "lanes",   "kernel",  "budget", "last"};
    char *options[OPTIONS] = {"1,2,4,8", "105", "50", "200", "132", "split", "64G", "1"};
    char *const *const shapes = multiply_read_options(argc, argv, names, options, OPTIONS, usage);
    multiply_room_for(shapes, (size_t)(argv + argc - shapes));
    multiply_check_list(options[DEVICES], "1,2,3,4,5,6,7,8");
    multiply_check_list(options[KERNEL], "split,clblast");
    struct clb_plan_request request = {
        .element_size = sizeof(float),
        .budget = bench_argument(OPTIONS, options, BUDGET, 0),
        .max_allocation = SIZE_MAX,
        .granule = 128,
        .most_slots = CLB_MOST_SLOTS,
        .rates = {.flops = 1e12 * read_positive(options[COMPUTE]),
                  .link = 1e9 * read_positive(options[LINK]),
                  .host = 1e9 * read_positive(options[HOST]),
                  .command = 8e-6,
                  .block = 128,
                  .lanes = bench_argument(OPTIONS, options, LANES, 0),
                  .packs = multiply_listed(options[KERNEL], "split")},
        .measure = measure_step,
        .user = &request.rates,
    };

    printf("%-18s %7s %9s %9s %6s %8s %7s   %s\n", "simulated", "devices", "ms", "floor", "ratio",
           "TFLOP/s", "GB", "jobs");
    for (char *const *shape = shapes; *shape; shape++)
        for (request.devices = 1; request.devices <= MOST_DEVICES; request.devices++)
            if (multiply_listed(options[DEVICES], (char[]){(char)('0' + request.devices), '\0'}))
                model(*shape, request, read_positive(options[LAST]));
    return EXIT_SUCCESS;
}
