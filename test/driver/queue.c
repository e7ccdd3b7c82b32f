/* Queues. Each has a thread that runs its flushed commands on the real queue, one at a time. */
#include "layer.h"

#include <stdlib.h>
#include <unistd.h>

struct queue *all_queues;

void queue_append(struct queue *queue, struct command *command)
{
    command->number = ++queue->enqueued;
    *(queue->first ? &queue->last->next : &queue->first) = command;
    queue->last = command;
}

void queue_flush(struct queue *queue)
{
    queue->flushed = queue->enqueued;
    pthread_cond_signal(&queue->wake);
}

/* One command in three is held up. */
static unsigned delay_of(const struct command *command)
{
    uint64_t bits = settings.seed ^ (command->queue->serial << 40) ^ (command->number << 20);
    for (int round = 0; round < 3; round++)
        bits = (bits ^ (bits >> 31)) * 0x9E3779B97F4A7C15 + 1;
    bits >>= 16;
    const unsigned latency = command->kind == STRICT_KERNEL ? settings.kernel_latency : 0;
    return latency + (bits % 3 ? 0 : (unsigned)(bits / 3 % (settings.delay_microseconds + 1)));
}

/* Waits until the command may start, and returns the reason why it must not, if there is one. */
static cl_int await_turn(const struct command *command)
{
    cl_int code = command->fault;
    for (size_t i = 0; i < command->wait_count && !settings.drop_waits; i++) {
        while (command->waits[i]->status > CL_COMPLETE)
            layer_wait(&layer_progress);
        if (code == CL_SUCCESS && command->waits[i]->status < 0)
            code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    while (settings.paused && command->kind != STRICT_OTHER_COMMAND)
        layer_wait(&layer_progress);
    return code ? code : fault_of_device(command->queue->device);
}

static unsigned slowdown_of(const struct command *command)
{
    const bool slowed =
        command->kind == STRICT_KERNEL && command->queue->device == settings.slow_device;
    return slowed ? settings.slow_factor : 0;
}

/* By the driver's own times, which leave out a compile at the first launch. */
static void prolong(struct command *command, unsigned factor)
{
    cl_event event = command->real_event;
    cl_ulong start = 0, end = 0;
    real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    command->added_nanoseconds = (end - start) * (factor - 1);
    usleep((useconds_t)(command->added_nanoseconds / 1000));
}

static cl_int run(struct command *command, unsigned delay)
{
    if (delay > 0)
        usleep(delay);
    const cl_int code = command->run(command, command->queue_handle, &command->real_event);
    return code ? code : real.clWaitForEvents(1, &command->real_event);
}

static void release_operands(struct command *command)
{
    for (size_t i = 0; i < command->use_count; i++)
        real.clReleaseMemObject(command->uses[i].mem);
    launch_free(command->launch);
    command->launch = NULL;
}

static void end_first(struct queue *queue, cl_int status)
{
    struct command *command = queue->first;
    queue->first = command->next;
    queue->ended++;
    command->status = status;
    command->queue = NULL;
    while (command->wait_count > 0)
        command_release(command->waits[--command->wait_count]);
    command_release(command);
    pthread_cond_broadcast(&layer_progress);
}

static void *serve(void *argument)
{
    struct queue *queue = argument;
    cl_int unseen = CL_SUCCESS; /* the failure of a command that had no event to show it */

    layer_lock();
    while (!queue->released || queue->first) {
        if (queue->ended == queue->flushed) {
            layer_wait(&queue->wake);
            continue;
        }
        struct command *command = queue->first;
        const cl_int obstacle = await_turn(command);
        const unsigned delay = delay_of(command), slowdown = slowdown_of(command);
        layer_unlock(CL_SUCCESS);

        const cl_int status = unseen ? unseen : obstacle ? obstacle : run(command, delay);
        if (status == CL_SUCCESS && slowdown > 1)
            prolong(command, slowdown);
        unseen = command->has_event ? CL_SUCCESS : status;
        release_operands(command);

        layer_lock();
        end_first(queue, status);
    }
    layer_unlock(CL_SUCCESS);
    return NULL;
}

static void queue_open(struct object *object)
{
    struct queue *queue = layer_alloc(1, sizeof *queue);
    queue->handle = object->handle;
    queue->device = object->device;
    queue->serial = all_queues ? all_queues->serial + 1 : 0;
    queue->next = all_queues;
    all_queues = object->as.queue = queue;
    if (pthread_cond_init(&queue->wake, NULL) || pthread_create(&queue->thread, NULL, serve, queue))
        abort();
}

void queue_close(struct queue *queue)
{
    layer_lock();
    queue->released = true;
    queue_flush(queue);
    layer_unlock(CL_SUCCESS);
    pthread_join(queue->thread, NULL);

    layer_lock();
    struct queue **link = &all_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    layer_unlock(CL_SUCCESS);
    pthread_cond_destroy(&queue->wake);
    free(queue);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error)
{
    cl_int code = call_begin(__func__, context, STRICT_CONTEXT);
    layer_lock();
    if (settings.slow_factor > 0)
        properties |= CL_QUEUE_PROFILING_ENABLE;
    layer_unlock(code);
    cl_command_queue made =
        code ? NULL : real.clCreateCommandQueue(context, device, properties, &code);
    if (call_made(made, STRICT_QUEUE, context, code, error)) {
        layer_lock();
        queue_open(object_find(made, STRICT_QUEUE));
        layer_unlock(code);
    }
    return made;
}

static cl_int flush(const char *function, cl_command_queue handle, bool wait)
{
    layer_lock();
    const struct object *object = object_expect(handle, STRICT_QUEUE, function);
    if (!object)
        return layer_unlock(CL_INVALID_COMMAND_QUEUE);

    /* Even a flush that fails lets its commands go, so that each of them ends. */
    struct queue *queue = object->as.queue;
    const cl_int code = fault_of_call(function, queue->device);
    const size_t target = queue->enqueued;
    queue_flush(queue);
    while (wait && queue->ended < target)
        layer_wait(&layer_progress);
    return layer_unlock(code);
}

cl_int clFlush(cl_command_queue command_queue)
{
    return flush(__func__, command_queue, false);
}

cl_int clFinish(cl_command_queue command_queue)
{
    return flush(__func__, command_queue, true);
}
