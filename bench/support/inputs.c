#include "bench.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 32, LEAST_PER_THREAD = 1 << 16 };

size_t bench_argument(int argc, char **argv, int index, size_t fallback)
{
    if (index >= argc)
        return fallback;
    static const char units[] = "KMG";
    const char *const text = argv[index];
    char *rest = NULL;
    const unsigned long long value = strtoull(text, &rest, 10);
    const char *const unit = *rest ? strchr(units, *rest) : NULL;
    const unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (text[0] == '-' || value == 0 || value >= SIZE_MAX >> shift || rest[unit != NULL])
        bench_die("\"%s\" is not a positive number such as 4096 or 64M", text);
    return (size_t)value << shift;
}

struct share {
    pthread_t thread;
    size_t begin, end;
    bench_span span;
    void *user;
};

static void *run_share(void *argument)
{
    const struct share *const share = argument;
    share->span(share->begin, share->end, share->user);
    return NULL;
}

void bench_on_all_cores(size_t count, bench_span span, void *user)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t threads = cores < 1 || count < LEAST_PER_THREAD ? 1 : (size_t)cores;
    if (threads > MOST_THREADS)
        threads = MOST_THREADS;

    struct share shares[MOST_THREADS];
    for (size_t i = 0; i < threads; i++) {
        const size_t end = i + 1 == threads ? count : count / threads * (i + 1);
        shares[i] =
            (struct share){.begin = count / threads * i, .end = end, .span = span, .user = user};
        if (pthread_create(&shares[i].thread, NULL, run_share, &shares[i]) != 0)
            bench_die("cannot start a thread");
    }
    for (size_t i = 0; i < threads; i++)
        pthread_join(shares[i].thread, NULL);
}

static void touch(size_t begin, size_t end, void *memory)
{
    memset((char *)memory + begin, 0, end - begin);
}

void *bench_alloc(size_t bytes)
{
    void *const memory = malloc(bytes);
    if (!memory)
        bench_die("cannot allocate %zu bytes", bytes);
    bench_on_all_cores(bytes, touch, memory);
    return memory;
}

struct fill {
    void *values;
    uint64_t seed;
};

/* The SplitMix64 mixer over a counter. */
double bench_random_at(uint64_t seed, size_t index)
{
    uint64_t bits = ((seed << 40) + index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)(int64_t)((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

static void fill_floats(size_t begin, size_t end, void *user)
{
    const struct fill *const fill = user;
    for (size_t i = begin; i < end; i++)
        ((float *)fill->values)[i] = (float)bench_random_at(fill->seed, i);
}

static void fill_doubles(size_t begin, size_t end, void *user)
{
    const struct fill *const fill = user;
    for (size_t i = begin; i < end; i++)
        ((double *)fill->values)[i] = bench_random_at(fill->seed, i);
}

void bench_random_floats(float *values, size_t count, uint64_t seed)
{
    bench_on_all_cores(count, fill_floats, &(struct fill){values, seed});
}

void bench_random_doubles(double *values, size_t count, uint64_t seed)
{
    bench_on_all_cores(count, fill_doubles, &(struct fill){values, seed});
}
