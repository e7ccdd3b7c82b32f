#include "growth.h"

#include "support.h"

#include <stdatomic.h>
#include <stdio.h>

enum { MOST_PHASES = 8, MOST_GROWTH = 20, WARM_UP_SHARE = 10 };

struct phases {
    size_t count;
    const char *names[MOST_PHASES];
    size_t work[MOST_PHASES];
};

static atomic_size_t blocks_run;
static struct phases current;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's name */
void __sanitizer_cov_trace_pc(void);
void __sanitizer_cov_trace_pc(void)
{
    atomic_fetch_add_explicit(&blocks_run, 1, memory_order_relaxed);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void end_phase(const char *name)
{
    const size_t work = atomic_exchange(&blocks_run, 0);
    if (!name)
        return;
    ck_assert_uint_lt(current.count, MOST_PHASES);
    current.names[current.count] = name;
    current.work[current.count++] = work;
}

static struct phases measure(growth_scenario scenario, const void *argument, size_t n)
{
    current.count = 0;
    end_phase(NULL);
    scenario(n, argument);
    return current;
}

static void assert_growth(size_t factor, size_t allowance, const char *name,
                          growth_scenario scenario, const void *argument, size_t n)
{
    measure(scenario, argument, n / WARM_UP_SHARE);
    const struct phases small = measure(scenario, argument, n);
    const struct phases large = measure(scenario, argument, 10 * n);
    ck_assert_msg(small.count > 0 && small.count == large.count, "%s: phases are missing", name);
    for (size_t i = 0; i < small.count; i++) {
        char line[256];
        snprintf(line, sizeof line, "%s, %s: %zu blocks at %zu, and %zu at %zu", name,
                 small.names[i], small.work[i], n, large.work[i], 10 * n);
        if (test_setting("GROWTH_REPORT", 0))
            fprintf(stderr, "%s\n", line);
        ck_assert_msg(small.work[i] > 0 && large.work[i] <= factor * small.work[i] + allowance,
                      "%s", line);
    }
}

void assert_linear(const char *name, growth_scenario scenario, const void *argument, size_t n)
{
    assert_growth(MOST_GROWTH, 0, name, scenario, argument, n);
}

void assert_constant(const char *name, growth_scenario scenario, const void *argument, size_t n)
{
    assert_growth(1, 9 * n, name, scenario, argument, n);
}
