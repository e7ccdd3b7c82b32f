/* The sample's Cholesky factorisation on one selection of devices, against another.
 *
 *   cholesky [SIZE [TILE [DEVICES [BASELINE]]]]     by default, cpu/2 against cpu/2:0
 *
 * SIZE is by default what the baseline factors in about a second. */
#include "../samples/tiled-cholesky.h"
#include "support/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 7, TRIAL_TILES = 6 };

struct contestant {
    const char *devices;
    clutil_context *context;
    double *factor;
    double seconds[REPEATS];
};

static struct contestant enter(const char *devices)
{
    clutil_context *const context = bench_need(clutil_open(devices));
    printf("%s:\n", devices);
    bench_print_devices(context);
    return (struct contestant){devices, context, NULL, {0}};
}

static double time_once(struct contestant *contestant, size_t n, size_t tile)
{
    free(contestant->factor);
    contestant->factor = bench_alloc(n * n * sizeof(double));
    cholesky_example(n, contestant->factor);
    const double start = bench_now();
    bench_check(cholesky_factor(contestant->context, n, tile, contestant->factor));
    return bench_now() - start;
}

static size_t size_for_a_second(struct contestant *contestant, size_t tile)
{
    const double seconds = time_once(contestant, TRIAL_TILES * tile, tile);
    return tile * (size_t)ceil(TRIAL_TILES / cbrt(seconds));
}

static void check(const struct contestant *contestant, size_t n)
{
    double *const a = bench_alloc(n * n * sizeof *a);
    const char *judge = NULL;
    cholesky_example(n, a);
    if (!cholesky_is_factor(n, a, contestant->factor, &judge))
        bench_die("the factor from %s is wrong, going by %s", contestant->devices, judge);
    printf("the factor from %s is right, going by %s\n", contestant->devices, judge);
    free(a);
}

int main(int argc, char **argv)
{
    const size_t tile = bench_argument(argc, argv, 2, 256);
    struct contestant both[2];
    for (int i = 0; i < 2; i++) {
        both[i] = enter(argc > 3 + i ? argv[3 + i] : i == 0 ? "cpu/2" : "cpu/2:0");
        time_once(&both[i], TRIAL_TILES * tile, tile); /* drivers compile at the first launch */
    }
    const size_t n =
        argc > 1 ? bench_argument(argc, argv, 1, 0) : size_for_a_second(&both[1], tile);
    for (size_t repeat = 0; repeat < REPEATS; repeat++)
        for (size_t i = 0; i < 2; i++)
            both[i].seconds[repeat] = time_once(&both[i], n, tile);

    double rates[2];
    for (size_t i = 0; i < 2; i++) {
        check(&both[i], n);
        rates[i] = 1e-9 * pow((double)n, 3) / 3 / bench_median(both[i].seconds, REPEATS);
        bench_check(clutil_close(both[i].context));
        free(both[i].factor);
    }
    bench_heading("Cholesky factorisation", both[0].devices, both[1].devices);
    bench_row(rates[0], rates[1], "GFLOP/s", "n = %zu, in tiles of %zu", n, tile);
    return EXIT_SUCCESS;
}
