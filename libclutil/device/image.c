#include "device/image.h"

#include "base/error.h"
#include "base/numbers.h"
#include "device/ask.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *name;
    cl_channel_order order;
    size_t count;
} channels[] = {
    [CLUTIL_CHANNELS_R] = {"R", CL_R, 1},
    [CLUTIL_CHANNELS_RG] = {"RG", CL_RG, 2},
    [CLUTIL_CHANNELS_RGBA] = {"RGBA", CL_RGBA, 4},
    [CLUTIL_CHANNELS_BGRA] = {"BGRA", CL_BGRA, 4},
};

/* 0 if OpenCL has none. */
static cl_channel_type channel_type(clutil_pixel_format format)
{
    static const cl_channel_type types[][2] = {
        [CLUTIL_INT8] = {CL_SIGNED_INT8, CL_SNORM_INT8},
        [CLUTIL_UINT8] = {CL_UNSIGNED_INT8, CL_UNORM_INT8},
        [CLUTIL_INT16] = {CL_SIGNED_INT16, CL_SNORM_INT16},
        [CLUTIL_UINT16] = {CL_UNSIGNED_INT16, CL_UNORM_INT16},
        [CLUTIL_INT32] = {CL_SIGNED_INT32, 0},
        [CLUTIL_UINT32] = {CL_UNSIGNED_INT32, 0},
        [CLUTIL_HALF] = {CL_HALF_FLOAT, 0},
        [CLUTIL_FLOAT] = {CL_FLOAT, 0},
    };
    return (size_t)format.type < CLU_LENGTH(types) ? types[format.type][format.normalized] : 0;
}

static clutil_status check_facts(const clutil_image_facts *facts)
{
    const clutil_pixel_format format = facts->format;
    if (format.channels < CLUTIL_CHANNELS_R || format.channels > CLUTIL_CHANNELS_BGRA)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not a clutil_channels",
                           (int)format.channels);
    if (!channel_type(format))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "OpenCL has no images of %s%s",
                           format.normalized ? "normalized " : "", clutil_type_name(format.type));
    if (facts->width == 0 || facts->height == 0 || facts->depth == 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "an image of %zu x %zu x %zu has no pixels",
                           facts->width, facts->height, facts->depth);
    return CLUTIL_OK;
}

static cl_mem_object_type object_type(const struct clu_image *image)
{
    return image->facts.dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

static bool has_format(const struct clu_image *image, const struct clu_hardware *device)
{
    cl_image_format formats[1024]; /* more than OpenCL defines */
    cl_uint count = 0;
    clGetSupportedImageFormats(device->context, CL_MEM_READ_WRITE, object_type(image),
                               CLU_LENGTH(formats), formats, &count);
    for (size_t i = 0; i < clu_min(count, CLU_LENGTH(formats)); i++)
        if (formats[i].image_channel_order == image->format.image_channel_order &&
            formats[i].image_channel_data_type == image->format.image_channel_data_type)
            return true;
    return false;
}

static const char *obstacle_on(const struct clu_image *image, const struct clu_hardware *device)
{
    static const cl_device_info limits[2][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, 0},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}};
    const clutil_image_facts *const facts = &image->facts;
    const size_t extents[] = {facts->width, facts->height, facts->depth};
    struct clu_inquiry inquiry = {device, CLUTIL_OK};
    if (!clu_ask_uint(&inquiry, CL_DEVICE_IMAGE_SUPPORT))
        return "no images";
    for (size_t d = 0; d < clu_min(facts->dimensions, CLU_LENGTH(extents)); d++) {
        size_t most = 0;
        clu_ask(&inquiry, limits[facts->dimensions == 3][d], sizeof most, &most);
        if (extents[d] > most)
            return "no images that large";
    }
    return has_format(image, device) ? NULL : "no images of that format";
}

