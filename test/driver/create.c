/* Contexts, buffers and programs: the real thing, counted, unless a fault is due. */
#include "layer.h"

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *user, cl_int *error)
{
    cl_int code = call_begin(__func__, NULL, STRICT_ANY_OBJECT);
    cl_context made =
        code ? NULL : real.clCreateContext(properties, count, devices, notify, user, &code);
    return call_made(made, STRICT_CONTEXT, NULL, code, error);
}

static cl_mem with_extent(cl_mem mem, struct extent extent)
{
    if (mem) {
        layer_lock();
        object_find(mem, STRICT_MEM)->as.extent = extent;
        layer_unlock(CL_SUCCESS);
    }
    return mem;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error)
{
    cl_int code = call_begin(__func__, context, STRICT_CONTEXT);
    if (code == CL_SUCCESS)
        code = check_pinning(&flags, size);
    cl_mem made = code ? NULL : real.clCreateBuffer(context, flags, size, host, &code);
    call_made(made, STRICT_MEM, context, code, error);
    return with_extent(made, (struct extent){made, 0, size});
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *error)
{
    const cl_buffer_region *region = info;
    cl_int code = call_begin(__func__, buffer, STRICT_MEM);
    const struct extent extent = {buffer, region->origin, region->size};
    layer_lock();
    if (!code && settings.nvidia)
        code = layer_violation(CL_INVALID_VALUE, "%s: NVIDIA's driver crashes on these", __func__);
    layer_unlock(CL_SUCCESS);
    cl_mem made = code ? NULL : real.clCreateSubBuffer(buffer, flags, type, info, &code);
    call_made(made, STRICT_MEM, buffer, code, error);
    return with_extent(made, extent);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *error)
{
    cl_int code = call_begin(__func__, context, STRICT_CONTEXT);
    cl_mem made = code ? NULL : real.clCreateImage(context, flags, format, shape, host, &code);
    call_made(made, STRICT_MEM, context, code, error);
    return with_extent(made, (struct extent){.root = made});
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error)
{
    cl_int code = call_begin(__func__, context, STRICT_CONTEXT);
    cl_program made =
        code ? NULL : real.clCreateProgramWithSource(context, count, strings, lengths, &code);
    return call_made(made, STRICT_PROGRAM, context, code, error);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error)
{
    cl_int code = call_begin(__func__, context, STRICT_CONTEXT);
    cl_program made = code ? NULL
                           : real.clCreateProgramWithBinary(context, count, devices, lengths,
                                                            binaries, statuses, &code);
    return call_made(made, STRICT_PROGRAM, context, code, error);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size)
{
    const cl_int code = call_begin(__func__, NULL, STRICT_ANY_OBJECT);
    return code ? code : real.clGetProgramInfo(program, name, room, value, size);
}
