#include "device/inventory.h"

#include "base/error.h"
#include "base/log.h"
#include "device/facts.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

/* One broken driver must not hide the others' devices. Only a lack of host memory stops us. */
static clutil_status skip_if_broken(struct clu_inventory *inventory, clutil_status status,
                                    const struct clu_settings *settings, const char *what,
                                    size_t platform)
{
    if (status == CLUTIL_OK || status == CLUTIL_ERROR_HOST_MEMORY)
        return status;
    clu_log(settings, CLUTIL_LOG_INFO, "skipping %s %zu: %s", what, platform, clutil_last_error());
    if (status != CLUTIL_ERROR_NO_DEVICE)
        snprintf(inventory->skipped, sizeof inventory->skipped, "%s %zu: %s", what, platform,
                 clutil_last_error());
    return CLUTIL_OK;
}

static clutil_status add_device(struct clu_inventory *inventory, cl_platform_id platform,
                                cl_device_id id)
{
    struct clu_hardware *const devices =
        realloc(inventory->devices, (inventory->count + 1) * sizeof *devices);
    if (!devices)
        return clu_fail_memory();
    inventory->devices = devices;

    struct clu_hardware *const device = &devices[inventory->count];
    *device = (struct clu_hardware){.index = inventory->count, .platform = platform, .id = id};
    const clutil_status status = clu_facts_read(device);
    if (status == CLUTIL_OK)
        inventory->count++;
    return status;
}

static clutil_status add_platform(struct clu_inventory *inventory, cl_platform_id platform,
                                  size_t number, const struct clu_settings *settings)
{
    cl_uint count = 0;
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND)
        return clutil_fail_cl(code, "listing its devices");
    if (code == CL_DEVICE_NOT_FOUND || count == 0)
        return clutil_fail(CLUTIL_ERROR_NO_DEVICE, "it has no devices");

    cl_device_id *const ids = calloc(count, sizeof *ids);
    if (!ids)
        return clu_fail_memory();
    clutil_status status = clu_check_cl(
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL), "listing its devices");
    for (size_t i = 0; i < count && status == CLUTIL_OK; i++)
        status = skip_if_broken(inventory, add_device(inventory, platform, ids[i]), settings,
                                "a device of platform", number);
    free(ids);
    return status;
}

static clutil_status add_platforms(struct clu_inventory *inventory, cl_uint count,
                                   const struct clu_settings *settings)
{
    cl_platform_id *const platforms = calloc(count, sizeof *platforms);
    if (!platforms)
        return clu_fail_memory();
    clutil_status status =
        clu_check_cl(clGetPlatformIDs(count, platforms, NULL), "listing the OpenCL platforms");
    for (size_t i = 0; i < count && status == CLUTIL_OK; i++)
        status = skip_if_broken(inventory, add_platform(inventory, platforms[i], i, settings),
                                settings, "platform", i);
    free(platforms);
    return status;
}

clutil_status clu_inventory_take(struct clu_inventory *inventory,
                                 const struct clu_settings *settings)
{
    *inventory = (struct clu_inventory){0};
    cl_uint platforms = 0;
    const cl_int code = clGetPlatformIDs(0, NULL, &platforms);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
        return clutil_fail_cl(code, "listing the OpenCL platforms");
    if (code == CL_PLATFORM_NOT_FOUND_KHR || platforms == 0)
        return clutil_fail(CLUTIL_ERROR_NO_DEVICE,
                           "there is no OpenCL platform: install your GPU's OpenCL driver, or PoCL "
                           "for the CPU");

    clutil_status status = add_platforms(inventory, platforms, settings);
    if (status == CLUTIL_OK && inventory->count == 0)
        status = clutil_fail(CLUTIL_ERROR_NO_DEVICE,
                             "no OpenCL platform has a device that works (%u tried; the last: %s)",
                             platforms, clutil_last_error());
    if (status != CLUTIL_OK)
        clu_inventory_free(inventory);
    return status;
}

/* Within one platform, devices with one address are parts of a card. Two CPU drivers stay apart,
 * as neither is known to be the better. A loader may also list one driver twice. */
static bool are_one_card(const struct clu_hardware *a, const struct clu_hardware *b)
{
    if (a->platform == b->platform)
        return a == b || (a->id && a->id == b->id);
    return a->facts.kind != CLUTIL_DEVICE_CPU && clu_card_is(&a->card, &b->card);
}

size_t clu_inventory_preferred(const struct clu_inventory *inventory, size_t device)
{
    const struct clu_hardware *const devices = inventory->devices;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < inventory->count; i++)
        if (are_one_card(&devices[i], &devices[device]) &&
            (best == SIZE_MAX ||
             (devices[best].quirks.yields_to_vendor && !devices[i].quirks.yields_to_vendor)))
            best = i;
    return best;
}

void clu_inventory_free(struct clu_inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++)
        clu_facts_free(&inventory->devices[i].facts);
    free(inventory->devices);
    *inventory = (struct clu_inventory){0};
}
