#include "device/hardware.h"

#include "base/error.h"
#include "base/log.h"
#include "base/numbers.h"
#include "device/ask.h"
#include "device/facts.h"
#include "device/process-state.h"
#include "device/selection.h"
#include "device/subdevices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The rest is for the driver, compiled programs and other processes. */
#define DEFAULT_MEMORY_SHARE 0.85

enum { MOST_SERIALS = 1024 };

/* While one thread's first call sets a driver up, another's may be told that it has no devices. */
static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_bool serials_taken[MOST_SERIALS + 1];

/* A serial is part of a program's cache key. The lowest free one is the same in every run. */
static unsigned take_serial(void)
{
    unsigned serial = 1;
    while (serial < MOST_SERIALS && atomic_exchange(&serials_taken[serial], true))
        serial++;
    return serial;
}

static clutil_status select_devices(struct clu_selection *selection,
                                    const struct clu_inventory *inventory,
                                    const struct clu_settings *settings)
{
    if (settings->devices)
        return clu_select(selection, inventory, settings->devices, settings->devices_origin);
    struct clu_rank rank;
    const clutil_status status = clu_rank_read(&rank);
    if (status != CLUTIL_OK)
        return status;
    if (rank.count != 1)
        clu_log(settings, CLUTIL_LOG_INFO, "taking local rank %zu's share of the devices",
                rank.index);
    return clu_select_default(selection, inventory, rank);
}

/* How many opened devices, here and in other ranks, draw on one device's memory. */
static size_t count_sharers(const struct clu_inventory *inventory,
                            const struct clu_selection *selection, size_t device)
{
    const size_t card = clu_inventory_preferred(inventory, device);
    size_t count = 0;
    for (size_t i = 0; i < selection->count; i++)
        count += clu_inventory_preferred(inventory, selection->picks[i].device) == card;
    return count * selection->ranks;
}

static size_t budget_of(const struct clu_settings *settings, size_t memory, size_t sharers)
{
    if (settings->memory_bytes > 0)
        return clu_min(settings->memory_bytes, memory);
    const double share = settings->memory_share > 0 ? settings->memory_share
                                                    : DEFAULT_MEMORY_SHARE / (double)sharers;
    return clu_max((size_t)((double)memory * share), 1);
}

static clutil_status create_context(struct clu_hardware *device)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    cl_int code = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        return CLUTIL_OK;
    const clutil_status status = clutil_fail_cl(code, "clCreateContext");
    return clutil_fail(status, "cannot open %s: %s", device->facts.name, clutil_last_error());
}

static clutil_status open_device(struct clu_hardware *device, const struct clu_hardware *whole,
                                 const struct clu_pick *pick)
{
    device->platform = whole->platform;
    device->id = whole->id;
    if ((pick->parts > 1 && clu_subdevice(whole, pick->part, pick->parts, &device->id)) ||
        clu_facts_read(device))
        return clutil_last_status();
    return create_context(device);
}

static uint64_t identity_of(const clutil_device_facts *facts)
{
    uint64_t hash = clu_hash(0, &facts->compute_units, sizeof facts->compute_units);
    const char *const names[] = {facts->platform, facts->name, facts->driver_version};
    for (size_t i = 0; i < CLU_LENGTH(names); i++)
        hash = clu_hash(hash, names[i], strlen(names[i]));
    return hash;
}

static void enrol(struct clu_hardware *device, size_t index, const struct clu_settings *settings,
                  size_t sharers)
{
    if (device->quirks.needs_driver_lock)
        clu_driver_lock_require();
    device->index = index;
    device->identity = identity_of(&device->facts);
    device->serial = device->quirks.guards_grids ? take_serial() : 0;
    device->budget = budget_of(settings, device->facts.memory, sharers);
}

static clutil_status open_selection(const struct clu_settings *settings,
                                    const struct clu_inventory *inventory,
                                    const struct clu_selection *selection,
                                    struct clu_hardware **opened)
{
    struct clu_hardware *const devices = calloc(selection->count, sizeof *devices);
    if (!devices)
        return clu_fail_memory();
    for (size_t i = 0; i < selection->count; i++) {
        const struct clu_pick *const pick = &selection->picks[i];
        struct clu_hardware *const device = &devices[i];
        const clutil_status status = open_device(device, &inventory->devices[pick->device], pick);
        if (status != CLUTIL_OK) {
            clu_hardware_close(devices, selection->count);
            return status;
        }
        enrol(device, i, settings, count_sharers(inventory, selection, pick->device));
        clu_log(settings, CLUTIL_LOG_INFO,
                "device %zu: %s (the machine's device %zu), %zu compute units, budget %zu MiB", i,
                device->facts.name, pick->device, device->facts.compute_units,
                device->budget / CLU_MIB);
    }
    *opened = devices;
    return CLUTIL_OK;
}

clutil_status clu_hardware_open(const struct clu_settings *settings, struct clu_hardware **devices,
                                size_t *count)
{
    struct clu_inventory inventory;
    struct clu_selection selection = {0};
    *devices = NULL;

    pthread_mutex_lock(&discovery_lock);
    clutil_status status = clu_inventory_take(&inventory, settings);
    clu_note_driver_sigfpe(); /* now, because clCreateContext on Intel's CPU runtime replaces it */
    if (status == CLUTIL_OK)
        status = select_devices(&selection, &inventory, settings);
    if (status == CLUTIL_OK)
        status = open_selection(settings, &inventory, &selection, devices);
    pthread_mutex_unlock(&discovery_lock);

    *count = status == CLUTIL_OK ? selection.count : 0;
    free(selection.picks);
    clu_inventory_free(&inventory);
    return status;
}

static clutil_status adopt_device(struct clu_hardware *device, clutil_cl_device given)
{
    device->id = given.id;
    struct clu_inquiry inquiry = {device, CLUTIL_OK};
    clu_ask(&inquiry, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &device->platform);
    if (inquiry.status || clu_facts_read(device))
        return clutil_last_status();
    /* Not every driver lists a context's sub-devices, but each checks a queue's. */
    cl_int code = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(given.context, given.id, 0, &code);
    if (code == CL_INVALID_DEVICE)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s is not in the cl_context that came with it",
                           device->facts.name);
    if (clu_check_cl(code, "clCreateCommandQueue"))
        return clutil_last_status();
    clReleaseCommandQueue(queue);
    clRetainContext(device->context = given.context);
    clRetainDevice(given.id);
    device->is_adopted = true;
    return CLUTIL_OK;
}

clutil_status clu_hardware_adopt(const struct clu_settings *settings, const clutil_cl_device *given,
                                 size_t count, struct clu_hardware **devices)
{
    struct clu_hardware *const adopted = calloc(count, sizeof *adopted);
    if (!adopted)
        return clu_fail_memory();
    for (size_t i = 0; i < count; i++) {
        const clutil_status status = adopt_device(&adopted[i], given[i]);
        if (status != CLUTIL_OK) {
            clu_hardware_close(adopted, count);
            return status;
        }
        size_t sharers = 1;
        for (size_t j = 0; j < count; j++)
            sharers += j != i && given[j].id == given[i].id;
        enrol(&adopted[i], i, settings, sharers);
    }
    *devices = adopted;
    return CLUTIL_OK;
}

void clu_hardware_close(struct clu_hardware *devices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (devices[i].context)
            clReleaseContext(devices[i].context);
        if (devices[i].is_adopted)
            clReleaseDevice(devices[i].id);
        clu_facts_free(&devices[i].facts);
        atomic_store(&serials_taken[devices[i].serial], false);
    }
    free(devices);
}
