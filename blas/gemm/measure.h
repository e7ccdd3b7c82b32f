/* gemm's reads and updates of the context's performance model. */
#ifndef CLB_MEASURE_H
#define CLB_MEASURE_H

#include "matrix/matrix.h"
#include "matrix/precision.h"

/* The model's name for a type's arithmetic in a mode, such as "gemm float auto". */
struct clb_work {
    char name[32];
};

/* Arithmetic that has been timed, but not yet for long enough to record. Starts as zeros. */
struct clb_sample {
    struct clb_work work;
    double flops, seconds;
};

double clb_now(void);

struct clb_work clb_work_of(clutil_context *context, enum clb_precision precision);

/* Per second, or 0 if never measured. Like devices get one answer, the best of theirs, so that
 * noise never sets them apart. */
double clb_measured_flops(const clutil_device *device, const struct clb_work *work);
/* Bytes per second to the device, or 0 if never measured. */
double clb_measured_link(const clutil_device *device, bool pinned);

/* Adds to the sample, and records it once it is long enough. */
void clb_record_flops(struct clb_sample *sample, const clutil_device *device,
                      const struct clb_work *work, double flops, double seconds);

/* Times a few uploads from this pinned matrix to an idle device, if the model lacks that rate. A
 * failure only leaves it unmeasured. */
void clb_measure_pinned_link(clutil_device *device, const struct clb_matrix *matrix);

#endif
