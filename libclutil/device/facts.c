#include "device/facts.h"

#include "base/error.h"
#include "base/text.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

/* A run of queries. After the first failure the rest do nothing, so one check serves them all. */
struct inquiry {
    const struct clu_hardware *device;
    clutil_status status;
};

static void ask(struct inquiry *inquiry, cl_uint what, size_t size, void *value, size_t *needed)
{
    if (inquiry->status != CLUTIL_OK)
        return;
    const struct clu_hardware *const device = inquiry->device;
    const cl_int code = what == CL_PLATFORM_NAME
                            ? clGetPlatformInfo(device->platform, what, size, value, needed)
                            : clGetDeviceInfo(device->id, what, size, value, needed);
    inquiry->status = clu_check_cl(code, "asking a device about itself");
}

static size_t ask_uint(struct inquiry *inquiry, cl_device_info what)
{
    cl_uint value = 0;
    ask(inquiry, what, sizeof value, &value, NULL);
    return value;
}

static size_t ask_bytes(struct inquiry *inquiry, cl_device_info what)
{
    cl_ulong value = 0;
    ask(inquiry, what, sizeof value, &value, NULL);
    return value < SIZE_MAX ? (size_t)value : SIZE_MAX;
}

/* An answer of any length, from malloc, with `padding` zeros after it. */
static void *ask_array(struct inquiry *inquiry, cl_uint what, size_t padding)
{
    size_t size = 0;
    ask(inquiry, what, 0, NULL, &size);
    if (inquiry->status != CLUTIL_OK)
        return NULL;
    void *const value = calloc(size + padding, 1);
    if (!value)
        inquiry->status = clu_fail_memory();
    else if (size > 0)
        ask(inquiry, what, size, value, NULL);
    return value;
}

/* Some drivers pad their names with blanks. */
static char *ask_string(struct inquiry *inquiry, cl_uint what)
{
    char *const string = ask_array(inquiry, what, 1);
    if (string) {
        const struct clu_text trimmed = clu_text_of(string);
        memmove(string, trimmed.at, trimmed.length);
        string[trimmed.length] = '\0';
    }
    return string;
}

static clutil_device_kind ask_kind(struct inquiry *inquiry)
{
    cl_device_type type = 0;
    ask(inquiry, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_GPU)
        return CLUTIL_DEVICE_GPU;
    return type & CL_DEVICE_TYPE_CPU ? CLUTIL_DEVICE_CPU : CLUTIL_DEVICE_ACCELERATOR;
}

static bool has_extension(const char *extensions, const char *name)
{
    for (struct clu_text list = clu_text_of(extensions); list.length > 0;)
        if (clu_text_is(clu_text_take_item(&list, ' '), name))
            return true;
    return false;
}

static void ask_limits(struct inquiry *inquiry, struct clu_hardware *device)
{
    clutil_device_facts *const facts = &device->facts;
    facts->compute_units = ask_uint(inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    facts->clock_mhz = ask_uint(inquiry, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    facts->memory = ask_bytes(inquiry, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->max_buffer_size = ask_bytes(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    facts->local_memory = ask_bytes(inquiry, CL_DEVICE_LOCAL_MEM_SIZE);
    ask(inquiry, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &facts->max_group_size, NULL);
    const size_t alignment_bits = ask_uint(inquiry, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    facts->alignment = alignment_bits >= 8 ? alignment_bits / 8 : 1;

    size_t *const extents =
        ask_array(inquiry, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof device->max_group_extent);
    if (extents)
        memcpy(device->max_group_extent, extents, sizeof device->max_group_extent);
    free(extents);
}

clutil_status clu_facts_read(struct clu_hardware *device)
{
    struct inquiry inquiry = {device, CLUTIL_OK};
    clutil_device_facts *const facts = &device->facts;
    facts->name = ask_string(&inquiry, CL_DEVICE_NAME);
    facts->vendor = ask_string(&inquiry, CL_DEVICE_VENDOR);
    facts->platform = ask_string(&inquiry, CL_PLATFORM_NAME);
    facts->opencl_version = ask_string(&inquiry, CL_DEVICE_VERSION);
    facts->driver_version = ask_string(&inquiry, CL_DRIVER_VERSION);
    facts->kind = ask_kind(&inquiry);
    facts->shares_host_memory = ask_uint(&inquiry, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
    ask_limits(&inquiry, device);

    char *const extensions = ask_string(&inquiry, CL_DEVICE_EXTENSIONS);
    facts->has_double = has_extension(extensions, "cl_khr_fp64");
    facts->has_half = has_extension(extensions, "cl_khr_fp16");
    if (has_extension(extensions, "cl_nv_device_attribute_query"))
        facts->nvidia_capability = 10 * ask_uint(&inquiry, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                   ask_uint(&inquiry, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    free(extensions);

    if (ask_uint(&inquiry, CL_DEVICE_AVAILABLE) == CL_FALSE && inquiry.status == CLUTIL_OK)
        inquiry.status = clutil_fail(CLUTIL_ERROR_NO_DEVICE, "%s is not available", facts->name);
    if (inquiry.status != CLUTIL_OK) {
        clu_facts_free(facts);
        return inquiry.status;
    }
    device->quirks = clu_quirks_of(facts);
    return CLUTIL_OK;
}

void clu_facts_free(clutil_device_facts *facts)
{
    free((void *)facts->name);
    free((void *)facts->vendor);
    free((void *)facts->platform);
    free((void *)facts->opencl_version);
    free((void *)facts->driver_version);
    *facts = (clutil_device_facts){0};
}

const char *clu_kind_name(clutil_device_kind kind)
{
    if (kind == CLUTIL_DEVICE_CPU)
        return "cpu";
    return kind == CLUTIL_DEVICE_GPU ? "gpu" : "accelerator";
}
