/* Times and checks the blocked multiply in textbook-multiply.c.
 *
 *   textbook [SIZE [BLOCK]] */
#include "textbook-multiply.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LARGEST_SIZE = 1 << 19 };

/* 0 if it is no size. */
static size_t read_size(const char *text)
{
    char *rest = NULL;
    const unsigned long size = strtoul(text, &rest, 10);
    return *rest == '\0' && size <= LARGEST_SIZE ? size : 0;
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Small whole numbers, so that every sum is exact. */
static void fill(float *values, size_t count, uint32_t seed)
{
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        values[i] = (float)(seed >> 29) - 4;
    }
}

static double dot(const float *row, const double *vector, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += row[i] * vector[i];
    return sum;
}

/* C x = A (B x) tests every element, at the cost of three passes over memory. */
static bool is_product(size_t n, const float *a, const float *b, const float *c)
{
    double *const x = calloc(2 * n, sizeof *x);
    if (!x)
        return false;
    double *const bx = x + n;
    for (size_t i = 0; i < n; i++)
        x[i] = (double)(1 + i % 251);
    for (size_t i = 0; i < n; i++)
        bx[i] = dot(b + i * n, x, n);
    size_t right = 0;
    for (size_t i = 0; i < n; i++)
        right += dot(c + i * n, x, n) == dot(a + i * n, bx, n);
    free(x);
    return right == n;
}

static bool run(clutil_context *cl, clutil_program *program, const char *name, size_t n,
                size_t block, float *matrices)
{
    static uint32_t seed;
    float *const a = matrices, *const b = a + n * n, *const c = b + n * n;
    fill(matrices, 3 * n * n, ++seed);

    const double start = now();
    if (textbook_multiply(cl, program, n, block, a, b, c) != CLUTIL_OK) {
        fprintf(stderr, "textbook: %s\n", clutil_last_error());
        return false;
    }
    const double seconds = now() - start, size = (double)n;
    const bool right = is_product(n, a, b, c);
    printf("%s call: %.3f s, %.2f GFLOP/s, %s\n", name, seconds,
           2e-9 * size * size * size / seconds, right ? "right" : "WRONG");
    return right;
}

int main(int argc, char **argv)
{
    const size_t n = argc > 1 ? read_size(argv[1]) : 301;
    const size_t block = argc > 2 ? read_size(argv[2]) : (n + 3) / 4;
    if (argc > 3 || n == 0 || block == 0) {
        fprintf(stderr, "usage: textbook [SIZE [BLOCK]], both from 1 to %d\n", LARGEST_SIZE);
        return EXIT_FAILURE;
    }
    float *const matrices = calloc(3 * n * n, sizeof *matrices);
    if (!matrices) {
        perror("textbook");
        return EXIT_FAILURE;
    }

    clutil_context *const cl = clutil_open(NULL);
    clutil_program *const program = textbook_compile(cl);
    const bool right = run(cl, program, "first", n, block, matrices) &&
                       run(cl, program, "warm", n, block, matrices);
    clutil_close(cl);
    free(matrices);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
