/* Giving a whole command to the device that would finish it first. */
#ifndef CLU_PLACEMENT_H
#define CLU_PLACEMENT_H

#include "schedule/booking.h"

/* For a launch, a foreign command or a task, which has been checked. Call it without the lock. */
clutil_status clu_place(struct clu_scheduler *scheduler, const struct clu_call *call);

#endif
