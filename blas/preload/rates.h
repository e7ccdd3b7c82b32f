/* How long each side takes for a call, by the runtime's performance model. For each side and family
 * the model holds the best flops and bytes per second, and a rate for each class of calls that has
 * been timed. Until it is open, or has measurements, first guesses stand in. */
#ifndef CLB_RATES_H
#define CLB_RATES_H

#include "number.h"

#include <clutil-blas.h>

enum clb_side { CLB_HOST, CLB_DEVICES };

enum { CLB_SIDES = 2, CLB_WORK_CLASSES = 64, CLB_INTENSITY_CLASSES = 12 };

enum { CLB_LEVEL3_ROUTINES = CLUTIL_LEVEL3_TRSM + 1, CLB_FAMILIES = 2 * CLB_TYPES };

/* The routine that is measured for this one. A solve is a chain of dependent steps, and so has a
 * peak of its own. The rest run on gemm's kernel. */
static inline clutil_level3_routine clb_benchmark(clutil_level3_routine routine)
{
    return routine == CLUTIL_LEVEL3_TRSM ? routine : CLUTIL_LEVEL3_GEMM;
}

/* A family is the routines of one type that share a benchmark. */
static inline size_t clb_rate_family(clutil_type type, clutil_level3_routine routine)
{
    return 2 * clb_type_index(type) + (clb_benchmark(routine) != CLUTIL_LEVEL3_GEMM);
}

/* Below this m n k, any host is done before a device has heard of the call. */
#define CLB_LEAST_PRODUCT (128.0 * 128 * 128)

struct clb_machine {
    uint32_t fingerprints[CLB_SIDES];
    size_t cores;
    bool has_blas; /* or else the host has only the plain loops */
};

struct clb_job {
    struct clb_machine machine;
    clutil_type type;
    /* Its class: calls of one routine, with about the same flops, and flops per byte. */
    clutil_level3_routine routine;
    size_t work, intensity;
    double flops, bytes;
};

struct clb_job clb_job_for(struct clb_machine machine, const clutil_level3_problem *problem);

/* Loads the runtime, but no driver. It tries once. */
void clb_rates_open(void);
bool clb_rates_are_open(void);
void clb_rates_save(void);

double clb_guessed_seconds(const struct clb_job *job, enum clb_side side);
double clb_expected_seconds(const struct clb_job *job, enum clb_side side);

/* Whether the side has a peak rate for the job's family. */
bool clb_has_peak(const struct clb_job *job, enum clb_side side);
/* Keeps the call's flops and bytes per second, where they are the best so far. */
void clb_record_peak(const struct clb_job *job, enum clb_side side, double seconds);
/* The model takes a faster time at once, and a slower one by an eighth for each sample. */
void clb_record_class(const struct clb_job *job, enum clb_side side, double seconds,
                      size_t samples);

#endif
