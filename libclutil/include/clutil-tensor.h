/* Tensors, and kernels for any element type. Part of <clutil.h>.
 *
 * SPDX-License-Identifier: MIT */
#include "clutil.h"

#ifndef CLUTIL_TENSOR_H
#define CLUTIL_TENSOR_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Shapes ---------------------------------------------------------------------------------- */

enum { CLUTIL_MAX_RANK = 8 };

/* Extents count elements. The layout is a C array's: the last axis varies fastest. */
typedef struct clutil_shape {
    size_t rank;
    size_t extent[CLUTIL_MAX_RANK];
} clutil_shape;

/* CLUTIL_SHAPE(64, 10) makes one too, and CLUTIL_SHAPE() is that of a single element. A rank that
 * is too high is refused by the call that is given the shape. */
CLUTIL_API clutil_shape clutil_shape_of(size_t rank, const size_t *extents);

/* ---- Tensors ------------------------------------------------------------------------------------
 *
 * A tensor is a buffer that also has an element type and a shape. It goes wherever a buffer goes,
 * and clutil_buffer_release releases it. A launch checks its type against the parameter's. Any
 * other buffer counts as a row of CLUTIL_UNTYPED bytes, which suits every parameter. */

CLUTIL_API clutil_buffer *clutil_tensor_create(clutil_context *context, clutil_type type,
                                               clutil_shape shape);
CLUTIL_API clutil_type clutil_tensor_type(const clutil_buffer *tensor);
CLUTIL_API clutil_shape clutil_tensor_shape(const clutil_buffer *tensor);

/* Views, like those of clutil_buffer_view: they share the tensor's elements. */

/* `count` indices of the first axis, from `begin` on. */
CLUTIL_API clutil_buffer *clutil_tensor_slice(clutil_buffer *tensor, size_t begin, size_t count);
/* One index of the first axis, without that axis: a row of a matrix. */
CLUTIL_API clutil_buffer *clutil_tensor_at(clutil_buffer *tensor, size_t index);
/* The same elements in another shape. */
CLUTIL_API clutil_buffer *clutil_tensor_reshape(clutil_buffer *tensor, clutil_shape shape);
/* All the bytes of any buffer, as elements of this type. */
CLUTIL_API clutil_buffer *clutil_tensor_view(clutil_buffer *buffer, clutil_type type,
                                             clutil_shape shape);

/* clutil_put and clutil_get, of the whole. */
CLUTIL_API clutil_status clutil_tensor_put(clutil_queue *queue, clutil_buffer *tensor,
                                           const void *host);
CLUTIL_API clutil_status clutil_tensor_get(clutil_queue *queue, clutil_buffer *tensor, void *host);

/* ---- Kernel templates ---------------------------------------------------------------------------
 *
 * A source in which T is the element type and GROUP_SIZE the size of a work-group. */

typedef struct clutil_template clutil_template;

/* As for a program, but nothing is compiled yet. */
CLUTIL_API clutil_template *clutil_template_from_source(clutil_context *context, const char *source,
                                                        const char *options);
CLUTIL_API clutil_template *clutil_template_from_file(clutil_context *context, const char *path,
                                                      const char *options);
/* Compiles at the first call for each type and size, for the devices that have the type. A size of
 * 0 leaves GROUP_SIZE undefined. The kernel belongs to the template. */
CLUTIL_API clutil_kernel *clutil_template_kernel(clutil_template *generic, const char *name,
                                                 clutil_type type, size_t group_size);
/* Safe with work in flight. */
CLUTIL_API void clutil_template_release(clutil_template *generic);

#ifdef __cplusplus
}

extern "C++" template <typename... Extents> clutil_shape clutil_to_shape_(Extents... extents)
{
    const size_t all[] = {static_cast<size_t>(extents)..., 0};
    return clutil_shape_of(sizeof...(extents), all);
}

#define CLUTIL_SHAPE(...) clutil_to_shape_(__VA_ARGS__)

#else

/* The 0 in front is there because C11 has no empty array. */
#define CLUTIL_SHAPE(...)                                                                          \
    clutil_shape_of(sizeof((const size_t[]){0, __VA_ARGS__}) / sizeof(size_t) - 1,                 \
                    (const size_t[]){0, __VA_ARGS__} + 1)

#endif
#endif
