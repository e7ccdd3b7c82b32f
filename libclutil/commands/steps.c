#include "commands/steps.h"

#include "base/array.h"
#include "base/error.h"

#include <string.h>

bool clu_steps_add(struct clu_steps *steps, struct clu_step step)
{
    if (!step.command && steps->status == CLUTIL_OK)
        steps->status = clutil_last_status();
    if (step.command && steps->status == CLUTIL_OK) {
        const size_t size = step.command->use_count * sizeof *step.accesses;
        void *const copy =
            CLU_RESERVE(steps->list, steps->count, steps->capacity) ? malloc(size + 1) : NULL;
        if (copy) {
            step.accesses = memcpy(copy, step.accesses, size);
            steps->list[steps->count++] = step;
            return true;
        }
        steps->status = clu_fail_memory();
    }
    clu_command_release(step.command);
    return false;
}

clutil_status clu_steps_issue(struct clu_steps *steps, clutil_context *context)
{
    const clutil_status status = steps->status || steps->count == 0
                                     ? steps->status
                                     : clu_issue(context, steps->list, steps->count);
    for (size_t i = 0; i < steps->count; i++) {
        if (steps->status)
            clu_command_release(steps->list[i].command);
        free((void *)steps->list[i].accesses);
    }
    free(steps->list);
    return status;
}
