#include "device/facts.h"

#include "base/text.h"
#include "device/ask.h"

#include <stdlib.h>
#include <string.h>

/* Older copies of <CL/cl_ext.h> lack some of these. */
enum {
    CAPABILITY_MAJOR_NV = 0x4000,
    CAPABILITY_MINOR_NV = 0x4001,
    MAX_WORK_GROUP_SIZE_AMD = 0x4031,
    BOARD_NAME_AMD = 0x4038,
};

static clutil_device_kind ask_kind(struct clu_inquiry *inquiry)
{
    cl_device_type type = 0;
    clu_ask(inquiry, CL_DEVICE_TYPE, sizeof type, &type);
    if (type & CL_DEVICE_TYPE_GPU)
        return CLUTIL_DEVICE_GPU;
    return type & CL_DEVICE_TYPE_CPU ? CLUTIL_DEVICE_CPU : CLUTIL_DEVICE_ACCELERATOR;
}

static void ask_limits(struct clu_inquiry *inquiry, struct clu_hardware *device)
{
    clutil_device_facts *const facts = &device->facts;
    facts->compute_units = clu_ask_uint(inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    facts->clock_mhz = clu_ask_uint(inquiry, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    facts->memory = clu_ask_bytes(inquiry, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->max_buffer_size = clu_ask_bytes(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    facts->local_memory = clu_ask_bytes(inquiry, CL_DEVICE_LOCAL_MEM_SIZE);
    clu_ask(inquiry, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &facts->max_group_size);
    device->max_required_group = facts->max_group_size;
    const size_t alignment_bits = clu_ask_uint(inquiry, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    facts->alignment = alignment_bits >= 8 ? alignment_bits / 8 : 1;

    size_t *const extents =
        clu_ask_array(inquiry, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof device->max_group_extent);
    if (extents)
        memcpy(device->max_group_extent, extents, sizeof device->max_group_extent);
    free(extents);
}

static void ask_extensions(struct clu_inquiry *inquiry, struct clu_hardware *device)
{
    clutil_device_facts *const facts = &device->facts;
    char *const extensions = clu_ask_string(inquiry, CL_DEVICE_EXTENSIONS);
    facts->has_double = clu_text_has_word(extensions, "cl_khr_fp64");
    facts->has_half = clu_text_has_word(extensions, "cl_khr_fp16");
    if (clu_text_has_word(extensions, "cl_nv_device_attribute_query"))
        facts->nvidia_capability = 10 * clu_ask_uint(inquiry, CAPABILITY_MAJOR_NV) +
                                   clu_ask_uint(inquiry, CAPABILITY_MINOR_NV);
    /* AMD names a device after its chip, such as gfx1100, and gives its preferred group size as the
     * largest. Source: clGetDeviceInfo in ROCm's clr. */
    if (clu_text_has_word(extensions, "cl_amd_device_attribute_query")) {
        clu_ask_if_known(inquiry, BOARD_NAME_AMD, sizeof device->board - 1, device->board);
        clu_ask_if_known(inquiry, MAX_WORK_GROUP_SIZE_AMD, sizeof(size_t),
                         &device->max_required_group);
    }
    device->card = clu_card_ask(inquiry, extensions);
    if (inquiry->status == CLUTIL_OK)
        device->quirks = clu_quirks_of(facts, extensions);
    free(extensions);
}

static clutil_status check_usable(const clutil_device_facts *facts, bool available)
{
    struct clu_text version = clu_text_of(facts->opencl_version);
    if (clu_text_take(&version, "OpenCL 1.0") || clu_text_take(&version, "OpenCL 1.1"))
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "%s has %s, and clutil needs OpenCL 1.2",
                           facts->name, facts->opencl_version);
    return available ? CLUTIL_OK
                     : clutil_fail(CLUTIL_ERROR_NO_DEVICE, "%s is not available", facts->name);
}

clutil_status clu_facts_read(struct clu_hardware *device)
{
    struct clu_inquiry inquiry = {device, CLUTIL_OK};
    clutil_device_facts *const facts = &device->facts;
    facts->name = clu_ask_string(&inquiry, CL_DEVICE_NAME);
    facts->opencl_version = clu_ask_string(&inquiry, CL_DEVICE_VERSION);
    const bool available = clu_ask_uint(&inquiry, CL_DEVICE_AVAILABLE) != CL_FALSE;
    if (inquiry.status == CLUTIL_OK)
        inquiry.status = check_usable(facts, available);

    facts->vendor = clu_ask_string(&inquiry, CL_DEVICE_VENDOR);
    facts->platform = clu_ask_string(&inquiry, CL_PLATFORM_NAME);
    facts->driver_version = clu_ask_string(&inquiry, CL_DRIVER_VERSION);
    facts->kind = ask_kind(&inquiry);
    facts->shares_host_memory = clu_ask_uint(&inquiry, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
    ask_limits(&inquiry, device);
    ask_extensions(&inquiry, device);
    if (inquiry.status != CLUTIL_OK)
        clu_facts_free(facts);
    return inquiry.status;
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
