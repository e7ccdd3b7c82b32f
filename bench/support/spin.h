/* A kernel that takes as long as it is told to, and whose result shows that every step ran. */
#ifndef BENCH_SPIN_H
#define BENCH_SPIN_H

#include "raw.h"

/* Defines `uint advance(uint x, uint steps)` in OpenCL C. */
#define BENCH_ADVANCE_SOURCE                                                                       \
    "uint advance(uint x, uint steps)\n"                                                           \
    "{\n"                                                                                          \
    "    for (uint i = 0; i < steps; i++)\n"                                                       \
    "        x = x * 1664525u + 1013904223u;\n"                                                    \
    "    return x;\n"                                                                              \
    "}\n"

/* The same on the host, at once. */
uint32_t bench_advance(uint32_t x, uint64_t steps);

/* One work-group that advances each of BENCH_SPIN_BYTES / 4 counters, through clutil or raw. */
enum { BENCH_SPIN_ITEMS = 32, BENCH_SPIN_BYTES = BENCH_SPIN_ITEMS * sizeof(uint32_t) };

typedef struct bench_spinner {
    clutil_context *context;
    clutil_device *device;
    clutil_kernel *kernel;
    cl_kernel raw_kernel;
    cl_command_queue raw_queue;
    uint32_t steps; /* of each launch */
} bench_spinner;

/* Opens the default devices and prints them. Launches start at one step. */
bench_spinner bench_spinner_open(void);
void bench_spinner_close(bench_spinner *spinner);
/* Sets the steps so that a launch takes about this long. */
void bench_spinner_tune(bench_spinner *spinner, double seconds);

void bench_spin(const bench_spinner *spinner, clutil_queue *queue, clutil_buffer *counters);
void bench_spin_raw(const bench_spinner *spinner, cl_command_queue queue, cl_mem counters,
                    cl_event *event);

/* These check that counters which started as zeros saw so many launches. The last two release. */
void bench_spin_check(const bench_spinner *spinner, const uint32_t *counters, size_t launches);
void bench_spin_retire(const bench_spinner *spinner, clutil_buffer *counters, size_t launches);
void bench_spin_retire_raw(const bench_spinner *spinner, cl_mem counters, size_t launches);

#endif
