/* Checks that commands on different queues and devices give the result of running one by one. */
#include "checks.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFERS = 8, LENGTH = 1 << 18, STEPS = 96, QUEUES = 4, GET_EVERY = 12 };

#define BYTES (LENGTH * sizeof(uint32_t))

/* No two of these commute. */
static const char source[] = "kernel void mix_in(global uint *y, global const uint *x, uint step)\n"
                             "{\n"
                             "    const size_t i = get_global_id(0);\n"
                             "    y[i] = 3 * y[i] + x[get_global_size(0) - 1 - i] + step;\n"
                             "}\n";

static void mix_in(uint32_t *y, const uint32_t *x, uint32_t step)
{
    for (size_t i = 0; i < LENGTH; i++)
        y[i] = 3 * y[i] + x[LENGTH - 1 - i] + step;
}

enum { GETS = STEPS / GET_EVERY + BUFFERS };

/* Each command is applied to the model as it is issued. */
struct sequence {
    const struct subject *subject;
    clutil_kernel *kernel;
    clutil_buffer *buffers[BUFFERS];
    size_t gets;
    uint32_t initial[BUFFERS][LENGTH], model[BUFFERS][LENGTH];
    uint32_t got[GETS][LENGTH], wanted[GETS][LENGTH];
};

/* One of the device's queues, or without a device, of any device's. */
static clutil_queue *pick_queue(const struct subject *subject, size_t choice)
{
    const size_t count = clutil_device_count(subject->context);
    clutil_device *const device =
        subject->device ? subject->device : clutil_device_at(subject->context, choice % count);
    return clutil_device_queue(device, (int)(choice / count % QUEUES));
}

static clutil_status issue_get(struct sequence *sequence, clutil_queue *queue, size_t buffer)
{
    memcpy(sequence->wanted[sequence->gets], sequence->model[buffer], BYTES);
    return clutil_get(queue, sequence->buffers[buffer], 0, BYTES, sequence->got[sequence->gets++]);
}

static clutil_status issue_step(struct sequence *sequence, uint32_t step)
{
    unsigned char choices[3];
    check_fill(choices, sizeof choices, step);
    clutil_queue *const queue = pick_queue(sequence->subject, choices[0]);
    const size_t to = choices[1] % BUFFERS, from = (to + 1 + choices[2] % (BUFFERS - 1)) % BUFFERS;
    clutil_buffer *const y = sequence->buffers[to], *const x = sequence->buffers[from];
    if (step % GET_EVERY == GET_EVERY - 1)
        return issue_get(sequence, queue, from);
    if (step % 5 == 0) {
        memcpy(sequence->model[to], sequence->model[from] + LENGTH / 2, BYTES / 2);
        return clutil_copy(queue, y, 0, x, BYTES / 2, BYTES / 2);
    }
    mix_in(sequence->model[to], sequence->model[from], step);
    return clutil_launch(queue, sequence->kernel, clutil_grid_1d(LENGTH, 0), y, x, step);
}

static clutil_status issue_all(struct sequence *sequence)
{
    const struct subject *const subject = sequence->subject;
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < BUFFERS && status == CLUTIL_OK; i++) {
        sequence->buffers[i] = clutil_buffer_create(subject->context, BYTES);
        status = clutil_put(pick_queue(subject, i), sequence->buffers[i], 0, BYTES,
                            sequence->initial[i]);
    }
    for (uint32_t step = 0; step < STEPS && status == CLUTIL_OK; step++)
        status = issue_step(sequence, step);
    for (size_t i = 0; i < BUFFERS && status == CLUTIL_OK; i++)
        status = issue_get(sequence, pick_queue(subject, i), i);
    return status;
}

clutil_status check_ordering(const struct subject *subject)
{
    struct sequence *const sequence = calloc(1, sizeof *sequence);
    if (!sequence)
        return check_fail_memory();
    check_fill(sequence->initial, sizeof sequence->initial, 1);
    memcpy(sequence->model, sequence->initial, sizeof sequence->model);
    clutil_program *const program = clutil_program_from_source(subject->context, source, NULL);
    sequence->subject = subject;
    sequence->kernel = clutil_program_kernel(program, "mix_in");

    clutil_status status = check_finish(subject->context, issue_all(sequence));
    if (status == CLUTIL_OK)
        status = check_bytes(sequence->got, sequence->wanted, sizeof sequence->got);
    for (size_t i = 0; i < BUFFERS; i++)
        clutil_buffer_release(sequence->buffers[i]);
    clutil_program_release(program);
    free(sequence);
    return status;
}
