/* Sharing a launch with rows or reductions among the devices. */
#ifndef CLU_SHARING_H
#define CLU_SHARING_H

#include "schedule/booking.h"

/* For a launch that has been checked. One that cannot be shared is placed whole. Call it without
 * the lock. */
clutil_status clu_share_launch(struct clu_scheduler *scheduler, const struct clu_call *call);

#endif
