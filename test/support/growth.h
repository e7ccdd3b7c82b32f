/* Whether ten times the input costs about ten times the work.
 *
 * Work is the number of the runtime's basic blocks that run, on all threads, so the machine's speed
 * does not matter. It leaves out the driver and the C library. It includes polls, so a scenario
 * should not wait long with nothing to do. A suite that uses this links $(COUNTED_SUITE_LIBS). */
#ifndef TEST_GROWTH_H
#define TEST_GROWTH_H

#include <stddef.h>

/* Does something of size n, and calls end_phase after each part of it that is to be judged. */
typedef void (*growth_scenario)(size_t n, const void *argument);

/* The work since the scenario began or the last phase ended is this phase's. NULL discards it. */
void end_phase(const char *name);

/* Runs the scenario once to warm up, then at n and at 10 n. Fails the test if the work of any phase
 * grows more than 20 times: n log n passes, and n to the power of 1.5 does not.
 * GROWTH_REPORT=1 prints the counts. */
void assert_linear(const char *name, growth_scenario scenario, const void *argument, size_t n);
/* The same, for work that should not depend on n. Polls vary, so it may grow by one block for each
 * unit that n does: choose a large n. */
void assert_constant(const char *name, growth_scenario scenario, const void *argument, size_t n);

#endif
