/* Platforms and devices, and their disguises. */
#include "layer.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 32, MAX_TEXT = 8192 };

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    layer_lock();
    const cl_uint times = settings.platforms_twice ? 2 : 1;
    cl_int code = layer_unlock(fault_of_call(__func__, NO_DEVICE));
    cl_uint found = 0;
    if (code == CL_SUCCESS)
        code = real.clGetPlatformIDs(room, platforms, &found);
    for (cl_uint i = found; i < found * times && i < room; i++)
        platforms[i] = platforms[i - found];
    if (count)
        *count = found * times;
    return code;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                         size_t *size)
{
    layer_lock();
    const char *const disguise = settings.nvidia ? "NVIDIA CUDA"
                                 : settings.amd  ? "AMD Accelerated Parallel Processing"
                                                 : NULL;
    const cl_int code = layer_unlock(fault_of_call(__func__, NO_DEVICE));
    if (code)
        return code;
    return disguise && name == CL_PLATFORM_NAME
               ? answer(disguise, strlen(disguise) + 1, room, value, size)
               : real.clGetPlatformInfo(platform, name, room, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    const cl_int code = call_begin(__func__, NULL, STRICT_ANY_OBJECT);
    return code ? code : real.clGetDeviceIDs(platform, type, room, devices, count);
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint room, cl_device_id *devices, cl_uint *count)
{
    cl_uint made = 0;
    cl_int code = call_begin(__func__, NULL, STRICT_ANY_OBJECT);
    if (code == CL_SUCCESS)
        code = real.clCreateSubDevices(device, properties, room, devices, &made);
    for (cl_uint i = 0; code == CL_SUCCESS && devices && i < made; i++)
        call_made(devices[i], STRICT_SUB_DEVICE, NULL, code, NULL);
    if (count)
        *count = made;
    return code;
}

static cl_device_id root_of(cl_device_id device)
{
    cl_device_id parent = NULL;
    real.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
    return parent ? root_of(parent) : device;
}

static bool is_among(cl_device_id device, uint32_t chosen)
{
    if (chosen == 0)
        return false;

    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count = 0;
    real.clGetPlatformIDs(MAX_LISTED, platforms, &platform_count);
    device = root_of(device);
    for (cl_uint p = 0; p < platform_count && p < MAX_LISTED; p++) {
        cl_device_id devices[MAX_LISTED];
        cl_uint count = 0;
        real.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count);
        for (cl_uint d = 0; d < count && d < MAX_LISTED; d++, chosen >>= 1)
            if (devices[d] == device)
                return chosen & 1;
    }
    return false;
}

struct question {
    cl_device_id device;
    cl_device_info name;
    size_t room;
    void *value;
    size_t *size;
};

enum { UNDISGUISED = 1 }; /* no error code is positive */

#define REPLY(q, type, ...)                                                                        \
    answer(&(type){__VA_ARGS__}, sizeof(type), (q).room, (q).value, (q).size)

static cl_int reply_text(struct question q, const char *text)
{
    return answer(text, strlen(text) + 1, q.room, q.value, q.size);
}

static cl_int reply_with_extension(struct question q, const char *added)
{
    char own[MAX_TEXT] = "", all[2 * MAX_TEXT];
    real.clGetDeviceInfo(q.device, CL_DEVICE_EXTENSIONS, sizeof own, own, NULL);
    snprintf(all, sizeof all, "%s %s", own, added);
    return reply_text(q, all);
}

static cl_int reply_without_extension(struct question q, const char *removed)
{
    char own[MAX_TEXT] = "";
    real.clGetDeviceInfo(q.device, CL_DEVICE_EXTENSIONS, sizeof own, own, NULL);
    char *const found = strstr(own, removed);
    if (found)
        memset(found, ' ', strlen(removed));
    return reply_text(q, own);
}

static cl_int reply_as_nvidia(struct question q, unsigned capability)
{
    switch (q.name) {
    case CL_DEVICE_VENDOR:
        return reply_text(q, "NVIDIA Corporation");
    case CL_DEVICE_VENDOR_ID:
        return REPLY(q, cl_uint, 0x10de);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return REPLY(q, cl_uint, 132);
    case CL_DEVICE_EXTENSIONS:
        return reply_with_extension(q, "cl_nv_device_attribute_query");
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return REPLY(q, cl_uint, capability / 10);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return REPLY(q, cl_uint, capability % 10);
    default:
        return UNDISGUISED;
    }
}

static cl_int reply_as_amd(struct question q)
{
    switch (q.name) {
    case CL_DEVICE_NAME:
        return reply_text(q, "gfx1100");
    case CL_DEVICE_BOARD_NAME_AMD:
        return reply_text(q, "AMD Radeon RX 7900 XTX");
    case CL_DEVICE_EXTENSIONS:
        return reply_with_extension(q, "cl_amd_device_attribute_query");
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return REPLY(q, size_t, 256);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD:
        return REPLY(q, size_t, 1024);
    case CL_DEVICE_TOPOLOGY_AMD:
        return CL_INVALID_VALUE;
    default:
        return UNDISGUISED;
    }
}

static cl_int reply_as_intel_gpu(struct question q)
{
    if (q.name == CL_DEVICE_EXTENSIONS)
        return reply_with_extension(q, "cl_intel_mem_force_host_memory");
    return q.name == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? REPLY(q, cl_ulong, STRICT_INTEL_MAX_BUFFER)
                                                  : UNDISGUISED;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size)
{
    layer_lock();
    const struct layer_settings now = settings;
    const cl_int code = layer_unlock(fault_of_call(__func__, NO_DEVICE));
    if (code)
        return code;

    const struct question q = {device, name, room, value, size};
    if (name == CL_DRIVER_VERSION && now.driver_version)
        return reply_text(q, now.driver_version);
    if (name == CL_DEVICE_TYPE && is_among(device, now.gpus))
        return REPLY(q, cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && is_among(device, now.discrete | now.gpus))
        return REPLY(q, cl_bool, CL_FALSE);
    if (name == CL_DEVICE_EXTENSIONS && is_among(device, now.without_double))
        return reply_without_extension(q, "cl_khr_fp64");
    const cl_int reply = now.nvidia      ? reply_as_nvidia(q, now.nvidia_capability)
                         : now.amd       ? reply_as_amd(q)
                         : now.intel_gpu ? reply_as_intel_gpu(q)
                                         : UNDISGUISED;
    return reply != UNDISGUISED ? reply : real.clGetDeviceInfo(device, name, room, value, size);
}
