/* A tensor is a view that has a type and a shape. */
#include "base/error.h"
#include "memory/buffer.h"
#include "tensor/shape.h"

clutil_type clutil_tensor_type(const clutil_buffer *tensor)
{
    return tensor ? tensor->type : CLUTIL_UNTYPED;
}

clutil_shape clutil_tensor_shape(const clutil_buffer *tensor)
{
    return tensor && tensor->type ? tensor->shape : CLUTIL_SHAPE(clutil_buffer_size(tensor));
}

static clutil_buffer *typed_view(clutil_buffer *buffer, size_t offset, size_t bytes,
                                 clutil_type type, clutil_shape shape)
{
    clutil_buffer *const view = clutil_buffer_view(buffer, offset, bytes);
    if (view) {
        view->type = type;
        view->shape = clutil_shape_of(shape.rank, shape.extent);
    }
    return view;
}

clutil_buffer *clutil_tensor_create(clutil_context *context, clutil_type type, clutil_shape shape)
{
    size_t bytes = 0;
    if (clu_tensor_bytes(type, &shape, &bytes) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clutil_buffer *const buffer = clutil_buffer_create(context, bytes);
    clutil_buffer *const tensor = typed_view(buffer, 0, bytes, type, shape);
    clutil_buffer_release(buffer);
    return tensor;
}

static clutil_status check_view(const clutil_buffer *buffer, clutil_type type,
                                const clutil_shape *shape)
{
    size_t bytes = 0;
    if (clu_tensor_bytes(type, shape, &bytes) != CLUTIL_OK)
        return clutil_last_status();
    if (bytes != buffer->size)
        return clutil_fail(
            CLUTIL_ERROR_ARGUMENT, "%s cannot be viewed as %s: that takes %zu bytes, not %zu",
            clu_spell_tensor(buffer).text, clu_spell(type, *shape).text, bytes, buffer->size);
    return CLUTIL_OK;
}

clutil_buffer *clutil_tensor_view(clutil_buffer *buffer, clutil_type type, clutil_shape shape)
{
    if (!buffer)
        return clu_refuse_handle("buffer", "buffer");
    if (check_view(buffer, type, &shape) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    return typed_view(buffer, 0, buffer->size, type, shape);
}

clutil_buffer *clutil_tensor_reshape(clutil_buffer *tensor, clutil_shape shape)
{
    return clutil_tensor_view(tensor, clutil_tensor_type(tensor), shape);
}

static clutil_status check_slice(const clutil_buffer *tensor, size_t begin, size_t count)
{
    if (!tensor)
        return clutil_refuse_null("buffer");
    const clutil_shape shape = clutil_tensor_shape(tensor);
    if (shape.rank == 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "a tensor of rank 0 has no axis to slice");
    if (begin > shape.extent[0] || count > shape.extent[0] - begin)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "a slice of %zu from index %zu does not fit the first axis of %s", count,
                           begin, clu_spell_tensor(tensor).text);
    return CLUTIL_OK;
}

static clutil_buffer *slice(clutil_buffer *tensor, size_t begin, size_t count, bool drop_axis)
{
    if (check_slice(tensor, begin, count) != CLUTIL_OK)
        return clutil_null_handle("buffer");
    clutil_shape shape = clutil_tensor_shape(tensor);
    const size_t stride = shape.extent[0] ? tensor->size / shape.extent[0] : 0;
    shape.extent[0] = count;
    if (drop_axis)
        shape = clutil_shape_of(shape.rank - 1, shape.extent + 1);
    return typed_view(tensor, begin * stride, count * stride, tensor->type, shape);
}

clutil_buffer *clutil_tensor_slice(clutil_buffer *tensor, size_t begin, size_t count)
{
    return slice(tensor, begin, count, false);
}

clutil_buffer *clutil_tensor_at(clutil_buffer *tensor, size_t index)
{
    return slice(tensor, index, 1, true);
}

clutil_status clutil_tensor_put(clutil_queue *queue, clutil_buffer *tensor, const void *host)
{
    return clutil_put(queue, tensor, 0, clutil_buffer_size(tensor), host);
}

clutil_status clutil_tensor_get(clutil_queue *queue, clutil_buffer *tensor, void *host)
{
    return clutil_get(queue, tensor, 0, clutil_buffer_size(tensor), host);
}
