#include "commands/argument.h"

#include "base/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *describe(const clutil_arg *arg)
{
    static const char *const kinds[] = {
        [CLUTIL_ARG_BUFFER] = "a buffer",
        [CLUTIL_ARG_SIGNED] = "an integer",
        [CLUTIL_ARG_UNSIGNED] = "an integer",
        [CLUTIL_ARG_REAL] = "a floating-point number",
        [CLUTIL_ARG_VALUE] = "a CLUTIL_VALUE",
        [CLUTIL_ARG_LOCAL] = "a CLUTIL_LOCAL",
        [CLUTIL_ARG_POINTER] = "a host pointer",
        [CLUTIL_ARG_ARRAY] = "a host array, which is for clutil_parallel_launch",
        [CLUTIL_ARG_CHUNK_BEGIN] = "CLUTIL_CHUNK_BEGIN, which is for clutil_parallel_launch",
        [CLUTIL_ARG_CHUNK_COUNT] = "CLUTIL_CHUNK_COUNT, which is for clutil_parallel_launch",
        [CLUTIL_ARG_SCALAR] = "a CLUTIL_SCALAR, which is for values in a graph",
        [CLUTIL_ARG_NO_BUFFER] = "CLUTIL_NO_BUFFER",
        [CLUTIL_ARG_SAMPLER] = "a CLUTIL_SAMPLER",
    };
    if (arg->kind == CLUTIL_ARG_POINTER && !arg->as.bytes.data)
        return "NULL; for a null pointer, pass CLUTIL_NO_BUFFER";
    if (arg->kind == CLUTIL_ARG_BUFFER && arg->as.access.host)
        return "host memory";
    return (size_t)arg->kind < CLU_LENGTH(kinds) && kinds[arg->kind]
               ? kinds[arg->kind]
               : "an argument of no known kind";
}

static clutil_status refuse(const clutil_arg *arg, const char *wanted)
{
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes %s, but was given %s", wanted,
                       describe(arg));
}

/* Lanes are what must match: a float tensor suits a pointer to float4. */
static clutil_status check_element_type(clutil_type type, const struct clu_type *pointee)
{
    static const struct {
        enum clu_number_kind number;
        size_t size;
    } lanes[] = {
        [CLUTIL_INT8] = {CLU_SIGNED, 1},         [CLUTIL_UINT8] = {CLU_UNSIGNED, 1},
        [CLUTIL_INT16] = {CLU_SIGNED, 2},        [CLUTIL_UINT16] = {CLU_UNSIGNED, 2},
        [CLUTIL_INT32] = {CLU_SIGNED, 4},        [CLUTIL_UINT32] = {CLU_UNSIGNED, 4},
        [CLUTIL_INT64] = {CLU_SIGNED, 8},        [CLUTIL_UINT64] = {CLU_UNSIGNED, 8},
        [CLUTIL_HALF] = {CLU_REAL, 2},           [CLUTIL_FLOAT] = {CLU_REAL, 4},
        [CLUTIL_DOUBLE] = {CLU_REAL, 8},         [CLUTIL_COMPLEX_FLOAT] = {CLU_REAL, 4},
        [CLUTIL_COMPLEX_DOUBLE] = {CLU_REAL, 8},
    };
    if (type == CLUTIL_UNTYPED || pointee->number == CLU_NOT_A_NUMBER || pointee->size == 0)
        return CLUTIL_OK;
    const size_t room = pointee->lanes == 3 ? 4 : pointee->lanes;
    if (pointee->number == lanes[type].number && pointee->size == room * lanes[type].size)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it was given a tensor of %s, which is another type",
                       clutil_type_name(type));
}

static clutil_status bind_image(struct clu_access *access, unsigned dimensions,
                                const clutil_device *device)
{
    const clutil_image_facts *const image = clutil_image_describe(access->buffer);
    if (!image || image->dimensions != dimensions)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "it takes an image from clutil_image_create_%ud, but was given %s",
                           dimensions, image ? "one of another kind" : "a plain buffer, or a view");
    if (clu_region_bytes(&access->region) != access->buffer->size)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes a whole image, and not a part");
    access->binding = CLU_BIND_IMAGE;
    return clu_image_check(access->buffer->storage->image, device->hardware);
}

clutil_status clu_argument_to_access(struct clu_access *access, const clutil_arg *arg,
                                     const struct clu_parameter *parameter,
                                     const clutil_device *device)
{
    if (arg->kind != CLUTIL_ARG_BUFFER || arg->as.access.host)
        return refuse(arg, parameter->image_dimensions ? "an image" : "a buffer");
    if (!arg->as.access.buffer) {
        clutil_refuse_null("buffer");
        return clutil_fail(clutil_last_status(),
                           "for a null pointer, pass CLUTIL_NO_BUFFER; otherwise %s",
                           clutil_last_error());
    }
    const clutil_access_mode mode = arg->as.access.mode;
    if (parameter->read_only && mode == CLUTIL_ACCESS_OVERWRITE)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it is %s, so it cannot be CLUTIL_OVERWRITE",
                           parameter->image_dimensions ? "read_only" : "const");
    if (parameter->write_only && mode == CLUTIL_ACCESS_READ)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it is write_only, so it cannot be CLUTIL_READ");
    if (clu_access_check(access, &arg->as.access, device->context) != CLUTIL_OK)
        return clutil_last_status();
    if (parameter->read_only && mode == CLUTIL_ACCESS_DEFAULT)
        access->writes = false;
    return parameter->image_dimensions ? bind_image(access, parameter->image_dimensions, device)
                                       : check_element_type(access->buffer->type, &parameter->type);
}

