/* The table of live objects, with their retains and releases. */
#include "layer.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONTEXTS = 1024 };

static const struct {
    const char *name;
    cl_int invalid;
} kinds[STRICT_OBJECT_KINDS] = {
    [STRICT_SUB_DEVICE] = {"sub-device", CL_INVALID_DEVICE},
    [STRICT_CONTEXT] = {"context", CL_INVALID_CONTEXT},
    [STRICT_QUEUE] = {"queue", CL_INVALID_COMMAND_QUEUE},
    [STRICT_MEM] = {"mem", CL_INVALID_MEM_OBJECT},
    [STRICT_PROGRAM] = {"program", CL_INVALID_PROGRAM},
    [STRICT_KERNEL_OBJECT] = {"kernel", CL_INVALID_KERNEL},
    [STRICT_EVENT] = {"event", CL_INVALID_EVENT},
};

static void *table;
static size_t live[STRICT_OBJECT_KINDS];
static bool device_taken[MAX_CONTEXTS];

static int by_handle(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t)((const struct object *)left)->handle;
    const uintptr_t b = (uintptr_t)((const struct object *)right)->handle;
    return (a > b) - (a < b);
}

static size_t take_device_number(void)
{
    size_t device = 0;
    while (device < MAX_CONTEXTS - 1 && device_taken[device])
        device++;
    device_taken[device] = true;
    return device;
}

struct object *object_add(void *handle, enum strict_object kind, const struct object *owner)
{
    struct object *object = layer_alloc(1, sizeof *object);
    *object = (struct object){.handle = handle, .kind = kind, .references = 1, .device = NO_DEVICE};
    if (owner) {
        object->context = owner->context;
        object->device = owner->device;
    } else if (kind == STRICT_CONTEXT) {
        object->context = handle;
        object->device = take_device_number();
    }
    if (!tsearch(object, &table, by_handle))
        abort();
    live[STRICT_ANY_OBJECT]++;
    live[kind]++;
    return object;
}

static void object_remove(struct object *object)
{
    tdelete(object, &table, by_handle);
    live[STRICT_ANY_OBJECT]--;
    live[object->kind]--;
    if (object->kind == STRICT_CONTEXT)
        device_taken[object->device] = false;
    else if (object->kind == STRICT_KERNEL_OBJECT)
        kernel_free(object->as.kernel);
    else if (object->kind == STRICT_EVENT)
        command_release(object->handle);
    free(object);
}

struct object *object_find(const void *handle, enum strict_object kind)
{
    const struct object key = {.handle = (void *)handle};
    struct object *const *found = tfind(&key, &table, by_handle);
    return found && (kind == STRICT_ANY_OBJECT || (*found)->kind == kind) ? *found : NULL;
}

struct object *object_expect(const void *handle, enum strict_object kind, const char *function)
{
    struct object *object = object_find(handle, kind);
    if (!object)
        layer_violation(0, "%s: %p is not a live %s", function, handle, kinds[kind].name);
    return object;
}

cl_int call_begin(const char *function, const void *handle, enum strict_object kind)
{
    layer_lock();
    if (kind == STRICT_ANY_OBJECT)
        return layer_unlock(fault_of_call(function, NO_DEVICE));
    const struct object *object = object_expect(handle, kind, function);
    return layer_unlock(object ? fault_of_call(function, object->device) : kinds[kind].invalid);
}

void *call_made(void *handle, enum strict_object kind, const void *owner, cl_int code, cl_int *out)
{
    if (out)
        *out = code;
    if (handle) {
        layer_lock();
        object_add(handle, kind, object_find(owner, STRICT_ANY_OBJECT));
        layer_unlock(code);
    }
    return handle;
}

cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out)
{
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

size_t strict_live(enum strict_object kind)
{
    layer_lock();
    const size_t count = live[kind];
    layer_unlock(CL_SUCCESS);
    return count;
}

const char *strict_leaks(void)
{
    static _Thread_local char text[STRICT_OBJECT_KINDS * 40];
    size_t length = 0;
    text[0] = '\0';
    for (enum strict_object kind = STRICT_SUB_DEVICE; kind < STRICT_OBJECT_KINDS; kind++) {
        const size_t count = strict_live(kind);
        if (count > 0)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%zu %s",
                                       length ? ", " : "", count, kinds[kind].name);
    }
    return text;
}

/* ---- Retains and releases -------------------------------------------------------------------- */

static cl_int retain(const char *function, const void *handle, enum strict_object kind)
{
    layer_lock();
    struct object *object = object_expect(handle, kind, function);
    if (object)
        object->references++;
    return layer_unlock(object ? CL_SUCCESS : kinds[kind].invalid);
}

static cl_int release(const char *function, const void *handle, enum strict_object kind)
{
    layer_lock();
    struct object *object = object_expect(handle, kind, function);
    if (!object)
        return layer_unlock(kinds[kind].invalid);

    struct queue *queue = kind == STRICT_QUEUE ? object->as.queue : NULL;
    const bool last = --object->references == 0;
    if (queue)
        queue_flush(queue);
    if (last)
        object_remove(object);
    layer_unlock(CL_SUCCESS);
    if (queue && last)
        queue_close(queue);
    return CL_SUCCESS;
}

#define COUNTED(Name, type, parameter, kind)                                                       \
    cl_int clRetain##Name(type parameter)                                                          \
    {                                                                                              \
        const cl_int code = retain(__func__, parameter, kind);                                     \
        return code ? code : real.clRetain##Name(parameter);                                       \
    }                                                                                              \
    cl_int clRelease##Name(type parameter)                                                         \
    {                                                                                              \
        const cl_int code = release(__func__, parameter, kind);                                    \
        return code ? code : real.clRelease##Name(parameter);                                      \
    }

COUNTED(Context, cl_context, context, STRICT_CONTEXT)
COUNTED(CommandQueue, cl_command_queue, command_queue, STRICT_QUEUE)
COUNTED(MemObject, cl_mem, memobj, STRICT_MEM)
COUNTED(Program, cl_program, program, STRICT_PROGRAM)
COUNTED(Kernel, cl_kernel, kernel, STRICT_KERNEL_OBJECT)

cl_int clRetainEvent(cl_event event)
{
    return retain(__func__, event, STRICT_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    return release(__func__, event, STRICT_EVENT);
}

/* Root devices are not counted. */
static bool is_sub_device(cl_device_id device)
{
    layer_lock();
    return layer_unlock(object_find(device, STRICT_SUB_DEVICE) != NULL);
}

cl_int clRetainDevice(cl_device_id device)
{
    if (is_sub_device(device))
        retain(__func__, device, STRICT_SUB_DEVICE);
    return real.clRetainDevice(device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    if (is_sub_device(device))
        release(__func__, device, STRICT_SUB_DEVICE);
    return real.clReleaseDevice(device);
}
