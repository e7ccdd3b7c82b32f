/* Copying all of an image to or from its pixels, in a buffer or on the host. */
#ifndef CLU_IMAGE_COPY_H
#define CLU_IMAGE_COPY_H

#include "submission/transfer.h"

/* It has a transfer's two uses. NULL on failure. */
struct clu_command *clu_image_copy_create(const clutil_image_facts *image, enum clu_side image_side,
                                          bool pixels_on_device);
/* It fills its one use with zeros. NULL on failure. */
struct clu_command *clu_image_zero_create(const clutil_image_facts *image);

#endif
