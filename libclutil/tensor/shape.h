/* What a tensor has beyond a buffer. */
#ifndef CLU_SHAPE_H
#define CLU_SHAPE_H

#include <clutil.h>

/* Checks a caller's type and shape, and finds their size. */
clutil_status clu_tensor_bytes(clutil_type type, const clutil_shape *shape, size_t *bytes);

bool clu_shapes_equal(const clutil_shape *a, const clutil_shape *b);

/* For messages: "float[64][10]", "int" or "256 bytes". The shape must have been checked. */
struct clu_spelling {
    char text[16 + 22 * CLUTIL_MAX_RANK];
};

struct clu_spelling clu_spell(clutil_type type, clutil_shape shape);
struct clu_spelling clu_spell_tensor(const clutil_buffer *tensor);

#endif
