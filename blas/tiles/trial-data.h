/* A trial's matrices on the host: what goes in, and whether what came out is right. */
#ifndef CLB_TRIAL_DATA_H
#define CLB_TRIAL_DATA_H

#include "tiles/trial.h"

enum clb_trial_matrix { CLB_TRIAL_A, CLB_TRIAL_B, CLB_TRIAL_C, CLB_TRIAL_MATRICES };

struct clb_trial_data {
    struct clb_trial_plan plan;
    enum clb_precision precision;
    struct clb_product product; /* without its buffers */
    size_t bytes[CLB_TRIAL_MATRICES];
    void *host[CLB_TRIAL_MATRICES];
};

/* Allocates nothing. */
struct clb_trial_data clb_trial_lay_out(const struct clb_trial_plan *plan,
                                        enum clb_precision precision);

/* Free it afterwards, whatever the status. */
clutil_status clb_trial_fill(struct clb_trial_data *data);
void clb_trial_free(struct clb_trial_data *data);

/* Once host[CLB_TRIAL_C] holds the result. */
clutil_status clb_trial_verify(const struct clb_trial_data *data);

#endif
