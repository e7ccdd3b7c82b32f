/* What a driver says about a device. */
#ifndef CLU_FACTS_H
#define CLU_FACTS_H

#include "device/hardware.h"

/* Fills in all that the driver tells, given the platform and id. Refuses a device that clutil
 * cannot use. On failure there is nothing to free. */
clutil_status clu_facts_read(struct clu_hardware *device);
void clu_facts_free(clutil_device_facts *facts);

const char *clu_kind_name(clutil_device_kind kind); /* as in a selection: "gpu" */

#endif
