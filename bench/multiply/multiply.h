/* What the gemm benchmarks share: shapes, inputs, timing and the check of a result. */
#ifndef BENCH_MULTIPLY_H
#define BENCH_MULTIPLY_H

#include "../support/bench.h"

#include <clutil-blas.h>
#include <stdio.h>

/* C = op(A) op(B), column-major and dense. */
struct multiply {
    size_t m, n, k;
    bool doubles, complexes, trans_a, trans_b;
    void *a, *b, *c;
};

/* "4096", or "MxNxK" such as "1Mx256x256". */
struct multiply multiply_parse(const char *shape);
/* Whether a comma list has this item. */
bool multiply_listed(const char *list, const char *item);
/* Exits if the list has an item that `known` lacks. */
void multiply_check_list(const char *list, const char *known);
/* Stores the value of each `--name value`, and returns the shapes that follow. Without any, it
 * prints the usage and exits. */
char *const *multiply_read_options(int argc, char **argv, const char *const *names, char **values,
                                   size_t count, const char *usage);
/* Rows reach the file as they are written, so that a run cut short leaves its figures. */
FILE *multiply_open_csv(const char *path, const char *header);

size_t multiply_element_size(const struct multiply *multiply);
size_t multiply_lda(const struct multiply *multiply);
size_t multiply_ldb(const struct multiply *multiply);
double multiply_teraflops(const struct multiply *multiply, double seconds);

/* Elements enough for each matrix of any of the shapes. */
struct multiply_room {
    size_t a, b, c;
};
struct multiply_room multiply_room_for(char *const *shapes, size_t count);
void multiply_randomize(const struct multiply *multiply, struct multiply_room room);

enum { MULTIPLY_SAMPLES = 48 };

/* Some elements of the result, summed on the host in higher precision. Of a complex result, the odd
 * samples are imaginary parts. */
struct multiply_samples {
    size_t index[MULTIPLY_SAMPLES]; /* in C */
    double value[MULTIPLY_SAMPLES], magnitude[MULTIPLY_SAMPLES];
};

struct multiply_samples multiply_sample(const struct multiply *multiply);
/* Writes NaN there, so that an earlier result cannot pass for a new one. */
void multiply_spoil(const struct multiply *multiply, const struct multiply_samples *samples);
/* Exits if C is wrong. `rounded` allows for inputs cut to TF32. */
void multiply_verify(const struct multiply *multiply, const struct multiply_samples *samples,
                     bool rounded, const char *who);

/* As bench_time, with as many repeats up to `most` as fit in about half a second, and at least
 * `least`. Without any, the first call's time is the warm one too. */
bench_timing multiply_time(bench_job job, void *user, size_t least, size_t most);

#endif
