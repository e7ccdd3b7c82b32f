#include "tally.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

enum { ROWS = CLB_TYPES * CLB_ROUTINE_IDS, MILLION = 1000000 };

static struct tally {
    atomic_size_t calls, offloaded;
    _Atomic uint64_t nanoseconds;
} tallies[ROWS];

void clb_tally_call(const struct clb_routine *routine, double seconds)
{
    struct tally *const tally = &tallies[routine - clb_routines];
    tally->calls++;
    tally->nanoseconds += (uint64_t)(1e9 * seconds);
}

void clb_tally_offload(const struct clb_routine *routine)
{
    tallies[routine - clb_routines].offloaded++;
}

size_t clutil_offloaded_calls(void)
{
    size_t sum = 0;
    for (size_t i = 0; i < ROWS; i++)
        sum += tallies[i].offloaded;
    return sum;
}

static void start_child(void)
{
    for (size_t i = 0; i < ROWS; i++)
        tallies[i] = (struct tally){0};
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

/* Shells and other helpers inherit LD_PRELOAD too. They make no calls, and say nothing. The seconds
 * are printed as integers, because %f follows the locale. */
__attribute__((destructor)) static void report(void)
{
    size_t sum = 0;
    for (size_t i = 0; i < ROWS; i++) {
        const size_t calls = tallies[i].calls;
        const uint64_t microseconds = tallies[i].nanoseconds / 1000;
        if (calls > 0)
            fprintf(stderr, "clutil: %-6s %8zu calls %8zu offloaded %5" PRIu64 ".%06" PRIu64 " s\n",
                    clb_routines[i].name, calls, (size_t)tallies[i].offloaded,
                    microseconds / MILLION, microseconds % MILLION);
        sum += calls;
    }
    if (sum > 0)
        fprintf(stderr, "clutil: offloaded %zu of %zu calls\n", clutil_offloaded_calls(), sum);
}
