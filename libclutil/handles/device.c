/* Devices and their queues. */
#include "base/error.h"
#include "handles/context.h"

void clu_device_init(clutil_device *device, clutil_context *context,
                     const struct clu_hardware *hardware, struct clu_pool *pool)
{
    device->context = context;
    device->hardware = hardware;
    device->automatic = (clutil_queue){.context = context, .device = device};
    clu_device_state_init(&device->state, hardware, context->settings.trace);
    device->pool = pool;
    clu_list_init(&device->replicas);
}

void clu_device_destroy(clutil_device *device)
{
    clu_samplers_destroy(&device->samplers);
    if (device->pinning_queue)
        clReleaseCommandQueue(device->pinning_queue);
    for (size_t i = 0; i < CLUTIL_MAX_QUEUES; i++)
        clu_stream_destroy(device->numbered[i].stream);
    clu_stream_destroy(device->sampling.stream);
    clu_device_state_destroy(&device->state);
}

size_t clutil_device_count(const clutil_context *context)
{
    if (!context)
        clutil_refuse_null("context");
    return context ? context->device_count : 0;
}

clutil_device *clutil_device_at(clutil_context *context, size_t index)
{
    if (!context)
        return clu_refuse_handle("context", "device");
    if (index < context->device_count)
        return clu_handle_outcome(&context->devices[index], "device");
    clutil_fail(CLUTIL_ERROR_NO_DEVICE, "there is no device at index %zu: the context has %zu",
                index, context->device_count);
    return clutil_null_handle("device");
}

size_t clutil_device_index(const clutil_device *device)
{
    if (!device)
        clutil_refuse_null("device");
    return device ? device->hardware->index : SIZE_MAX;
}

clutil_context *clutil_device_context(const clutil_device *device)
{
    return device ? device->context : clu_refuse_handle("device", "context");
}

const clutil_device_facts *clutil_device_describe(const clutil_device *device)
{
    return device ? &device->hardware->facts : clu_refuse_handle("device", "facts");
}

cl_device_id clutil_device_cl_id(const clutil_device *device)
{
    return device ? device->hardware->id : NULL;
}

cl_context clutil_device_cl_context(const clutil_device *device)
{
    return device ? device->hardware->context : NULL;
}

bool clutil_device_aborts_on_overlapping_grids(const clutil_device *device)
{
    return device && device->hardware->quirks.guards_grids;
}

size_t clutil_device_budget(const clutil_device *device)
{
    return device ? device->hardware->budget : 0;
}

clutil_queue *clutil_device_queue(clutil_device *device, int index)
{
    if (!device)
        return clu_refuse_handle("device", "queue");
    if (index == CLUTIL_AUTO)
        return clu_handle_outcome(&device->automatic, "queue");
    if (index < 0 || index >= CLUTIL_MAX_QUEUES) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "a queue's index is 0 to %d, or CLUTIL_AUTO; not %d",
                    CLUTIL_MAX_QUEUES - 1, index);
        return clutil_null_handle("queue");
    }
    clutil_queue *const queue = &device->numbered[index];
    clu_lock(&device->context->engine);
    if (!queue->stream)
        *queue =
            (clutil_queue){.context = device->context,
                           .device = device,
                           .stream = clu_stream_create(&device->state, (unsigned)index, false)};
    const bool made = queue->stream != NULL;
    clu_unlock(&device->context->engine);
    return clu_handle_outcome(made ? queue : NULL, "queue");
}

clutil_device *clutil_queue_device(const clutil_queue *queue)
{
    if (!queue)
        return clu_refuse_handle("queue", "device");
    if (!queue->device)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "the queue picks a device for each command");
    return queue->device ? queue->device : clutil_null_handle("device");
}

clutil_context *clutil_queue_context(const clutil_queue *queue)
{
    return queue ? queue->context : clu_refuse_handle("queue", "context");
}
