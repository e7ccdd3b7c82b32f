/* Copies within a device. */
#ifndef CLU_COPY_H
#define CLU_COPY_H

#include "memory/issue.h"

/* Makes a step that copies a region of `from` to one of the same shape at `to_offset` of `to`. The
 * two must not overlap. The step points to `accesses`. */
struct clu_step clu_copy_step(struct clu_access accesses[static 2], clutil_buffer *to,
                              size_t to_offset, clutil_buffer *from, clutil_region region);

#endif
