/* The OpenCL devices that a context opened. No command spans two of their cl_contexts. */
#ifndef CLU_HARDWARE_H
#define CLU_HARDWARE_H

#include "base/settings.h"
#include "device/card.h"
#include "device/driver-lock.h"
#include "device/quirks.h"

#include <clutil-ext.h>

struct clu_hardware {
    size_t index;      /* in the context */
    uint64_t identity; /* equal for devices that are alike, in every process */
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    clutil_device_facts facts; /* owns its strings */
    char board[128];           /* the product's name, where facts.name is only the chip's; or "" */
    struct clu_card card;
    unsigned serial; /* if it guards grids: a number from 1 that no other open device has */
    size_t max_group_extent[3];
    size_t max_required_group; /* for a kernel with reqd_work_group_size */
    size_t budget;
    struct clu_quirks quirks;
    bool is_adopted; /* from the program, so `id` is retained */
};

/* CLUTIL_OK for CL_SUCCESS, and otherwise clutil_fail_cl. */
static inline clutil_status clu_check_cl(cl_int code, const char *what)
{
    return code == CL_SUCCESS ? CLUTIL_OK : clutil_fail_cl(code, what);
}

/* Opens the selected devices: at least one, or none and a failure. */
clutil_status clu_hardware_open(const struct clu_settings *settings, struct clu_hardware **devices,
                                size_t *count);
/* The same for the program's own, of which there is at least one. */
clutil_status clu_hardware_adopt(const struct clu_settings *settings, const clutil_cl_device *given,
                                 size_t count, struct clu_hardware **devices);
void clu_hardware_close(struct clu_hardware *devices, size_t count);

#endif
