/* Images and samplers. Part of <clutil.h>.
 *
 * An image is a buffer of pixels, row after row and plane after plane, with no gaps. So every call
 * that takes a buffer takes an image. A kernel can also take it as an image2d_t or an image3d_t,
 * where `read_only` counts as const.
 *
 *   const clutil_pixel_format rgba = {CLUTIL_CHANNELS_RGBA, CLUTIL_UINT8, true};
 *   clutil_buffer *photo = clutil_image_create_2d(cl, rgba, width, height);
 *   clutil_put(queue, photo, 0, width * height * 4, pixels);
 *   clutil_launch(queue, shrink, grid, photo, CLUTIL_SAMPLER(CLUTIL_FILTER_LINEAR), thumbnail);
 *
 * SPDX-License-Identifier: MIT */
#include "clutil.h"

#ifndef CLUTIL_IMAGE_H
#define CLUTIL_IMAGE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clutil_channels {
    CLUTIL_CHANNELS_R = 1,
    CLUTIL_CHANNELS_RG,
    CLUTIL_CHANNELS_RGBA,
    CLUTIL_CHANNELS_BGRA,
} clutil_channels;

typedef struct clutil_pixel_format {
    clutil_channels channels;
    clutil_type type; /* of each: an integer of up to 32 bits, CLUTIL_HALF or CLUTIL_FLOAT */
    bool normalized;  /* integers of 8 or 16 bits stand for 0 to 1, or -1 to 1: for read_imagef */
} clutil_pixel_format;

/* It starts as zeros; free it with clutil_buffer_release. Refused if no device has such images. */
CLUTIL_API clutil_buffer *clutil_image_create_2d(clutil_context *context,
                                                 clutil_pixel_format format, size_t width,
                                                 size_t height);
CLUTIL_API clutil_buffer *clutil_image_create_3d(clutil_context *context,
                                                 clutil_pixel_format format, size_t width,
                                                 size_t height, size_t depth);

typedef struct clutil_image_facts {
    clutil_pixel_format format;
    unsigned dimensions;
    size_t width, height, depth; /* in pixels; the depth is 1 in two dimensions */
    size_t pixel_size;
} clutil_image_facts;

/* NULL for a buffer that is no image. The facts belong to it; later versions may add fields. */
CLUTIL_API const clutil_image_facts *clutil_image_describe(const clutil_buffer *image);

/* Combine one of each kind with |. The defaults are 0. */
enum {
    CLUTIL_FILTER_NEAREST = 0,
    CLUTIL_FILTER_LINEAR = 1,

    CLUTIL_COORDS_PIXELS = 0,
    CLUTIL_COORDS_NORMALIZED = 2,

    CLUTIL_ADDRESS_CLAMP_TO_EDGE = 0,
    CLUTIL_ADDRESS_CLAMP = 4,   /* zeros lie outside */
    CLUTIL_ADDRESS_NONE = 8,    /* the kernel stays inside */
    CLUTIL_ADDRESS_REPEAT = 16, /* these two need normalized coordinates */
    CLUTIL_ADDRESS_MIRRORED_REPEAT = 32,
};

/* A launch's argument for a sampler_t. */
#define CLUTIL_SAMPLER(flags) clutil_arg_sampler(flags)
CLUTIL_API clutil_arg clutil_arg_sampler(unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
