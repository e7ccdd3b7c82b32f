/* The small values that the macros of <clutil-args.h> are made of. */
#include <clutil.h>

clutil_access clutil_access_buffer(clutil_buffer *buffer)
{
    return (clutil_access){.buffer = buffer};
}

clutil_access clutil_access_region(clutil_buffer *buffer, clutil_region region)
{
    return (clutil_access){.buffer = buffer, .partial = true, .region = region};
}

clutil_access clutil_access_host(const void *host, clutil_region region)
{
    return (clutil_access){.host = host, .partial = true, .region = region};
}

clutil_access clutil_access_as(clutil_access access, clutil_access_mode mode)
{
    access.mode = mode;
    return access;
}

clutil_arg clutil_arg_buffer(clutil_buffer *buffer)
{
    return (clutil_arg){CLUTIL_ARG_BUFFER, .as.access.buffer = buffer};
}

clutil_arg clutil_arg_access(clutil_access access)
{
    return (clutil_arg){CLUTIL_ARG_BUFFER, .as.access = access};
}

clutil_arg clutil_arg_signed(int64_t value)
{
    return (clutil_arg){CLUTIL_ARG_SIGNED, .as.signed_integer = value};
}

clutil_arg clutil_arg_unsigned(uint64_t value)
{
    return (clutil_arg){CLUTIL_ARG_UNSIGNED, .as.unsigned_integer = value};
}

clutil_arg clutil_arg_real(double value)
{
    return (clutil_arg){CLUTIL_ARG_REAL, .as.real = value};
}

clutil_arg clutil_arg_value(const void *data, size_t size)
{
    return (clutil_arg){CLUTIL_ARG_VALUE, .as.bytes = {data, size}};
}

clutil_arg clutil_arg_local(size_t size)
{
    return (clutil_arg){CLUTIL_ARG_LOCAL, .as.bytes.size = size};
}

clutil_arg clutil_arg_pointer(const void *host)
{
    return (clutil_arg){CLUTIL_ARG_POINTER, .as.bytes.data = host};
}

clutil_arg clutil_arg_scalar(const char *name)
{
    return (clutil_arg){CLUTIL_ARG_SCALAR, .as.bytes.data = name ? name : ""};
}
