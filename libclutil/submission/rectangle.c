/* A rectangle goes in parts, to avoid two drivers' faults.
 *
 * NVIDIA's (seen with driver 580) divides a buffer into lines of one pitch. It refuses a rectangle
 * that runs over the end of a line, or into a last line that the buffer holds only part of. So a
 * rectangle goes as bands that each stay within a line, and a row on a partial line goes alone.
 *
 * Rusticl takes a rectangle for contiguous if both pitches equal its number of rows, where it means
 * its width (Buffer::copy_rect and write_rect in Mesa 25.0). So its last row goes alone too. */
#include "submission/rectangle.h"

#include "base/error.h"
#include "base/numbers.h"

static cl_int enqueue_run(cl_command_queue queue, const struct clu_rectangle *run,
                          struct clu_waits waits, cl_event *event)
{
    const struct clu_rows_at *const from = &run->from, *const to = &run->to;
    const size_t bytes = run->width * run->rows;
    if (!from->mem)
        return clEnqueueWriteBuffer(queue, to->mem, CL_FALSE, to->offset, bytes,
                                    from->host + from->offset, waits.count, waits.events, event);
    if (!to->mem)
        return clEnqueueReadBuffer(queue, from->mem, CL_FALSE, from->offset, bytes,
                                   to->host + to->offset, waits.count, waits.events, event);
    return clEnqueueCopyBuffer(queue, from->mem, to->mem, from->offset, to->offset, bytes,
                               waits.count, waits.events, event);
}

static cl_int enqueue_rows(cl_command_queue queue, const struct clu_rectangle *rows,
                           struct clu_waits waits, cl_event *event)
{
    const struct clu_rows_at *const from = &rows->from, *const to = &rows->to;
    const size_t source[3] = {from->offset % from->pitch, from->offset / from->pitch, 0};
    const size_t target[3] = {to->offset % to->pitch, to->offset / to->pitch, 0};
    const size_t start[3] = {0, 0, 0}, extent[3] = {rows->width, rows->rows, 1};
    if (!from->mem)
        return clEnqueueWriteBufferRect(queue, to->mem, CL_FALSE, target, start, extent, to->pitch,
                                        0, from->pitch, 0, from->host + from->offset, waits.count,
                                        waits.events, event);
    if (!to->mem)
        return clEnqueueReadBufferRect(queue, from->mem, CL_FALSE, source, start, extent,
                                       from->pitch, 0, to->pitch, 0, to->host + to->offset,
                                       waits.count, waits.events, event);
    return clEnqueueCopyBufferRect(queue, from->mem, to->mem, source, target, extent, from->pitch,
                                   0, to->pitch, 0, waits.count, waits.events, event);
}

static bool is_solid(const struct clu_rectangle *rectangle)
{
    return rectangle->rows == 1 ||
           (rectangle->from.pitch == rectangle->width && rectangle->to.pitch == rectangle->width);
}

/* Only the first part needs the waits, as the queue is in order. */
static clutil_status enqueue_part(cl_command_queue queue, const struct clu_rectangle *part,
                                  struct clu_waits *waits, struct clu_events *events)
{
    cl_event *const event = &events->list[events->count];
    const cl_int code = (is_solid(part) ? enqueue_run : enqueue_rows)(queue, part, *waits, event);
    events->count += code == CL_SUCCESS;
    *waits = (struct clu_waits){0};
    return clu_check_cl(code, !part->from.mem ? "enqueuing a write"
                              : !part->to.mem ? "enqueuing a read"
                                              : "enqueuing a copy");
}

static size_t width_to_edge(const struct clu_rows_at *side)
{
    return side->mem ? side->pitch - side->offset % side->pitch : SIZE_MAX;
}

static size_t whole_lines(const struct clu_rows_at *side)
{
    return side->mem ? side->mem_size / side->pitch - side->offset / side->pitch : SIZE_MAX;
}

/* How many of the band's first rows every driver takes in one call. */
static size_t rows_at_once(const struct clu_rectangle *band)
{
    const size_t rows =
        clu_min(band->rows, clu_min(whole_lines(&band->from), whole_lines(&band->to)));
    const bool misleads_rusticl = rows == band->from.pitch && rows == band->to.pitch;
    return clu_max(rows - misleads_rusticl, 1);
}

static clutil_status enqueue_band(cl_command_queue queue, struct clu_rectangle band,
                                  struct clu_waits *waits, struct clu_events *events)
{
    clutil_status status = CLUTIL_OK;
    while (band.rows > 0 && status == CLUTIL_OK) {
        struct clu_rectangle part = band;
        part.rows = rows_at_once(&band);
        status = enqueue_part(queue, &part, waits, events);
        band.from.offset += part.rows * band.from.pitch;
        band.to.offset += part.rows * band.to.pitch;
        band.rows -= part.rows;
    }
    return status;
}

clutil_status clu_enqueue_rectangle(cl_command_queue queue, const struct clu_rectangle *rectangle,
                                    struct clu_waits waits, struct clu_events *events)
{
    if (is_solid(rectangle))
        return enqueue_part(queue, rectangle, &waits, events);
    clutil_status status = CLUTIL_OK;
    struct clu_rectangle band = *rectangle;
    for (size_t left = rectangle->width; left > 0 && status == CLUTIL_OK; left -= band.width) {
        band.width = clu_min(left, clu_min(width_to_edge(&band.from), width_to_edge(&band.to)));
        status = enqueue_band(queue, band, &waits, events);
        band.from.offset += band.width;
        band.to.offset += band.width;
    }
    return status;
}
