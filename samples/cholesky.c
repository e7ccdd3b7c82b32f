/* Runs and checks the factorisation in tiled-cholesky.c: once with the usual memory budget, and
 * once with a small part of what the matrix takes.
 *
 *   cholesky [SIZE [TILE]] */
#include "tiled-cholesky.h"

#include <clutil-ext.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_SIZE = 1 << 15, FEW_TILES = 6, EXIT_SKIPPED = 77 };

static bool has_double(void)
{
    clutil_context *const cl = clutil_open(NULL);
    bool all = true;
    for (size_t i = 0; i < clutil_device_count(cl); i++)
        all &= clutil_device_describe(clutil_device_at(cl, i))->has_double;
    clutil_close(cl);
    return all;
}

static bool run(const char *budget, size_t n, size_t tile, double *a, double *l)
{
    cholesky_example(n, a);
    cholesky_example(n, l);
    clutil_context *const cl =
        clutil_open_with(&(clutil_open_options){sizeof(clutil_open_options), .memory = budget});
    bool right = cholesky_factor(cl, n, tile, l) == CLUTIL_OK;
    if (right) {
        const char *judge = NULL;
        right = cholesky_is_factor(n, a, l, &judge);
        printf("%zu KiB of matrix, %zu device(s) with %zu KiB: %s, going by %s\n",
               n * n * sizeof *a >> 10, clutil_device_count(cl),
               clutil_device_budget(clutil_device_at(cl, 0)) >> 10, right ? "right" : "WRONG",
               judge);
    } else {
        fprintf(stderr, "cholesky: %s\n", clutil_last_error());
    }
    clutil_close(cl);
    return right;
}

int main(int argc, char **argv)
{
    const size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 605;
    const size_t tile = argc > 2 ? strtoul(argv[2], NULL, 10) : (n + 9) / 10;
    if (argc > 3 || n > LARGEST_SIZE || tile == 0 || tile > n) {
        fprintf(stderr, "usage: cholesky [SIZE [TILE]], with 1 <= TILE <= SIZE <= %d\n",
                LARGEST_SIZE);
        return EXIT_FAILURE;
    }
    if (!has_double()) {
        puts("SKIPPED: a device has no double precision");
        return EXIT_SKIPPED;
    }
    double *const a = calloc(2 * n * n, sizeof *a);
    if (!a) {
        perror("cholesky");
        return EXIT_FAILURE;
    }
    char small[32];
    snprintf(small, sizeof small, "%zu",
             FEW_TILES * clutil_buffer_footprint(tile * tile * sizeof *a));
    const bool right = run(NULL, n, tile, a, a + n * n) && run(small, n, tile, a, a + n * n);
    free(a);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
