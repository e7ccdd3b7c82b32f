#include "runtime.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const char source[] =
    "#define I get_global_id(0)\n"
    "kernel void add(global int *x, int amount, uint n) { if (I < n) x[I] += amount; }\n"
    "kernel void assign(global int *to, global const int *from, uint n)\n"
    "{ if (I < n) to[I] = from[I]; }\n"
    "kernel void step_up(global int *to, global const int *from, global int *count)\n"
    "{ to[I] = from[min(I + 1, get_global_size(0) - 1)] + 1; atomic_inc(count); }\n"
    "kernel void look(global const int *x) { }\n"
    "kernel void slow_one(global volatile int *x, int turns)\n"
    "{ for (int i = turns; i > 0; i--) x[I] = i; }\n";

static atomic_bool gate_open;

clutil_queue *queue_of(size_t device, int index)
{
    device %= clutil_device_count(test_context);
    return clutil_device_queue(clutil_device_at(test_context, device), index);
}

static void *build_program(clutil_context *context)
{
    return clutil_program_from_source(context, source, NULL);
}

static void release_program(void *program)
{
    clutil_program_release(program);
}

clutil_kernel *kernel_named(const char *name)
{
    static const clutil_attachment program = {sizeof program, build_program, release_program};
    clutil_program *built = clutil_attached(test_context, &program);
    return built ? clutil_program_kernel(built, name) : clutil_null_handle("kernel");
}

clutil_status fill_with(clutil_queue *queue, clutil_buffer *buffer, int value)
{
    return clutil_fill(queue, buffer, 0, clutil_buffer_size(buffer), &value, sizeof value);
}

clutil_buffer *buffer_of(int value)
{
    clutil_buffer *buffer = clutil_buffer_create(test_context, BYTES);
    ASSERT_OK(fill_with(queue_of(0, CLUTIL_AUTO), buffer, value));
    return buffer;
}

clutil_status add_to(clutil_queue *queue, clutil_buffer *buffer, int amount)
{
    const size_t n = clutil_buffer_size(buffer) / sizeof(int);
    return clutil_launch(queue, kernel_named("add"), clutil_grid_1d(n, GROUP), buffer, amount, n);
}

clutil_status assign(clutil_queue *queue, clutil_buffer *to, clutil_buffer *from)
{
    const size_t n = clutil_buffer_size(to) / sizeof(int);
    return clutil_launch(queue, kernel_named("assign"), clutil_grid_1d(n, GROUP),
                         CLUTIL_OVERWRITE(to), from, n);
}

size_t leading(const int *ints, size_t count, int value)
{
    size_t same = 0;
    while (same < count && ints[same] == value)
        same++;
    return same;
}

bool holds(clutil_buffer *buffer, int value)
{
    const size_t bytes = clutil_buffer_size(buffer), count = bytes / sizeof(int);
    int *ints = malloc(bytes);
    if (!ints)
        return false;
    memset(ints, ~value, bytes);
    const bool got = clutil_get(queue_of(0, CLUTIL_AUTO), buffer, 0, bytes, ints) == CLUTIL_OK &&
                     clutil_buffer_wait(buffer) == CLUTIL_OK;
    const bool same = got && leading(ints, count, value) == count;
    free(ints);
    return same;
}

static clutil_status wait_at_gate(void *const *pointers, void *data)
{
    (void)pointers, (void)data;
    while (!gate_open)
        usleep(200);
    return CLUTIL_OK;
}

void close_gate(clutil_access access)
{
    clutil_context *context = access.buffer ? clutil_buffer_context(access.buffer) : test_context;
    ASSERT_OK(
        clutil_host_call(clutil_context_queue(context), "gate", &access, 1, wait_at_gate, NULL, 0));
}

void open_gate(void)
{
    gate_open = true;
}

static clutil_status fail_with_message(void *const *pointers, void *data)
{
    (void)pointers;
    return clutil_fail(CLUTIL_ERROR_USER, "%s", (const char *)data);
}

void spoil(clutil_buffer *buffer, const char *message)
{
    const clutil_access access = CLUTIL_READ_WRITE(buffer);
    ASSERT_OK(clutil_host_call(queue_of(0, CLUTIL_AUTO), "spoil", &access, 1, fail_with_message,
                               message, strlen(message) + 1));
}
