#include "tiles/trial.h"

#include "tiles/trial-data.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PACKED_A = CLB_TRIAL_MATRICES, PACKED_B, SCRATCH, BUFFERS };

struct trial {
    const struct clb_tile_kernel *kernel;
    struct clb_trial_data data;
    clutil_context *context;
    clutil_queue *queue;
    clutil_buffer *buffers[BUFFERS];

    /* The outcome, for the thread that waits. */
    double seconds;
    clutil_status status;
    char *message;
};

static size_t buffer_bytes(const struct clb_tile_kernel *kernel, const struct clb_trial_data *data,
                           size_t buffer)
{
    switch (buffer) {
    case PACKED_A:
        return kernel->functions->packed_bytes(kernel, &data->product.a);
    case PACKED_B:
        return kernel->functions->packed_bytes(kernel, &data->product.b);
    case SCRATCH:
        return kernel->functions->scratch_bytes(kernel, &data->product);
    default:
        return data->bytes[buffer];
    }
}

static bool fits(const struct clb_tile_kernel *kernel, const struct clb_trial_plan *plan)
{
    const struct clb_trial_data data = clb_trial_lay_out(plan, kernel->precision);
    size_t total = 0;
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        const size_t bytes = buffer_bytes(kernel, &data, buffer);
        if (bytes > clutil_device_describe(kernel->device)->max_buffer_size)
            return false;
        total += bytes ? clutil_buffer_footprint(bytes) : 0;
    }
    return total <= clutil_device_budget(kernel->device) / 2;
}

clutil_status clb_trial_shrink(const struct clb_tile_kernel *kernel, struct clb_trial_plan *plan)
{
    while (!fits(kernel, plan)) {
        size_t *longest = plan->m > plan->n ? &plan->m : &plan->n;
        if (plan->k > *longest)
            longest = &plan->k;
        if (*longest == 1)
            return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                               "its smallest product takes over half the budget of %zu bytes",
                               clutil_device_budget(kernel->device));
        *longest /= 2;
    }
    return clutil_succeed();
}

static clutil_status create_buffers(struct trial *trial)
{
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        const size_t bytes = buffer_bytes(trial->kernel, &trial->data, buffer);
        if (bytes == 0)
            continue;
        trial->buffers[buffer] = clutil_buffer_create(trial->context, bytes);
        if (!trial->buffers[buffer])
            return clutil_last_status();
    }

    struct clb_product *const product = &trial->data.product;
    product->a.stored.buffer = trial->buffers[CLB_TRIAL_A];
    product->b.stored.buffer = trial->buffers[CLB_TRIAL_B];
    product->c.buffer = trial->buffers[CLB_TRIAL_C];
    product->a.packed = trial->buffers[PACKED_A];
    product->b.packed = trial->buffers[PACKED_B];
    product->scratch = trial->buffers[SCRATCH];
    return CLUTIL_OK;
}

static clutil_status issue_product(const struct trial *trial)
{
    const struct clb_tile_kernel *const kernel = trial->kernel;
    const struct clb_product *const product = &trial->data.product;
    if ((product->a.packed && kernel->functions->pack(kernel, trial->queue, &product->a)) ||
        (product->b.packed && kernel->functions->pack(kernel, trial->queue, &product->b)))
        return clutil_last_status();
    return kernel->functions->multiply(kernel, trial->queue, product);
}

static clutil_status issue_round_trip(const struct trial *trial)
{
    const struct clb_trial_data *const data = &trial->data;
    for (size_t i = 0; i < CLB_TRIAL_MATRICES; i++)
        if (clutil_put(trial->queue, trial->buffers[i], 0, data->bytes[i], data->host[i]))
            return clutil_last_status();
    if (issue_product(trial))
        return clutil_last_status();
    return clutil_get(trial->queue, trial->buffers[CLB_TRIAL_C], 0, data->bytes[CLB_TRIAL_C],
                      data->host[CLB_TRIAL_C]);
}

/* Keeps the first failure, which later calls would overwrite. */
static void note(struct trial *trial, clutil_status status)
{
    if (status != CLUTIL_OK && trial->status == CLUTIL_OK) {
        trial->status = status;
        trial->message = strdup(clutil_last_error());
    }
}

/* Waits for whatever was issued, even if the rest was refused. */
static void issue_and_wait(struct trial *trial, clutil_status (*issue)(const struct trial *))
{
    clutil_future *const future = clutil_future_begin(trial->context);
    if (!future) {
        note(trial, clutil_last_status());
        return;
    }
    clutil_future_handle_failure(future);
    note(trial, issue(trial));
    note(trial, clutil_future_end(future));
    note(trial, clutil_future_wait(future));
    clutil_future_release(future);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void *run(void *argument)
{
    struct trial *const trial = argument;
    clutil_trace_label(trial->context, "gemm trial");
    trial->queue = clutil_device_queue(trial->kernel->device, CLUTIL_AUTO);
    if (!trial->queue || clb_trial_fill(&trial->data) || create_buffers(trial))
        note(trial, clutil_last_status());
    else
        issue_and_wait(trial, issue_round_trip);
    if (trial->status == CLUTIL_OK)
        note(trial, clb_trial_verify(&trial->data));

    for (size_t i = 0; i < trial->data.plan.repeats && trial->status == CLUTIL_OK; i++) {
        const double start = now();
        issue_and_wait(trial, issue_product);
        trial->seconds = fmin(trial->seconds, now() - start);
    }

    for (size_t buffer = 0; buffer < BUFFERS; buffer++)
        clutil_buffer_release(trial->buffers[buffer]);
    clb_trial_free(&trial->data);
    clutil_trace_label(trial->context, NULL);
    return NULL;
}

clutil_status clb_trial_run(const struct clb_tile_kernel *kernel, const struct clb_trial_plan *plan,
                            double *seconds)
{
    struct trial trial = {
        .kernel = kernel,
        .data = clb_trial_lay_out(plan, kernel->precision),
        .context = clutil_device_context(kernel->device),
        .seconds = INFINITY,
    };
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, &trial) != 0)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no thread to try the kernel %s",
                           kernel->name);
    pthread_join(thread, NULL);

    if (seconds)
        *seconds = trial.seconds;
    if (trial.status == CLUTIL_OK)
        return clutil_succeed();
    clutil_fail(trial.status, "%s",
                trial.message ? trial.message : clutil_status_text(trial.status));
    free(trial.message);
    return trial.status;
}
