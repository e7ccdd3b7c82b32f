#include "tensor/shape.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

clutil_shape clutil_shape_of(size_t rank, const size_t *extents)
{
    clutil_shape shape = {.rank = rank};
    for (size_t axis = 0; extents && axis < clu_min(rank, CLUTIL_MAX_RANK); axis++)
        shape.extent[axis] = extents[axis];
    return shape;
}

clutil_status clu_tensor_bytes(clutil_type type, const clutil_shape *shape, size_t *bytes)
{
    if (shape->rank > CLUTIL_MAX_RANK)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "a tensor's rank is at most %d, not %zu",
                           CLUTIL_MAX_RANK, shape->rank);
    if (type == CLUTIL_UNTYPED && shape->rank != 1)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "untyped bytes have rank 1, not %zu; clutil_tensor_view gives a buffer "
                           "an element type",
                           shape->rank);
    *bytes = type == CLUTIL_UNTYPED ? 1 : clutil_type_size(type);
    if (*bytes == 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not an element type", (int)type);
    /* From the last axis, so that no slice of an empty tensor overflows either. */
    for (size_t axis = shape->rank; axis-- > 0;)
        if (__builtin_mul_overflow(*bytes, shape->extent[axis], bytes))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the size of %s overflows size_t",
                               clu_spell(type, *shape).text);
    return CLUTIL_OK;
}

bool clu_shapes_equal(const clutil_shape *a, const clutil_shape *b)
{
    return a->rank == b->rank && memcmp(a->extent, b->extent, a->rank * sizeof *a->extent) == 0;
}

struct clu_spelling clu_spell(clutil_type type, clutil_shape shape)
{
    struct clu_spelling spelling;
    char *const text = spelling.text;
    if (type == CLUTIL_UNTYPED) {
        snprintf(text, sizeof spelling, "%zu bytes", shape.extent[0]);
        return spelling;
    }
    snprintf(text, sizeof spelling, "%s", clutil_type_name(type));
    for (size_t axis = 0; axis < shape.rank; axis++)
        snprintf(text + strlen(text), sizeof spelling - strlen(text), "[%zu]", shape.extent[axis]);
    return spelling;
}

struct clu_spelling clu_spell_tensor(const clutil_buffer *tensor)
{
    return clu_spell(clutil_tensor_type(tensor), clutil_tensor_shape(tensor));
}
