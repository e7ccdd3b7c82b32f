#include "device/driver.h"

static cl_mem_flags pinning_flags(const struct clu_hardware *device, size_t bytes)
{
    enum { FORCE_HOST_MEMORY_INTEL = 1 << 20, ALLOW_UNRESTRICTED_SIZE_INTEL = 1 << 23 };
    const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
    if (!device->quirks.forces_host_memory)
        return flags;
    return flags | FORCE_HOST_MEMORY_INTEL |
           (bytes > device->facts.max_buffer_size ? ALLOW_UNRESTRICTED_SIZE_INTEL : 0);
}

clutil_status clu_mapping_create(struct clu_mapping *mapping, const struct clu_hardware *device,
                                 cl_command_queue queue, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    mapping->mem =
        clCreateBuffer(device->context, pinning_flags(device, bytes), bytes, NULL, &code);
    if (code == CL_SUCCESS) {
        mapping->host = clEnqueueMapBuffer(queue, mapping->mem, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                           0, bytes, 0, NULL, NULL, &code);
        if (code == CL_SUCCESS)
            return CLUTIL_OK;
        clReleaseMemObject(mapping->mem);
    }
    *mapping = (struct clu_mapping){0};
    clutil_fail_cl(code, "the driver refused");
    return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "cannot pin %zu bytes of host memory: %s", bytes,
                       clutil_last_error());
}

void clu_mapping_destroy(const struct clu_mapping *mapping, cl_command_queue queue)
{
    if (clEnqueueUnmapMemObject(queue, mapping->mem, mapping->host, 0, NULL, NULL) == CL_SUCCESS)
        clFinish(queue);
    clReleaseMemObject(mapping->mem);
}

cl_command_queue clu_cl_queue_create(const struct clu_hardware *device, bool timed)
{
    cl_int code = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(device->context, device->id,
                                                  timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    if (code == CL_SUCCESS)
        return queue;
    clutil_fail_cl(code, "clCreateCommandQueue");
    return NULL;
}

static cl_int event_status(cl_event event)
{
    cl_int status = CL_COMPLETE;
    const cl_int code =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    /* If the driver will not say, wait: the command may still be using its memory. */
    return code == CL_SUCCESS ? status : clWaitForEvents(1, &event);
}

cl_int clu_events_status(const struct clu_events *events)
{
    const cl_int last = event_status(clu_last_event(events));
    for (size_t i = 0; last <= CL_COMPLETE && i + 1 < events->count; i++) {
        const cl_int status = event_status(events->list[i]);
        if (status != CL_COMPLETE)
            return status;
    }
    return last;
}

void clu_events_release(struct clu_events *events)
{
    while (events->count > 0)
        clReleaseEvent(events->list[--events->count]);
}
