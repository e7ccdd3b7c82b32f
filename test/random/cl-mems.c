/* Buffers that wrap the program's own cl_mems, and its own commands on those. */
#include "world.h"

#include <clutil-ext.h>
#include <string.h>

struct wrapped {
    struct wrapped *next;
    clutil_device *device;
    cl_mem mem; /* which the buffer keeps alive */
    const uint8_t *model;
    size_t size;
};

clutil_buffer *make_wrapped(struct world *world, uint8_t *model, size_t size)
{
    const size_t index = draw(world, clutil_device_count(world->context));
    clutil_device *const device = clutil_device_at(world->context, index);
    note(world, " in a cl_mem on %zu", index);
    draw_bytes(world, model, size);
    cl_mem mem =
        clCreateBuffer(clutil_device_cl_context(device), CL_MEM_COPY_HOST_PTR, size, model, NULL);
    struct wrapped *const wrapped = keep(world, sizeof *wrapped);
    *wrapped = (struct wrapped){world->wrapped, device, mem, model, size};
    world->wrapped = wrapped;
    clutil_buffer *const buffer = clutil_buffer_from_cl_mem(device, mem);
    clReleaseMemObject(mem);
    return buffer;
}

static const struct wrapped *wrapped_by(const struct world *world, const struct place *place)
{
    const struct wrapped *wrapped = world->wrapped;
    while (wrapped && (uintptr_t)place->model - (uintptr_t)wrapped->model >= wrapped->size)
        wrapped = wrapped->next;
    return wrapped;
}

/* Between part of a cl_mem and a host array, on a queue of its own. */
static void transfer(struct world *world)
{
    struct place *const place = draw_buffer(world), *const array = draw_array(world);
    const struct wrapped *const wrapped = wrapped_by(world, place);
    /* An injected fault could strike this command, on a queue that the library does not watch. */
    if (!wrapped || world->tolerant)
        return;
    const bool reads = one_in(world, 2);
    note(world, "own %s", reads ? "read" : "write");
    const struct operand part = draw_range(world, place, array->size);
    const struct operand host = draw_like(world, array, part.region);
    const size_t size = part.region.width, offset = (size_t)(model_of(part) - wrapped->model);
    const clutil_access in_mem = CLUTIL_PART(place->buffer, part.region.offset, size);
    const clutil_access on_host = clutil_access_host(array->host, host.region);
    const clutil_access uses[] = {CLUTIL_READ(reads ? in_mem : on_host),
                                  CLUTIL_OVERWRITE(reads ? on_host : in_mem)};

    cl_event ready = clutil_cl_event_for(wrapped->device, uses, 2), done = NULL;
    if (!expect_ok(world, ready ? CLUTIL_OK : clutil_last_status()))
        return;
    cl_command_queue queue = clCreateCommandQueue(clutil_device_cl_context(wrapped->device),
                                                  clutil_device_cl_id(wrapped->device), 0, NULL);
    uint8_t *const bytes = array->host + host.region.offset;
    if (reads)
        clEnqueueReadBuffer(queue, wrapped->mem, CL_FALSE, offset, size, bytes, 1, &ready, &done);
    else
        clEnqueueWriteBuffer(queue, wrapped->mem, CL_FALSE, offset, size, bytes, 1, &ready, &done);
    expect_ok(world, clutil_after_cl_event(wrapped->device, done, uses, 2));
    clReleaseEvent(ready);
    clReleaseEvent(done);
    clReleaseCommandQueue(queue);
    memcpy(model_of(reads ? host : part), model_of(reads ? part : host), size);
}

const struct operation cl_mem_operations[] = {
    {30, transfer},
    {0, NULL},
};
