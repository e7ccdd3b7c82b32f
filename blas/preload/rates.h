/* How long each side takes for a call, by the runtime's performance model. For each side and family
 * the model holds the best flops, bytes and columns per second, and a rate for each class of calls
 * that has been timed. Until it is open, or has measurements, first guesses stand in. */
#ifndef CLB_RATES_H
#define CLB_RATES_H

#include "request.h"

enum clb_side { CLB_HOST, CLB_DEVICES };

enum { CLB_SIDES = 2, CLB_WORK_CLASSES = 64, CLB_INTENSITY_CLASSES = 12 };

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
    clb_routine_id routine;
    size_t work, intensity;
    double flops, bytes;
    double columns; /* that are factored, each after the one before */
};

struct clb_job clb_job_for(struct clb_machine machine, const struct clb_request *request);

/* Loads the runtime, but no driver. It tries once. */
void clb_rates_open(void);
bool clb_rates_are_open(void);
void clb_rates_save(void);

/* What the chain of columns alone takes. */
double clb_chain_seconds(const struct clb_job *job, enum clb_side side);
double clb_guessed_seconds(const struct clb_job *job, enum clb_side side);
double clb_expected_seconds(const struct clb_job *job, enum clb_side side);

/* Whether the side has a peak rate for the job's family. */
bool clb_has_peak(const struct clb_job *job, enum clb_side side);
/* Keeps the call's rates, where they are the best so far. */
void clb_record_peak(const struct clb_job *job, enum clb_side side, double seconds);
/* The model takes a faster time at once, and a slower one by an eighth for each sample. */
void clb_record_class(const struct clb_job *job, enum clb_side side, double seconds,
                      size_t samples);

#endif
