/* Random programs, compared with running their steps one by one on the host. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <clutil.h>

struct world;

struct operation {
    unsigned weight;
    void (*perform)(struct world *world);
};

/* Only a suite that names these needs libclutil-blas. */
extern const struct operation gemm_operations[];

struct scenario {
    const char *name;
    size_t programs;                  /* unless $RANDOM_PROGRAMS says otherwise */
    size_t steps;                     /* in each thread's part of a program */
    size_t largest;                   /* buffer or host array, in bytes */
    size_t threads;                   /* 0 means 1 */
    bool tight;                       /* a budget that holds only some of the buffers */
    bool failures;                    /* some host calls fail; for one thread */
    const struct operation *gemms;    /* gemm_operations, or NULL */
    void (*fail_command)(size_t nth); /* with `failures`, arms a fault in the driver; 0 disarms */
    void (*before_program)(uint64_t seed);
};

/* Runs the programs whose seeds count up from $RANDOM_SEED, on the default devices. Returns false
 * at the first that goes wrong, and describes it in `report`, which the caller frees. A crash or a
 * hang prints the same report. */
bool random_run(const struct scenario *scenario, char **report);

/* The same, as an assertion that prints the report. */
void random_expect(const struct scenario *scenario);

#endif