clutil_status clu_image_check(const struct clu_image *image, const struct clu_hardware *device)
{
    const clutil_image_facts *const facts = &image->facts;
    if (!image->obstacles[device->index])
        return CLUTIL_OK;
    return clutil_fail(
        CLUTIL_ERROR_UNSUPPORTED, "a %u-D image of %zu x %zu x %zu, with %s of %s%s: %s has %s",
        facts->dimensions, facts->width, facts->height, facts->depth,
        channels[facts->format.channels].name, facts->format.normalized ? "normalized " : "",
        clutil_type_name(facts->format.type), device->facts.name, image->obstacles[device->index]);
}

struct clu_image *clu_image_create(clutil_image_facts facts, const struct clu_hardware *devices,
                                   size_t count)
{
    if (check_facts(&facts) != CLUTIL_OK)
        return NULL;
    struct clu_image *const image = calloc(1, sizeof *image + count * sizeof *image->obstacles);
    if (!image) {
        clu_fail_memory();
        return NULL;
    }
    facts.pixel_size = channels[facts.format.channels].count * clutil_type_size(facts.format.type);
    *image = (struct clu_image){
        facts, {channels[facts.format.channels].order, channel_type(facts.format)}};
    bool possible = false;
    for (size_t i = 0; i < count; i++) {
        image->obstacles[i] = obstacle_on(image, &devices[i]);
        possible = possible || !image->obstacles[i];
    }
    if (possible)
        return image;
    clu_image_check(image, devices);
    free(image);
    return NULL;
}

cl_mem clu_image_allocate(const struct clu_image *image, const struct clu_hardware *device,
                          cl_int *code)
{
    const cl_image_desc shape = {.image_type = object_type(image),
                                 .image_width = image->facts.width,
                                 .image_height = image->facts.height,
                                 .image_depth = image->facts.depth};
    return clCreateImage(device->context, CL_MEM_READ_WRITE, &image->format, &shape, NULL, code);
}

/* ---- Samplers ---- */

/* 0 if the flags make no sampler. */
static cl_addressing_mode addressing_of(uint64_t flags)
{
    const bool normalized = flags & CLUTIL_COORDS_NORMALIZED;
    switch (flags - flags % CLUTIL_ADDRESS_CLAMP) {
    case CLUTIL_ADDRESS_CLAMP_TO_EDGE:
        return CL_ADDRESS_CLAMP_TO_EDGE;
    case CLUTIL_ADDRESS_CLAMP:
        return CL_ADDRESS_CLAMP;
    case CLUTIL_ADDRESS_NONE:
        return CL_ADDRESS_NONE;
    case CLUTIL_ADDRESS_REPEAT:
        return normalized ? CL_ADDRESS_REPEAT : 0;
    case CLUTIL_ADDRESS_MIRRORED_REPEAT:
        return normalized ? CL_ADDRESS_MIRRORED_REPEAT : 0;
    default:
        return 0;
    }
}

cl_sampler clu_sampler_for(struct clu_samplers *samplers, const struct clu_hardware *device,
                           uint64_t flags)
{
    if (!addressing_of(flags)) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT,
                    "%" PRIu64 " is no sampler: it takes one CLUTIL_ADDRESS_ flag, and to repeat, "
                    "CLUTIL_COORDS_NORMALIZED",
                    flags);
        return NULL;
    }
    cl_sampler known = atomic_load(&samplers->made[flags]);
    if (known)
        return known;
    cl_int code = CL_SUCCESS;
    cl_sampler made = clCreateSampler(
        device->context, (flags & CLUTIL_COORDS_NORMALIZED) != 0, addressing_of(flags),
        flags & CLUTIL_FILTER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &code);
    if (clu_check_cl(code, "clCreateSampler") != CLUTIL_OK)
        return NULL;
    if (atomic_compare_exchange_strong(&samplers->made[flags], &known, made))
        return made;
    clReleaseSampler(made);
    return known;
}

void clu_samplers_destroy(struct clu_samplers *samplers)
{
    for (size_t i = 0; i < CLU_LENGTH(samplers->made); i++)
        if (samplers->made[i])
            clReleaseSampler(samplers->made[i]);
}
