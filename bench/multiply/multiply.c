#include "multiply.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct multiply multiply_parse(const char *shape)
{
    char text[96], *rest = text, *parts[3] = {0};
    snprintf(text, sizeof text, "%s", shape);
    int count = 0;
    while (rest && count < 3)
        parts[count++] = strsep(&rest, "x");
    if (rest || count == 2)
        bench_die("\"%s\" is not a size such as 4096 or a shape such as 1Mx256x256", shape);
    const size_t m = bench_argument(count, parts, 0, 0);
    return (struct multiply){
        .m = m, .n = bench_argument(count, parts, 1, m), .k = bench_argument(count, parts, 2, m)};
}

bool multiply_listed(const char *list, const char *item)
{
    const size_t length = strlen(item);
    for (const char *at = strstr(list, item); at; at = strstr(at + 1, item))
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

void multiply_check_list(const char *list, const char *known)
{
    char text[96], *rest = text;
    snprintf(text, sizeof text, "%s", list);
    while (rest && *rest) {
        const char *const item = strsep(&rest, ",");
        if (!*item || !multiply_listed(known, item))
            bench_die("\"%s\" is not one of %s", item, known);
    }
}

char *const *multiply_read_options(int argc, char **argv, const char *const *names, char **values,
                                   size_t count, const char *usage)
{
    struct option *const options = bench_alloc((count + 1) * sizeof *options);
    for (size_t i = 0; i < count; i++)
        options[i] = (struct option){names[i], required_argument, NULL, (int)i};
    options[count] = (struct option){0};
    int found = 0;
    while ((found = getopt_long(argc, argv, "", options, NULL)) >= 0 && (size_t)found < count)
        values[found] = optarg;
    free(options);
    if (found >= 0 || optind == argc) {
        fputs(usage, stderr);
        exit(2);
    }
    return argv + optind;
}

FILE *multiply_open_csv(const char *path, const char *header)
{
    FILE *const file = fopen(path, "w");
    if (!file)
        bench_die("cannot write %s", path);
    setvbuf(file, NULL, _IOLBF, 0);
    fprintf(file, "%s\n", header);
    return file;
}

static size_t parts_of(const struct multiply *multiply)
{
    return multiply->complexes ? 2 : 1;
}

size_t multiply_element_size(const struct multiply *multiply)
{
    return parts_of(multiply) * (multiply->doubles ? sizeof(double) : sizeof(float));
}

size_t multiply_lda(const struct multiply *multiply)
{
    return multiply->trans_a ? multiply->k : multiply->m;
}

size_t multiply_ldb(const struct multiply *multiply)
{
    return multiply->trans_b ? multiply->n : multiply->k;
}

double multiply_teraflops(const struct multiply *multiply, double seconds)
{
    return (multiply->complexes ? 8e-12 : 2e-12) * (double)multiply->m * (double)multiply->n *
           (double)multiply->k / seconds;
}

static void widen(size_t *room, size_t rows, size_t columns)
{
    if (rows > INT32_MAX || columns > INT32_MAX || rows * columns > (size_t)1 << 48)
        bench_die("a matrix of %zu x %zu is too large", rows, columns);
    if (*room < rows * columns)
        *room = rows * columns;
}

struct multiply_room multiply_room_for(char *const *shapes, size_t count)
{
    struct multiply_room room = {0};
    for (size_t i = 0; i < count; i++) {
        const struct multiply shape = multiply_parse(shapes[i]);
        widen(&room.a, shape.m, shape.k);
        widen(&room.b, shape.k, shape.n);
        widen(&room.c, shape.m, shape.n);
    }
    return room;
}

void multiply_randomize(const struct multiply *multiply, struct multiply_room room)
{
    room.a *= parts_of(multiply);
    room.b *= parts_of(multiply);
    if (multiply->doubles) {
        bench_random_doubles(multiply->a, room.a, 1);
        bench_random_doubles(multiply->b, room.b, 2);
    } else {
        bench_random_floats(multiply->a, room.a, 1);
        bench_random_floats(multiply->b, room.b, 2);
    }
}

static double element(const struct multiply *multiply, const void *matrix, size_t index,
                      size_t part)
{
    index = index * parts_of(multiply) + part;
    return multiply->doubles ? ((const double *)matrix)[index] : ((const float *)matrix)[index];
}

struct multiply_samples multiply_sample(const struct multiply *multiply)
{
    const size_t m = multiply->m, n = multiply->n, k = multiply->k, last = MULTIPLY_SAMPLES - 1;
    struct multiply_samples samples;
    for (size_t s = 0; s <= last; s++) {
        /* Rows and columns each run from the first to the last, in different orders. */
        const size_t i = (m - 1) * s / last, j = (n - 1) * (s == last ? s : s * 17 % last) / last;
        long double sum = 0, magnitude = 0;
        const size_t part = s % parts_of(multiply);
        for (size_t p = 0; p < k; p++) {
            const size_t a = multiply->trans_a ? i * k + p : p * m + i;
            const size_t b = multiply->trans_b ? p * n + j : j * k + p;
            for (size_t a_part = 0; a_part < parts_of(multiply); a_part++) {
                const long double term = (long double)element(multiply, multiply->a, a, a_part) *
                                         element(multiply, multiply->b, b, a_part ^ part);
                sum += a_part > part ? -term : term;
                magnitude += fabsl(term);
            }
        }
        samples.index[s] = j * m + i;
        samples.value[s] = (double)sum;
        samples.magnitude[s] = (double)magnitude;
    }
    return samples;
}

void multiply_spoil(const struct multiply *multiply, const struct multiply_samples *samples)
{
    const size_t size = multiply_element_size(multiply);
    for (size_t s = 0; s < MULTIPLY_SAMPLES; s++)
        memset((char *)multiply->c + samples->index[s] * size, 0xff, size);
}

void multiply_verify(const struct multiply *multiply, const struct multiply_samples *samples,
                     bool rounded, const char *who)
{
    const double tolerance = multiply->doubles ? 0x1p-48 : rounded ? 0x1p-9 : 0x1p-19;
    for (size_t s = 0; s < MULTIPLY_SAMPLES; s++) {
        const size_t index = samples->index[s];
        const double got = element(multiply, multiply->c, index, s % parts_of(multiply));
        if (!(fabs(got - samples->value[s]) <= tolerance * samples->magnitude[s]))
            bench_die("%s: element (%zu, %zu) of %zu x %zu x %zu is %.17g, not %.17g", who,
                      index % multiply->m, index / multiply->m, multiply->m, multiply->n,
                      multiply->k, got, samples->value[s]);
    }
}

bench_timing multiply_time(bench_job job, void *user, size_t least, size_t most)
{
    double *const seconds = bench_alloc((1 + most) * sizeof *seconds);
    size_t count = 0;
    for (double spent = 0; count <= most && (count <= least || spent < 0.5); count++) {
        const double start = bench_now();
        job(user);
        seconds[count] = bench_now() - start;
        spent = (count == 1 ? 0 : spent) + seconds[count];
    }
    const bench_timing timing = {seconds[0],
                                 count > 1 ? bench_median(seconds + 1, count - 1) : seconds[0]};
    free(seconds);
    return timing;
}