size_t clu_argument_room(const clutil_arg *arg)
{
    /* No driver takes arguments nearly this large, so a larger one is refused before its copy. */
    const size_t size = arg->kind == CLUTIL_ARG_VALUE ? arg->as.bytes.size : 0;
    return size > CLU_MIB ? 0 : clu_round_up(clu_max(size, 1), sizeof(max_align_t));
}

static clutil_status to_integer(void *value, const clutil_arg *arg, const struct clu_type *type)
{
    const bool negative = arg->kind == CLUTIL_ARG_SIGNED && arg->as.signed_integer < 0;
    const uint64_t bits = arg->as.unsigned_integer;
    const uint64_t most = UINT64_MAX >> (64 - 8 * type->size + (type->number == CLU_SIGNED));
    if (negative ? type->number == CLU_UNSIGNED || ~bits > most : bits > most)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s%" PRIu64 " does not fit its type",
                           negative ? "-" : "", negative ? 0 - bits : bits);
    switch (type->size) {
    case 1:
        *(uint8_t *)value = (uint8_t)bits;
        break;
    case 2:
        *(uint16_t *)value = (uint16_t)bits;
        break;
    case 4:
        *(uint32_t *)value = (uint32_t)bits;
        break;
    default:
        *(uint64_t *)value = bits;
    }
    return CLUTIL_OK;
}

/* Rounds to nearest, by adding the power of two whose last place is the half's. */
static uint16_t to_half(double number)
{
    const uint16_t sign = signbit(number) ? 0x8000 : 0;
    if (!isfinite(number))
        return (uint16_t)(sign | (isnan(number) ? 0x7e00 : 0x7c00));
    const double magnitude = sign ? -number : number;
    unsigned exponent = 0;
    double unit = 0x1p-24;
    for (; magnitude >= 2048 * unit; exponent++)
        unit *= 2;
    const volatile double rounded = magnitude / unit + 0x1p52;
    return (uint16_t)(sign | ((exponent << 10) + (unsigned)(rounded - 0x1p52)));
}

static clutil_status to_real(void *value, const clutil_arg *arg, size_t size)
{
    const double number = arg->kind == CLUTIL_ARG_REAL     ? arg->as.real
                          : arg->kind == CLUTIL_ARG_SIGNED ? (double)arg->as.signed_integer
                                                           : (double)arg->as.unsigned_integer;
    /* From here on, a number would round to infinity. */
    const double limit = size == 2 ? 65520 : size == 4 ? 0x1.ffffffp127 : (double)INFINITY;
    if (isfinite(number) && fabs(number) >= limit)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%g does not fit its type", number);
    if (size == 2)
        *(uint16_t *)value = to_half(number);
    else if (size == 4)
        *(float *)value = isfinite(number) && fabs(number) > FLT_MAX
                              ? (number < 0 ? -FLT_MAX : FLT_MAX)
                              : (float)number;
    else
        *(double *)value = number;
    return CLUTIL_OK;
}

static clutil_status copy_value(void *value, const clutil_arg *arg, const struct clu_type *type)
{
    const size_t size = arg->as.bytes.size;
    if (type->size && size != type->size)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes %zu bytes, but the value has %zu",
                           type->size, size);
    if (!arg->as.bytes.data || size == 0 || size > clu_argument_room(arg))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the value is NULL, empty or too large");
    memcpy(value, arg->as.bytes.data, size);
    return CLUTIL_OK;
}

static clutil_status to_sampler(cl_sampler *sampler, const clutil_arg *arg,
                                const clutil_device *device)
{
    if (arg->kind != CLUTIL_ARG_SAMPLER)
        return refuse(arg, "CLUTIL_SAMPLER(flags)");
    struct clu_samplers *const samplers =
        &device->context->devices[device->hardware->index].samplers;
    *sampler = clu_sampler_for(samplers, device->hardware, arg->as.unsigned_integer);
    return *sampler ? CLUTIL_OK : clutil_last_status();
}

clutil_status clu_argument_to_value(void *value, size_t *size, const clutil_arg *arg,
                                    const struct clu_parameter *parameter,
                                    const clutil_device *device)
{
    const struct clu_type *const type = &parameter->type;
    if (parameter->kind == CLU_PARAMETER_SAMPLER) {
        *size = sizeof(cl_sampler);
        return to_sampler(value, arg, device);
    }
    if (parameter->kind == CLU_PARAMETER_OPAQUE)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "only a foreign command can pass that type");
    if (parameter->kind == CLU_PARAMETER_LOCAL) {
        if (arg->kind != CLUTIL_ARG_LOCAL)
            return refuse(arg, "CLUTIL_LOCAL(bytes)");
        *size = clu_max(arg->as.bytes.size, 1);
        return CLUTIL_OK;
    }
    if (arg->kind == CLUTIL_ARG_VALUE) {
        *size = arg->as.bytes.size;
        return copy_value(value, arg, type);
    }

    *size = type->size;
    const bool integer = arg->kind == CLUTIL_ARG_SIGNED || arg->kind == CLUTIL_ARG_UNSIGNED;
    if (type->number == CLU_NOT_A_NUMBER || type->lanes != 1 || type->size == 0 || type->size > 8)
        return refuse(arg, "CLUTIL_VALUE(variable)");
    if (type->number != CLU_REAL)
        return integer ? to_integer(value, arg, type) : refuse(arg, "an integer");
    return integer || arg->kind == CLUTIL_ARG_REAL ? to_real(value, arg, type->size)
                                                   : refuse(arg, "a number");
}
