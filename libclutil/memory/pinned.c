#include "memory/pinned.h"

#include "base/bulk-copy.h"
#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>

enum { PAGE = 4096 };

struct clu_pinned *clu_pinned_find(const clutil_context *context, size_t begin, size_t end)
{
    struct clu_interval *const found = clu_tree_next(&context->pinned, NULL, begin, begin + 1);
    return found && end <= found->end ? CLU_OWNER(found, struct clu_pinned, addresses) : NULL;
}

bool clu_pinned_serves(const struct clu_pinned *pinned, const clutil_device *device)
{
    if (!device || !pinned->device)
        return false;
    return device->hardware->quirks.pins_for_itself
               ? device == pinned->device
               : device->hardware->platform == pinned->device->hardware->platform;
}

static void free_pinned(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)engine, (void)worker;
    struct clu_pinned *const pinned = CLU_OWNER(job, struct clu_pinned, job);
    if (pinned->device)
        clu_mapping_destroy(&pinned->mapping, pinned->device->pinning_queue);
    else
        free(pinned->mapping.host);
    free(pinned);
}

static void drop(struct clu_resource *resource, struct clu_engine *engine)
{
    clu_workers_post(engine, &CLU_OWNER(resource, struct clu_pinned, resource)->job);
}

static void release(struct clu_owned *owned)
{
    struct clu_pinned *const pinned = CLU_OWNER(owned, struct clu_pinned, owned);
    clu_list_remove(&owned->link);
    clu_tree_remove(&pinned->context->pinned, &pinned->addresses);
    clu_resource_release(&pinned->resource, &pinned->context->engine);
}

static clutil_status pin_on(clutil_device *device, struct clu_pinned *pinned, size_t bytes)
{
    clu_lock(&device->context->engine);
    if (!device->pinning_queue)
        device->pinning_queue = clu_cl_queue_create(device->hardware, false);
    cl_command_queue queue = device->pinning_queue;
    clu_unlock(&device->context->engine);
    if (!queue || clu_mapping_create(&pinned->mapping, device->hardware, queue, bytes) != CLUTIL_OK)
        return clutil_last_status();
    pinned->device = device;
    return CLUTIL_OK;
}

/* The first discrete device that can pins it. If none can, a context that also has a device in host
 * memory gets ordinary memory, since that device gains nothing from pinning. */
static clutil_status allocate(struct clu_pinned *pinned, size_t bytes)
{
    clutil_context *const context = pinned->context;
    bool ordinary_will_do = false;
    for (size_t i = 0; i < context->device_count; i++) {
        if (context->hardware[i].facts.shares_host_memory)
            ordinary_will_do = true;
        else if (pin_on(&context->devices[i], pinned, bytes) == CLUTIL_OK)
            return CLUTIL_OK;
        else
            clutil_log(context, CLUTIL_LOG_INFO, "device %zu: %s", i, clutil_last_error());
    }
    if (!ordinary_will_do)
        return clutil_last_status();
    if (bytes < SIZE_MAX / 2)
        pinned->mapping.host = aligned_alloc(PAGE, clu_round_up(bytes, PAGE));
    return pinned->mapping.host
               ? CLUTIL_OK
               : clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory for %zu bytes", bytes);
}

void *clutil_host_alloc(clutil_context *context, size_t bytes)
{
    if (!context)
        return clu_refuse_handle("context", "host pointer");
    struct clu_pinned *const pinned = malloc(sizeof *pinned);
    if (!pinned) {
        clu_fail_memory();
        return clutil_null_handle("host pointer");
    }
    *pinned =
        (struct clu_pinned){.resource = {1, drop}, .context = context, .job.run = free_pinned};
    bytes = clu_max(bytes, 1);
    if (allocate(pinned, bytes) != CLUTIL_OK) {
        free(pinned);
        return clutil_null_handle("host pointer");
    }

    void *const memory = pinned->mapping.host;
    pinned->addresses =
        (struct clu_interval){.begin = (uintptr_t)memory, .end = (uintptr_t)memory + bytes};
    clu_lock(&context->engine);
    clu_tree_insert(&context->pinned, &pinned->addresses);
    clu_own(context, &pinned->owned, release);
    clu_unlock(&context->engine);
    clutil_succeed();
    return memory;
}

void clutil_host_free(clutil_context *context, void *memory)
{
    if (!context || !memory)
        return;
    clu_lock(&context->engine);
    struct clu_pinned *const pinned = clu_pinned_find(context, (uintptr_t)memory, 0);
    if (pinned && pinned->mapping.host == memory)
        release(&pinned->owned);
    else
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%p did not come from this context's clutil_host_alloc",
                    memory);
    clu_unlock(&context->engine);
}

bool clutil_host_is_pinned(clutil_context *context, const void *host, size_t bytes)
{
    const size_t begin = (uintptr_t)host;
    if (!context || bytes > SIZE_MAX - begin)
        return false;
    clu_lock(&context->engine);
    const bool found = clu_pinned_find(context, begin, begin + bytes) != NULL;
    clu_unlock(&context->engine);
    return found;
}

void clutil_host_scatter(void *to, size_t pitch, const void *from, size_t width, size_t rows)
{
    clu_bulk_copy(to, pitch, from, width, rows);
}
