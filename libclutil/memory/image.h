/* Replicas that are image objects. One is copied only as a whole, to or from a plain replica of all
 * the pixels. It is valid as a whole or not at all, and is saved before a part is read or written
 * elsewhere. */
#ifndef CLU_MEMORY_IMAGE_H
#define CLU_MEMORY_IMAGE_H

#include "memory/replica.h"

struct clu_batch;

/* As clutil_image_create_2d and _3d. Unlike the rest, it is called without the engine's lock. */
clutil_buffer *clu_image_buffer_create(clutil_context *context, clutil_image_facts facts);

/* As clu_bring. */
clutil_status clu_bring_image(struct clu_batch *batch, struct clu_replica *to);

/* If only an image object has all of the storage's bytes, commits a copy to a plain replica. */
clutil_status clu_save_image(struct clu_batch *batch, struct clu_storage *storage);

#endif
