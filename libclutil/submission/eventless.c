#include "submission/eventless.h"

enum {
    LONGEST_EVENTLESS_RUN = 32, /* so that progress shows */
    SMALL_SHARE = 8,            /* a launch is small if this many would fit on the device at once */
};

static struct clu_command *tail_of(const struct clu_stream *stream)
{
    return clu_list_empty(&stream->enqueued) ? NULL
                                             : clu_command_in_line(stream->enqueued.previous);
}

struct clu_command *clu_eventless_tail(const struct clu_stream *stream)
{
    return stream->eventless_run > 0 ? tail_of(stream) : NULL;
}

static bool covers(const struct clu_command *command, const struct clu_use *use)
{
    for (const struct clu_use *own = command->uses; own < command->uses + command->use_count; own++)
        if (own->tracker == use->tracker && own->mem == use->mem &&
            (own->writes || (own->reads && !use->writes)) &&
            clu_region_contains(&own->region, &use->region))
            return true;
    return !use->reads && !use->writes;
}

/* Whether a future, or a booking, covers `earlier` and not `later`. */
static bool is_awaited_alone(const struct clu_command *earlier, const struct clu_command *later)
{
    for (const struct clu_command *at = earlier; at && !clu_command_within(later, at);
         at = at->group)
        if (at->futures > 0 || (at != earlier && at->resource))
            return true;
    return false;
}

bool clu_stands_for(const struct clu_command *later, const struct clu_command *earlier)
{
    const struct clu_edge *const edge = earlier->dependents;
    if (!edge || edge->after != later || edge->next || is_awaited_alone(earlier, later))
        return false;
    for (size_t i = 0; i < earlier->use_count; i++)
        if (!covers(later, &earlier->uses[i]))
            return false;
    return true;
}

static bool may_spare_event(const struct clu_command *command)
{
    return clu_traits_of(command)->groups > 0 && command->device->hardware->quirks.spares_events &&
           !command->device->timed;
}

static bool is_small(const struct clu_command *command)
{
    return clu_traits_of(command)->groups <=
           command->device->hardware->facts.compute_units / SMALL_SHARE;
}

bool clu_can_go_eventless(const struct clu_command *command)
{
    const struct clu_stream *const stream = command->stream;
    if (!may_spare_event(command) || stream->timed ||
        stream->eventless_run >= LONGEST_EVENTLESS_RUN)
        return false;
    const struct clu_command *const tail = tail_of(stream);
    return tail ? clu_stands_for(command, tail) : clu_stream_is_auto(stream) && is_small(command);
}

bool clu_should_yield(const struct clu_command *command)
{
    /* Several launches block their channel whenever they go. */
    if (command->stream || clu_traits_of(command)->several || !may_spare_event(command) ||
        !is_small(command))
        return false;
    for (size_t i = 0; i < command->edge_count; i++) {
        const struct clu_command *const before = command->edges[i].before;
        if (before && before->stream->load == 1 && before == clu_eventless_tail(before->stream))
            return true;
    }
    return false;
}
