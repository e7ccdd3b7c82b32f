#include "submission/chaining.h"

enum {
    LONGEST_BARE_RUN = 32, /* so that progress shows */
    SMALL_SHARE = 8,       /* a launch is small if this many would fit on the device at once */
};

static struct clu_command *tail_of(const struct clu_lane *lane)
{
    return clu_list_empty(&lane->enqueued) ? NULL : clu_command_in_line(lane->enqueued.previous);
}

struct clu_command *clu_bare_tail(const struct clu_lane *lane)
{
    return lane->bare_run > 0 ? tail_of(lane) : NULL;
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

/* Whether a future, or a placement's forecast, covers `earlier` and not `later`. */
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

static bool is_chainable(const struct clu_command *command)
{
    return command->groups > 0 && command->port->hardware->spares_events && !command->port->timed;
}

static bool is_small(const struct clu_command *command)
{
    return command->groups <= command->port->hardware->facts.compute_units / SMALL_SHARE;
}

bool clu_can_go_bare(const struct clu_command *command)
{
    const struct clu_lane *const lane = command->lane;
    if (!is_chainable(command) || lane->timed || lane->bare_run >= LONGEST_BARE_RUN)
        return false;
    const struct clu_command *const tail = tail_of(lane);
    return tail ? clu_stands_for(command, tail) : clu_lane_is_auto(lane) && is_small(command);
}

bool clu_should_yield(const struct clu_command *command)
{
    /* Several launches block their channel whenever they go. */
    if (command->lane || command->several || !is_chainable(command) || !is_small(command))
        return false;
    for (size_t i = 0; i < command->edge_count; i++) {
        const struct clu_command *const before = command->edges[i].before;
        if (before && before->lane->load == 1 && before == clu_bare_tail(before->lane))
            return true;
    }
    return false;
}
