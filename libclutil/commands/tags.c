/* The small values that the macros of <clutil-args.h> are made of. */
#include "commands/call.h"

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

/* A write to one byte orders the calls, and passes no failure from one to the next. */
clutil_access clutil_access_state(const void *address)
{
    static const char null_state; /* NULL is an address like any other */
    return (clutil_access){.host = address ? address : &null_state,
                           .mode = CLUTIL_ACCESS_OVERWRITE,
                           .region = clutil_range(0, 1)};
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

clutil_arg clutil_arg_sampler(unsigned flags)
{
    return (clutil_arg){CLUTIL_ARG_SAMPLER, .as.unsigned_integer = flags};
}

clutil_arg clutil_arg_pointer(const void *host)
{
    return (clutil_arg){CLUTIL_ARG_POINTER, .as.bytes.data = host};
}

clutil_arg clutil_arg_scalar(const char *name)
{
    return (clutil_arg){CLUTIL_ARG_SCALAR, .as.bytes.data = name ? name : ""};
}

clutil_arg clutil_arg_no_buffer(void)
{
    return (clutil_arg){.kind = CLUTIL_ARG_NO_BUFFER};
}

/* A region with gaps gets an offset that the launch refuses. */
static clutil_arg split(clutil_arg_kind kind, clutil_access access)
{
    const clutil_region range = clu_region_tidy(access.region);
    return (clutil_arg){kind, .as.split = {.buffer = access.buffer,
                                           .host = access.host,
                                           .offset = !access.partial   ? 0
                                                     : range.rows == 1 ? range.offset
                                                                       : SIZE_MAX,
                                           .size = access.partial ? range.width : SIZE_MAX,
                                           .mode = access.mode}};
}

clutil_arg clutil_arg_rows(clutil_arg_kind kind, clutil_access access, size_t row_size, size_t halo)
{
    clutil_arg arg = split(kind, access);
    arg.as.split.by.rows.size = row_size;
    arg.as.split.by.rows.halo = halo;
    return arg;
}

clutil_arg clutil_arg_mapped(clutil_access access, clutil_range_mapper mapper, void *user)
{
    clutil_arg arg = split(CLUTIL_ARG_MAPPED, access);
    arg.as.split.by.mapper.function = mapper;
    arg.as.split.by.mapper.user = user;
    return arg;
}

clutil_arg clutil_arg_reduction(clutil_access access, clutil_operator reduction)
{
    clutil_arg arg = split(CLUTIL_ARG_REDUCTION, access);
    arg.as.split.by.reduction = reduction;
    return arg;
}

clutil_arg clutil_arg_custom_reduction(clutil_access access, clutil_combiner combiner,
                                       const void *identity, size_t identity_size)
{
    clutil_arg arg = split(CLUTIL_ARG_CUSTOM_REDUCTION, access);
    arg.as.split.by.combiner.function = combiner;
    arg.as.split.by.combiner.identity = identity;
    arg.as.split.identity_size = identity_size <= UINT32_MAX ? (uint32_t)identity_size : 0;
    return arg;
}

clutil_arg clutil_arg_as(clutil_arg arg, clutil_access_mode mode)
{
    if (arg.kind == CLUTIL_ARG_BUFFER)
        arg.as.access.mode = mode;
    else if (clu_arg_splits(&arg))
        arg.as.split.mode = mode;
    return arg;
}
