/* Chooses the side for a call, and decides which of the calls' times the performance model should
 * believe. It reads no clock and takes no lock. */
#ifndef CLB_POLICY_H
#define CLB_POLICY_H

#include "rates.h"

/* Successive calls on one side, of which the fastest counts. */
struct clb_round {
    size_t calls;
    double seconds;
    double best; /* as a multiple of the guessed time */
};

struct clb_class {
    struct clb_round rounds[CLB_SIDES];
    double credit; /* seconds that may go into trying the slower side */
    bool in_trial;
    bool quick; /* the host did the last call too fast for the devices to matter */
};

/* Starts as zeros. */
struct clb_policy {
    struct clb_class classes[CLB_TYPES][CLB_ROUTINE_IDS][CLB_WORK_CLASSES][CLB_INTENSITY_CLASSES];
    double forgone[CLB_FAMILIES]; /* seconds that ready devices would have saved */
};

/* The faster side by the model as it stands. The devices need a clear lead. */
enum clb_side clb_policy_leader(const struct clb_job *job);

/* `ready`: the devices are open, and set up for the job's family. If they are not,
 * CLB_DEVICES means that it is time to get them ready and ask again. */
enum clb_side clb_policy_choose(struct clb_policy *policy, const struct clb_job *job, bool ready);

void clb_policy_record(struct clb_policy *policy, const struct clb_job *job, enum clb_side side,
                       double seconds);

#endif
