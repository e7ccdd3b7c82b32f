/* The specification's rule: a buffer and its sub-buffer, or sub-buffers that overlap, are in use at
 * once only if all of them are read. */
#include "layer.h"

static bool uses_clash(const struct use *a, const struct use *b)
{
    return a->mem != b->mem && a->extent.root == b->extent.root && (a->writes || b->writes) &&
           a->extent.offset < b->extent.offset + b->extent.size &&
           b->extent.offset < a->extent.offset + a->extent.size;
}

static bool commands_clash(const struct command *a, const struct command *b)
{
    for (size_t i = 0; i < a->use_count; i++)
        for (size_t j = 0; j < b->use_count; j++)
            if (uses_clash(&a->uses[i], &b->uses[j]))
                return true;
    return false;
}

static void reach(struct queue *queue, size_t number);

static void reach_waits(const struct command *command)
{
    for (size_t i = 0; i < command->wait_count; i++)
        if (command->waits[i]->queue)
            reach(command->waits[i]->queue, command->waits[i]->number);
}

/* Marks the queue's commands up to `number`, and all that they wait for. */
static void reach(struct queue *queue, size_t number)
{
    const size_t known = queue->reached;
    if (number <= known)
        return;
    queue->reached = number;
    for (const struct command *at = queue->first; at && at->number <= number; at = at->next)
        if (at->number > known)
            reach_waits(at);
}

static void mark_predecessors(const struct command *command)
{
    for (struct queue *queue = all_queues; queue; queue = queue->next)
        queue->reached = 0;
    reach(command->queue, command->queue->enqueued);
    reach_waits(command);
}

cl_int check_aliasing(const struct command *command)
{
    /* With wait lists dropped, commands end out of order and the chains between them break. */
    if (settings.drop_waits)
        return CL_SUCCESS;

    bool marked = false;
    for (const struct queue *queue = all_queues; queue; queue = queue->next) {
        if (queue == command->queue || queue->device != command->queue->device)
            continue;
        for (const struct command *other = queue->first; other; other = other->next) {
            if (!commands_clash(command, other))
                continue;
            if (!marked)
                mark_predecessors(command);
            marked = true;
            if (other->number > queue->reached)
                return layer_violation(CL_INVALID_OPERATION,
                                       "%s and %s use a sub-buffer and its alias at once",
                                       other->function, command->function);
        }
    }
    return CL_SUCCESS;
}
