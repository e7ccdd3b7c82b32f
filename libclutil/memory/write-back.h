/* Bringing a buffer's home up to date. These need the engine's lock, and may drop it. */
#ifndef CLU_WRITE_BACK_H
#define CLU_WRITE_BACK_H

#include "memory/buffer.h"

/* Issues the transfers, if the buffer has a home. */
clutil_status clu_write_back(const clutil_buffer *view);
/* The same for every buffer that was written since its last time. */
clutil_status clu_write_back_all(clutil_context *context);

/* Releases a whole buffer, or NULL, and writes nothing back. Call it without the lock. */
void clu_buffer_abandon(clutil_buffer *buffer);

/* Whether nothing holds it but the list of the dirty, and that many handles. */
static inline bool clu_awaits_only_write_back(const struct clu_storage *storage, size_t handles)
{
    return !clu_list_empty(&storage->dirty) && storage->handles == 1 + handles;
}

#endif
