#include "submission/command.h"

#include "base/error.h"
#include "base/numbers.h"
#include "submission/stream.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct clu_command *clu_command_create(const struct clu_command_type *type, const char *label,
                                       size_t use_count, size_t payload_size)
{
    const size_t head = clu_round_up(
        sizeof(struct clu_command) + use_count * sizeof(struct clu_use), alignof(max_align_t));
    struct clu_command *const command =
        payload_size < SIZE_MAX / 2 ? malloc(head + payload_size) : NULL;
    if (!command) {
        clu_fail_memory();
        return NULL;
    }
    memset(command, 0, head);
    command->type = type;
    command->route = type->route;
    command->payload = (char *)command + head;
    command->use_count = use_count;
    atomic_init(&command->references, 1);
    clu_label_copy(command->label, label);
    return command;
}

struct clu_command *clu_marker_create(void)
{
    static const struct clu_command_type marker = {.route = CLU_ROUTE_NONE};
    return clu_command_create(&marker, "marker", 0, 0);
}

void clu_label_copy(char label[static CLU_LABEL_SIZE], const char *text)
{
    size_t length = 0;
    for (; length < CLU_LABEL_SIZE - 1 && text[length]; length++)
        label[length] = text[length];
    label[length] = '\0';
}

struct clu_command *clu_command_retain(struct clu_command *command)
{
    if (command)
        atomic_fetch_add_explicit(&command->references, 1, memory_order_relaxed);
    return command;
}

void clu_command_release(struct clu_command *command)
{
    while (command && atomic_fetch_sub(&command->references, 1) == 1) {
        struct clu_command *const group = command->group;
        if (command->edges != command->inline_edges)
            free(command->edges);
        clu_cause_release(command->cause);
        free(command);
        command = group;
    }
}

clutil_status clu_command_enqueued(struct clu_command *command, cl_int code, const char *call)
{
    command->events.count += code == CL_SUCCESS;
    return clu_check_cl(code, call);
}

clutil_status clu_command_cover(struct clu_command *command, cl_command_queue queue,
                                clutil_status status)
{
    const cl_int code = clEnqueueMarkerWithWaitList(queue, 0, NULL, clu_next_event(command));
    command->events.count += code == CL_SUCCESS;
    if (code == CL_SUCCESS)
        return status;
    clFinish(queue);
    command->may_have_written = true;
    return status == CLUTIL_OK ? clutil_fail_cl(code, "clEnqueueMarkerWithWaitList") : status;
}

void clu_command_fail(struct clu_command *command)
{
    if (!command->cause)
        command->cause = clu_cause_capture(
            command->label, command->device ? command->device->hardware->facts.name : NULL);
}

bool clu_command_within(const struct clu_command *command, const struct clu_command *group)
{
    while (command && command != group)
        command = command->group;
    return command != NULL;
}
