/* Checks that bytes reach a device and come back. */
#include "checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

clutil_status check_finish(clutil_context *context, clutil_status issued)
{
    if (issued == CLUTIL_OK)
        return clutil_finish(context);
    char cause[BUFSIZ];
    snprintf(cause, sizeof cause, "%s", clutil_last_error());
    clutil_finish(context);
    return clutil_fail(issued, "%s", cause);
}

clutil_status check_bytes(const void *got, const void *wanted, size_t size)
{
    const unsigned char *const x = got, *const y = wanted;
    for (size_t i = 0; i < size; i++)
        if (x[i] != y[i])
            return clutil_fail(CLUTIL_ERROR_USER, "byte %zu of %zu is 0x%02x, not 0x%02x", i, size,
                               x[i], y[i]);
    return CLUTIL_OK;
}

void check_fill(void *bytes, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U; /* Knuth's constants */
        ((unsigned char *)bytes)[i] = (unsigned char)(seed >> 56);
    }
}

clutil_status check_fail_memory(void)
{
    return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory");
}

/* A buffer that holds `model`, and two more arrays of its size. */
struct arrays {
    clutil_context *context;
    clutil_queue *queue;
    clutil_buffer *buffer;
    unsigned char *model, *source, *result;
    size_t size;
};

typedef clutil_status trip_function(const struct arrays *arrays, clutil_region region);

static clutil_status with_arrays(const struct subject *subject, clutil_region region, bool pinned,
                                 trip_function *trip)
{
    clutil_context *const context = subject->context;
    const size_t size = region.offset + (region.rows - 1) * region.pitch + region.width;
    unsigned char *const host = pinned ? clutil_host_alloc(context, 3 * size) : malloc(3 * size);
    if (!host)
        return pinned ? clutil_last_status() : check_fail_memory();
    const struct arrays x = {.context = context,
                             .queue = clutil_device_queue(subject->device, 0),
                             .buffer = clutil_buffer_create(context, size),
                             .model = host,
                             .source = host + size,
                             .result = host + 2 * size,
                             .size = size};
    check_fill(host, 3 * size, size);
    clutil_status status = check_finish(context, clutil_put(x.queue, x.buffer, 0, size, x.model));
    if (status == CLUTIL_OK)
        status = trip(&x, region);
    if (status != CLUTIL_OK)
        clutil_fail(status, "%zu x %zu bytes at offset %zu, pitch %zu, %s memory: %s", region.rows,
                    region.width, region.offset, region.pitch, pinned ? "pinned" : "ordinary",
                    clutil_last_error());
    clutil_buffer_release(x.buffer);
    if (pinned)
        clutil_host_free(context, host);
    else
        free(host);
    return status;
}

static clutil_status for_regions(const struct subject *subject, const clutil_region *regions,
                                 size_t count, trip_function *trip)
{
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < 2 * count && status == CLUTIL_OK; i++)
        status = with_arrays(subject, regions[i / 2], i % 2, trip);
    return status;
}

/* Once the command that returned `issued` is done, the buffer must hold the model. */
static clutil_status expect_model(const struct arrays *x, clutil_status issued, const char *what)
{
    clutil_status status = check_finish(
        x->context, issued ? issued : clutil_get(x->queue, x->buffer, 0, x->size, x->result));
    if (status == CLUTIL_OK)
        status = check_bytes(x->result, x->model, x->size);
    return status ? clutil_fail(status, "%s: %s", what, clutil_last_error()) : CLUTIL_OK;
}

static clutil_status range_trip(const struct arrays *x, clutil_region range)
{
    const size_t at = range.offset, half = range.width / 2, quarter = range.width / 4;
    const unsigned char pattern = 0x5a;
    memcpy(x->model + at, x->source, range.width);
    clutil_status status =
        expect_model(x, clutil_put(x->queue, x->buffer, at, range.width, x->source), "a put");
    if (status != CLUTIL_OK)
        return status;
    memset(x->model + at, pattern, quarter);
    status = expect_model(x, clutil_fill(x->queue, x->buffer, at, quarter, &pattern, 1), "a fill");
    if (status != CLUTIL_OK)
        return status;
    memcpy(x->model + at + half, x->model + at, half);
    return expect_model(x, clutil_copy(x->queue, x->buffer, at + half, x->buffer, at, half),
                        "a copy");
}

clutil_status check_transfers(const struct subject *subject)
{
    static const clutil_region ranges[] = {
        {.width = 5, .rows = 1},
        {.offset = 3, .width = 4097, .rows = 1},
        {.offset = 4096, .width = 1 << 20, .rows = 1},
        {.offset = 1, .width = (20 << 20) + 7, .rows = 1}, /* several staging buffers */
    };
    return for_regions(subject, ranges, sizeof ranges / sizeof *ranges, range_trip);
}

static void copy_rows(unsigned char *to, const unsigned char *from, clutil_region region)
{
    for (size_t row = 0; row < region.rows; row++)
        memcpy(to + row * region.pitch, from + row * region.pitch, region.width);
}

/* Each direction is compared with a plain transfer, so that two faults cannot cancel. */
static clutil_status rectangle_trip(const struct arrays *x, clutil_region region)
{
    copy_rows(x->model + region.offset, x->source, region);
    clutil_status status = expect_model(
        x, clutil_put_rect(x->queue, x->buffer, region, x->source, region.pitch), "a put");
    if (status != CLUTIL_OK)
        return status;

    memset(x->result, 0, x->size);
    memset(x->source, 0, x->size);
    copy_rows(x->source, x->model + region.offset, region);
    status = check_finish(x->context,
                          clutil_get_rect(x->queue, x->buffer, region, x->result, region.pitch));
    if (status == CLUTIL_OK)
        status = check_bytes(x->result, x->source, x->size);
    return status ? clutil_fail(status, "a get: %s", clutil_last_error()) : CLUTIL_OK;
}

clutil_status check_rectangles(const struct subject *subject)
{
    static const clutil_region regions[] = {
        {.offset = 5, .width = 3, .pitch = 7, .rows = 11},
        {.offset = 90, .width = 40, .pitch = 100, .rows = 33},  /* wraps past a multiple of 100 */
        {.width = 512, .pitch = 1024, .rows = 1024},            /* as many rows as the pitch */
        {.offset = 64, .width = 64, .pitch = 256, .rows = 256}, /* likewise */
        {.offset = 8, .width = 4, .pitch = 64, .rows = 2000},   /* a column */
        {.offset = 4096, .width = 8192, .pitch = 12288, .rows = 1100},
    };
    return for_regions(subject, regions, sizeof regions / sizeof *regions, rectangle_trip);
}
