/* Predicts which side does a call sooner. It starts from figures for a fast host and a fast GPU,
 * and corrects them with the time that real calls take. It reads no clock and takes no lock. */
#ifndef CLB_MODEL_H
#define CLB_MODEL_H

#include "call.h"

/* Below this m n k, any host is done before a device has heard of the call. */
#define CLB_MODEL_LEAST_PRODUCT (128.0 * 128 * 128)

enum clb_side { CLB_HOST, CLB_DEVICES };

enum { CLB_SIDES = 2, CLB_TYPES = 4, CLB_WORK_CLASSES = 64, CLB_INTENSITY_CLASSES = 12 };

struct clb_job {
    size_t type, work, intensity; /* its class */
    double flops;
    double nominal[CLB_SIDES]; /* seconds, before any correction */
};

/* One side's times, each as a factor of the nominal time. Calls are taken in rounds. */
struct clb_timing {
    double best; /* of this round and the last; 0 before the first call */
    double round_best;
    size_t round_calls;
};

/* What is known of calls with about the same flops, and flops per byte. */
struct clb_class {
    struct clb_timing timings[CLB_SIDES];
    double credit;      /* seconds that may go into trying the side that is behind */
    size_t trial_calls; /* left in the present trial */
};

/* Starts as zeros. */
struct clb_model {
    struct clb_type_model {
        struct clb_class classes[CLB_WORK_CLASSES][CLB_INTENSITY_CLASSES];
        struct clb_largest {
            size_t work;
            double factor;
        } largest[CLB_SIDES]; /* the largest class timed, which speaks for those never timed */
        double forgone;       /* seconds that the devices would have saved, had they been ready */
    } types[CLB_TYPES];
};

static inline size_t clb_type_index(clutil_type type)
{
    return (size_t)type - CLUTIL_FLOAT;
}

/* `host_cores` is 0 where the host has only the plain loops. */
struct clb_job clb_model_job(const clutil_gemm_problem *problem, size_t host_cores);

/* `ready`: the devices are open, and their kernel for this type is built. */
enum clb_side clb_model_choose(struct clb_model *model, const struct clb_job *job, bool ready);

void clb_model_record(struct clb_model *model, const struct clb_job *job, enum clb_side side,
                      double seconds);

#endif
