#include "commands/scratch.h"

#include "base/error.h"
#include "commands/copy.h"

#include <stdlib.h>

/* What one of the launch's accesses needs. */
struct detour {
    struct clu_access original;
    clutil_buffer *scratch; /* NULL if it needs none */
    bool owns_scratch;      /* else an earlier access to the same view does */
    struct clu_access in[2], out[2];
};

/* Different cl_mems over the same bytes, one of them written: OpenCL leaves that undefined. */
static bool clash(const struct clu_access *a, const struct clu_access *b)
{
    const clutil_buffer *const x = a->buffer, *const y = b->buffer;
    return (a->writes || b->writes) && !clu_same_view(x, y) && clu_views_overlap(x, y);
}

static bool both_write_same_bytes(const struct clu_access *a, const struct clu_access *b)
{
    clutil_region x = a->region, y = b->region;
    x.offset += a->buffer->offset;
    y.offset += b->buffer->offset;
    return a->writes && b->writes && x.width && y.width && clu_regions_overlap(&x, &y);
}

static bool needs_scratch(const clutil_buffer *view, const struct clu_access *accesses,
                          size_t count, const clutil_device *device)
{
    if (clu_buffer_is_whole(view) || view->size == 0)
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; clu_same_view(accesses[i].buffer, view) && j < count; j++)
            if (clash(&accesses[i], &accesses[j]))
                return true;
    return view->offset > 0 && !clu_view_has_sub_buffer(view, device);
}

bool clu_needs_scratch(const struct clu_access *accesses, size_t count, const clutil_device *device)
{
    for (size_t i = 0; i < count; i++)
        if (needs_scratch(accesses[i].buffer, accesses, count, device))
            return true;
    return false;
}

static clutil_status plan(struct detour *detours, const struct clu_access *accesses, size_t count,
                          const clutil_queue *queue, const char *kernel)
{
    for (size_t i = 0; i < count; i++) {
        const clutil_buffer *const view = accesses[i].buffer;
        detours[i].original = accesses[i];
        for (size_t j = 0; j < i; j++) {
            if (clash(&accesses[i], &accesses[j]) &&
                both_write_same_bytes(&accesses[i], &accesses[j]))
                return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                                   "kernel %s would write the same bytes through two views that "
                                   "overlap; mark one CLUTIL_READ, or narrow it with CLUTIL_PART",
                                   kernel);
            if (clu_same_view(accesses[j].buffer, view))
                detours[i].scratch = detours[j].scratch;
        }
        if (detours[i].scratch || !needs_scratch(view, accesses, count, queue->device))
            continue;
        detours[i].scratch = clutil_buffer_create(queue->context, view->size);
        detours[i].owns_scratch = true;
        if (!detours[i].scratch)
            return clutil_last_status();
    }
    return CLUTIL_OK;
}

static clutil_status issue(clutil_queue *queue, struct clu_step launch, struct clu_access *accesses,
                           struct detour *detours, struct clu_step *steps)
{
    const size_t count = launch.command->use_count;
    size_t step_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct detour *const detour = &detours[i];
        const struct clu_access *const access = &detour->original;
        if (detour->scratch)
            accesses[i].buffer = detour->scratch;
        if (detour->scratch && access->reads && access->region.width)
            steps[step_count++] = clu_copy_step(detour->in, detour->scratch, access->region.offset,
                                                access->buffer, access->region);
    }
    steps[step_count++] = launch;
    for (struct detour *detour = detours; detour < detours + count; detour++) {
        const struct clu_access *const access = &detour->original;
        if (detour->scratch && access->writes && access->region.width)
            steps[step_count++] = clu_copy_step(detour->out, access->buffer, access->region.offset,
                                                detour->scratch, access->region);
    }
    return clu_issue(queue, steps, step_count);
}

clutil_status clu_issue_with_scratch(clutil_queue *queue, struct clu_step launch,
                                     struct clu_access *accesses)
{
    const size_t count = launch.command->use_count;
    if (!clu_needs_scratch(accesses, count, queue->device))
        return clu_issue(queue, &launch, 1);

    struct detour *const detours = calloc(count, sizeof *detours);
    struct clu_step *const steps = calloc(2 * count + 1, sizeof *steps);
    clutil_status status = detours && steps
                               ? plan(detours, accesses, count, queue, launch.command->label)
                               : clu_fail_memory();
    if (detours && steps && status == CLUTIL_OK)
        status = issue(queue, launch, accesses, detours, steps);
    else
        clu_command_release(launch.command);
    for (size_t i = 0; detours && i < count; i++)
        if (detours[i].owns_scratch)
            clutil_buffer_release(detours[i].scratch);
    free(detours);
    free(steps);
    return status;
}
