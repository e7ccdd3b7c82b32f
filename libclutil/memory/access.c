#include "memory/access.h"

clutil_status clu_access_check(struct clu_access *checked, const clutil_access *access,
                               const clutil_context *context)
{
    if ((unsigned)access->mode > CLUTIL_ACCESS_READ_WRITE)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not an access mode", (int)access->mode);
    const bool on_host = access->host && !access->buffer;
    clutil_status status = on_host ? CLUTIL_OK : clu_buffer_check(access->buffer, context);
    if (status != CLUTIL_OK)
        return status;

    const size_t size = on_host ? SIZE_MAX - (uintptr_t)access->host : access->buffer->size;
    const clutil_region region = access->partial || on_host ? access->region : clu_row(0, size);
    status = clu_region_check(&region, size, on_host ? "the host's memory" : "the buffer");
    *checked = (struct clu_access){
        .buffer = access->buffer,
        .host = access->host,
        .region = clu_region_tidy(region),
        .reads = access->mode != CLUTIL_ACCESS_OVERWRITE,
        .writes = access->mode != CLUTIL_ACCESS_READ,
    };
    return status;
}
