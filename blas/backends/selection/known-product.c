#include "backends/selection/known-product.h"

#include "backends/selection/known-data.h"
#include "matrix/callback.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PACKED_A = CLB_KNOWN_MATRICES, PACKED_B, SCRATCH, BUFFERS };

struct test {
    const struct clb_tile_kernel *kernel;
    struct clb_known_data data;
    clutil_context *context;
    clutil_queue *queue;
    clutil_buffer *buffers[BUFFERS];

    /* The outcome, for the thread that waits. */
    double seconds;
    clutil_status status;
    char *message;
};

static size_t buffer_bytes(const struct clb_tile_kernel *kernel, const struct clb_known_data *data,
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

bool clb_known_fits(const struct clb_tile_kernel *kernel, const struct clb_known_product *plan,
                    size_t room)
{
    const struct clb_known_data data = clb_known_lay_out(plan, kernel->precision);
    size_t total = 0;
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        const size_t bytes = buffer_bytes(kernel, &data, buffer);
        if (bytes > clutil_device_describe(kernel->device)->max_buffer_size)
            return false;
        total += bytes ? clutil_buffer_footprint(bytes) : 0;
    }
    return total <= room;
}

clutil_status clb_known_shrink(const struct clb_tile_kernel *kernel, struct clb_known_product *plan)
{
    while (!clb_known_fits(kernel, plan, clutil_device_budget(kernel->device) / 2)) {
        size_t *longest = plan->m > plan->n ? &plan->m : &plan->n;
        if (plan->k > *longest)
            longest = &plan->k;
        if (*longest == 1)
            return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                               "its smallest product takes over half the budget of %zu bytes",
                               clutil_device_budget(kernel->device));
        *longest /= 2;
    }
    return clutil_succeed();
}

static clutil_status create_buffers(struct test *test)
{
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        const size_t bytes = buffer_bytes(test->kernel, &test->data, buffer);
        if (bytes == 0)
            continue;
        test->buffers[buffer] = clutil_buffer_create(test->context, bytes);
        if (!test->buffers[buffer])
            return clutil_last_status();
    }

    struct clb_product *const product = &test->data.product;
    product->a.stored.buffer = test->buffers[CLB_KNOWN_A];
    product->b.stored.buffer = test->buffers[CLB_KNOWN_B];
    product->c.buffer = test->buffers[CLB_KNOWN_C];
    product->a.packed = test->buffers[PACKED_A];
    product->b.packed = test->buffers[PACKED_B];
    product->scratch = test->buffers[SCRATCH];
    return CLUTIL_OK;
}

static clutil_status issue_product(const struct test *test)
{
    const struct clb_tile_kernel *const kernel = test->kernel;
    const struct clb_product *const product = &test->data.product;
    if ((product->a.packed && kernel->functions->pack(kernel, test->queue, &product->a)) ||
        (product->b.packed && kernel->functions->pack(kernel, test->queue, &product->b)))
        return clutil_last_status();
    return kernel->functions->multiply(kernel, test->queue, product);
}

static clutil_status issue_round_trip(const struct test *test)
{
    const struct clb_known_data *const data = &test->data;
    for (size_t i = 0; i < CLB_KNOWN_MATRICES; i++)
        if (clutil_put(test->queue, test->buffers[i], 0, data->bytes[i], data->host[i]))
            return clutil_last_status();
    if (issue_product(test))
        return clutil_last_status();
    return clutil_get(test->queue, test->buffers[CLB_KNOWN_C], 0, data->bytes[CLB_KNOWN_C],
                      data->host[CLB_KNOWN_C]);
}

/* Keeps the first failure, which later calls would overwrite. */
static void note(struct test *test, clutil_status status)
{
    if (status != CLUTIL_OK && test->status == CLUTIL_OK) {
        test->status = status;
        test->message = strdup(clutil_last_error());
    }
}

/* Waits for whatever was issued, even if the rest was refused. */
static void issue_and_wait(struct test *test, clutil_status (*issue)(const struct test *))
{
    CLB_NO_CANCELLATION;
    clutil_future *const future = clutil_future_begin(test->context);
    if (!future) {
        note(test, clutil_last_status());
        return;
    }
    clutil_future_handle_failure(future);
    note(test, issue(test));
    note(test, clutil_future_end(future));
    /* A GPU's product may take less time than a wait's sleep. */
    if (test->data.plan.repeats > 0 &&
        clutil_device_describe(test->kernel->device)->kind != CLUTIL_DEVICE_CPU)
        note(test, clutil_future_wait_any(&future, 1, 0, &(size_t){0}));
    note(test, clutil_future_wait(future));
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
    struct test *const test = argument;
    fesetenv(FE_DFL_ENV); /* a thread starts with its creator's */
    clutil_trace_label(test->context, "gemm self-test");
    test->queue = clutil_device_queue(test->kernel->device, CLUTIL_AUTO);
    if (!test->queue || clb_known_fill(&test->data) || create_buffers(test))
        note(test, clutil_last_status());
    else
        issue_and_wait(test, issue_round_trip);
    if (test->status == CLUTIL_OK)
        note(test, clb_known_verify(&test->data));

    for (size_t i = 0; i < test->data.plan.repeats && test->status == CLUTIL_OK; i++) {
        const double start = now();
        issue_and_wait(test, issue_product);
        test->seconds = fmin(test->seconds, now() - start);
    }

    for (size_t buffer = 0; buffer < BUFFERS; buffer++)
        clutil_buffer_release(test->buffers[buffer]);
    clb_known_free(&test->data);
    clutil_trace_label(test->context, NULL);
    return NULL;
}

clutil_status clb_known_run(const struct clb_tile_kernel *kernel,
                            const struct clb_known_product *plan, double *seconds)
{
    struct test test = {
        .kernel = kernel,
        .data = clb_known_lay_out(plan, kernel->precision),
        .context = clutil_device_context(kernel->device),
        .seconds = INFINITY,
    };
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, &test) != 0)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no thread to try the kernel %s",
                           kernel->name);
    pthread_join(thread, NULL);

    if (seconds)
        *seconds = test.seconds;
    if (test.status == CLUTIL_OK)
        return clutil_succeed();
    clutil_fail(test.status, "%s", test.message ? test.message : clutil_status_text(test.status));
    free(test.message);
    return test.status;
}
