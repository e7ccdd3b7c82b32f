/* Checking one argument against its parameter. */
#ifndef CLU_ARGUMENT_H
#define CLU_ARGUMENT_H

#include "memory/issue.h"
#include "program/signature.h"

/* For a buffer parameter. */
clutil_status clu_argument_to_access(struct clu_access *access, const clutil_arg *arg,
                                     const struct clu_parameter *parameter,
                                     const clutil_device *device);

/* The room that clu_argument_to_value needs. */
size_t clu_argument_room(const clutil_arg *arg);

/* For any other parameter: what clSetKernelArg takes. Local memory has only a size. */
clutil_status clu_argument_to_value(void *value, size_t *size, const clutil_arg *arg,
                                    const struct clu_parameter *parameter,
                                    const clutil_device *device);

#endif
