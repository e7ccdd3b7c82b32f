/* Which views get a sub-buffer.
 *
 * NVIDIA's driver crashes when it releases a sub-buffer that overlaps another. So there the first
 * view to be used claims its bounds for the life of the buffer, and a view that cuts across a claim
 * is treated as one that is not aligned. */
#ifndef CLU_CLAIMS_H
#define CLU_CLAIMS_H

#include "memory/buffer.h"

/* Whether the device can give a view a cl_mem that starts where it does. Once true, it stays true.
 * Takes the storage's lock for claims, after any other. */
bool clu_claim_window(const clutil_buffer *view, const clutil_device *device);

void clu_claims_free(struct clu_storage *storage);

#endif
