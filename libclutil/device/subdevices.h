/* Equal parts of a device. They last as long as the process, and the caller serialises. */
#ifndef CLU_SUBDEVICES_H
#define CLU_SUBDEVICES_H

#include "device/hardware.h"

/* One of `parts`, which is at most the number of compute units. Any units left over stay idle. */
clutil_status clu_subdevice(const struct clu_hardware *whole, size_t part, size_t parts,
                            cl_device_id *id);

#endif
