#include "gemm/measure.h"

#include "backends/selection/choice.h"
#include "matrix/sizes.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* The first multiplies also pin memory, for up to 0.15 s. A shorter sample would mostly measure
 * that. */
#define SAMPLE_SECONDS 0.5

#define PROBE_BYTES (32 * CLB_MIB) /* so that latency is a few percent of the time */
enum { PROBES = 3 };               /* the first also allocates, and the model keeps the best */

double clb_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static clutil_model *model_of(const clutil_device *device)
{
    return clutil_context_model(clutil_device_context(device));
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

struct clb_work clb_work_of(clutil_context *context, enum clb_precision precision)
{
    struct clb_work work;
    snprintf(work.name, sizeof work.name, "gemm %s %s", clb_precision_name(precision),
             clb_mode_name(context));
    return work;
}

static bool are_alike(const clutil_device_facts *a, const clutil_device_facts *b)
{
    return a->kind == b->kind && a->compute_units == b->compute_units &&
           strcmp(a->name, b->name) == 0 && strcmp(a->platform, b->platform) == 0;
}

double clb_measured_flops(const clutil_device *device, const struct clb_work *work)
{
    clutil_context *const context = clutil_device_context(device);
    double best = 0;
    for (size_t i = 0; i < clutil_device_count(context); i++) {
        const clutil_device *const other = clutil_device_at(context, i);
        if (!are_alike(clutil_device_describe(device), clutil_device_describe(other)))
            continue;
        const double rate = clutil_model_rate(model_of(device), other, work->name);
        best = rate > best ? rate : best;
    }
    return best;
}

void clb_record_flops(struct clb_sample *sample, const clutil_device *device,
                      const struct clb_work *work, double flops, double seconds)
{
    if (strcmp(sample->work.name, work->name) != 0)
        *sample = (struct clb_sample){.work = *work};
    sample->flops += flops;
    sample->seconds += seconds;
    if (sample->seconds < SAMPLE_SECONDS)
        return;
    clutil_model_record(model_of(device), device, work->name, sample->flops, sample->seconds);
    sample->flops = sample->seconds = 0;
}

/* ---- The link -------------------------------------------------------------------------------- */

double clb_measured_link(const clutil_device *device, bool pinned)
{
    const char *const work = pinned ? CLUTIL_WORK_PINNED_UPLOAD : CLUTIL_WORK_UPLOAD;
    return clutil_model_has_measured(model_of(device), device, work)
               ? clutil_model_rate(model_of(device), device, work)
               : 0;
}

static bool time_upload(clutil_device *device, clutil_buffer *buffer, const void *host)
{
    const double start = clb_now();
    clutil_future *const future = clutil_future_begin(clutil_device_context(device));
    if (!future)
        return false;
    const clutil_status issued =
        clutil_put(clutil_device_queue(device, CLUTIL_AUTO), buffer, 0, PROBE_BYTES, host);
    clutil_future_end(future);
    clutil_future_handle_failure(future);
    clutil_future_wait_any(&future, 1, 0, &(size_t){0}); /* polls without sleeping */
    const bool arrived = clutil_future_wait(future) == CLUTIL_OK && issued == CLUTIL_OK;
    if (arrived)
        clutil_model_record(model_of(device), device, CLUTIL_WORK_PINNED_UPLOAD, PROBE_BYTES,
                            clb_now() - start);
    clutil_future_release(future);
    return arrived;
}

/* The probe may read only the matrix: another thread may be writing between its columns. */
static bool starts_with_own_bytes(const struct clb_matrix *matrix)
{
    const clutil_region own = clb_matrix_access(matrix, CLUTIL_ACCESS_READ).region;
    return own.offset == 0 && own.width * (own.pitch == own.width ? own.rows : 1) >= PROBE_BYTES;
}

void clb_measure_pinned_link(clutil_device *device, const struct clb_matrix *matrix)
{
    clutil_context *const context = clutil_device_context(device);

    if (clutil_device_describe(device)->shares_host_memory || clb_measured_link(device, true) > 0 ||
        !starts_with_own_bytes(matrix) ||
        !clutil_host_is_pinned(context, matrix->data, PROBE_BYTES) ||
        clutil_device_memory_in_use(device) + PROBE_BYTES > clutil_device_budget(device))
        return;
    clutil_buffer *const buffer = clutil_buffer_create(context, PROBE_BYTES);
    if (!buffer)
        return;
    for (int i = 0; i < PROBES && time_upload(device, buffer, matrix->data); i++)
        continue;
    clutil_buffer_release(buffer);
}
