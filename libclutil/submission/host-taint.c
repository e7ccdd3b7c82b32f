/* A failed write has retired, so its uses have left their trackers. Their intervals now put them in
 * the trees here: nothing is allocated, and a lack of memory loses no failure. */
#include "submission/host-taint.h"

#include "base/numbers.h"
#include "submission/hazards.h"

#define NOT_YET UINT64_MAX

static struct clu_use *use_at(struct clu_interval *interval)
{
    return CLU_OWNER(interval, struct clu_use, interval);
}

static struct clu_command *write_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, failure.link);
}

static struct clu_command *untold_write_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, failure.untold);
}

static bool writes_program_memory(const struct clu_use *use)
{
    return use->writes && use->buffer_id == 0;
}

static bool touches_buffer(const struct clu_use *use)
{
    return use->buffer_id && (use->reads || use->writes);
}

static clutil_region region_in_buffer(const struct clu_use *use)
{
    return clu_region_shift(use->region, use->origin);
}

/* All buffers share one tree, each from a place that its id picks. They may still overlap. */
static struct clu_interval buffer_key(uint64_t buffer_id, const clutil_region *region)
{
    const size_t start = (size_t)(buffer_id * CLU_HASH_SPREAD) / 2;
    return (struct clu_interval){.begin = start + region->offset,
                                 .end = start + clu_region_end(region)};
}

struct clu_cause *clu_host_taint(const struct clu_engine *engine, const struct clu_use *read)
{
    const struct clu_command *const reader = read->command;
    CLU_EACH_OVERLAP (at, &engine->failed_writes.by_address, read->interval.begin,
                      read->interval.end) {
        const struct clu_command *const write = use_at(at)->command;
        const uint64_t until = write->issuer == reader->issuer ? write->failure.told_at
                                                               : write->failure.acknowledged_at;
        if (reader->id < until && clu_regions_overlap(&use_at(at)->region, &read->region))
            return write->cause;
    }
    return NULL;
}

/* ---- The end of a failed write ---- */

static void forget(struct clu_failed_writes *writes, struct clu_command *write)
{
    for (struct clu_use *use = write->uses; use < write->uses + write->use_count; use++)
        if (writes_program_memory(use))
            clu_tree_remove(&writes->by_address, &use->interval);
        else if (touches_buffer(use))
            clu_tree_remove(&writes->by_buffer, &use->interval);
    clu_tree_remove(&writes->by_id, &write->failure.ids);
    clu_list_remove(&write->failure.link);
    clu_command_release(write);
}

/* Those that no command in flight was issued early enough to meet. */
static void forget_expired(struct clu_engine *engine)
{
    struct clu_failed_writes *const writes = &engine->failed_writes;
    while (!clu_list_empty(&writes->expiring) &&
           write_at(writes->expiring.next)->failure.told_at <= clu_oldest_id(engine))
        forget(writes, write_at(clu_list_pop(&writes->expiring)));
}

/* It expires once it is acknowledged, and its issuer has been told or has nothing left to meet. */
static void update(struct clu_engine *engine, struct clu_command *write)
{
    struct clu_failure *const failure = &write->failure;
    if (failure->acknowledged_at == NOT_YET || failure->told_at != NOT_YET)
        return;
    clu_list_remove(&failure->link);
    if (clu_list_empty(&failure->untold) || failure->regions_tainted == 0) {
        clu_list_remove(&failure->untold);
        failure->told_at = engine->next_id;
        clu_list_append(&engine->failed_writes.expiring, &failure->link);
    }
}

/* Returns whether this wait should report it: as the first to cover it, or its issuer's first. */
static bool acknowledge(struct clu_engine *engine, struct clu_command *write)
{
    struct clu_failure *const failure = &write->failure;
    const bool first = failure->acknowledged_at == NOT_YET;
    const bool tells = write->issuer == clu_thread_number() && !clu_list_empty(&failure->untold);
    if (first)
        failure->acknowledged_at = engine->next_id;
    if (tells)
        clu_list_remove(&failure->untold);
    update(engine, write);
    return first || tells;
}

void clu_give_up_telling(struct clu_engine *engine, struct clu_caller *caller)
{
    for (struct clu_link *link = NULL; (link = clu_list_pop(&caller->untold));)
        update(engine, untold_write_at(link));
}

static struct clu_caller *caller_numbered(struct clu_engine *engine, uint64_t thread_number)
{
    CLU_EACH (at, &engine->callers)
        if (CLU_OWNER(at, struct clu_caller, link)->thread_number == thread_number)
            return CLU_OWNER(at, struct clu_caller, link);
    return NULL;
}

static void acknowledge_all(struct clu_engine *engine)
{
    struct clu_link *const unacknowledged = &engine->failed_writes.unacknowledged;
    while (!clu_list_empty(unacknowledged))
        acknowledge(engine, write_at(unacknowledged->next));
    struct clu_caller *const caller = caller_numbered(engine, clu_thread_number());
    if (caller)
        clu_give_up_telling(engine, caller);
}

static void acknowledge_members(struct clu_engine *engine, const struct clu_command *group)
{
    const size_t begin = group->id ? (size_t)group->id : group->failure.ids.begin;
    const size_t end = group->id ? begin + 1 : group->failure.ids.end;
    CLU_EACH_OVERLAP (at, &engine->failed_writes.by_id, begin, end) {
        struct clu_command *const write = CLU_OWNER(at, struct clu_command, failure.ids);
        if (clu_command_within(write, group))
            acknowledge(engine, write);
    }
}

void clu_acknowledge(struct clu_engine *engine, const struct clu_command *group)
{
    if (!engine->failed_writes.by_id.root)
        return;
    if (group)
        acknowledge_members(engine, group);
    else
        acknowledge_all(engine);
    forget_expired(engine);
}

clutil_status clu_acknowledge_buffer(struct clu_engine *engine, uint64_t buffer_id,
                                     const clutil_region *region)
{
    const struct clu_command *first = NULL;
    const struct clu_interval key = buffer_key(buffer_id, region);
    CLU_EACH_OVERLAP (at, &engine->failed_writes.by_buffer, key.begin, key.end) {
        const struct clu_use *const use = use_at(at);
        const clutil_region used = region_in_buffer(use);
        if (use->buffer_id == buffer_id && clu_regions_overlap(&used, region) &&
            acknowledge(engine, use->command) && (!first || use->command->id < first->id))
            first = use->command;
    }
    const clutil_status status = clu_cause_raise(first ? first->cause : NULL);
    forget_expired(engine);
    return status;
}

void clu_host_taint_clear(struct clu_engine *engine)
{
    acknowledge_all(engine);
    forget_expired(engine);
}

/* ---- Writes ---- */

/* Ends the taint of earlier writes that this one covers: one issuer's, or with 0, anyone's. */
static void cover(struct clu_engine *engine, const struct clu_use *write, uint64_t issuer)
{
    struct clu_tree *const tree = &engine->failed_writes.by_address;
    CLU_EACH_OVERLAP (at, tree, write->interval.begin, write->interval.end) {
        struct clu_use *const earlier = use_at(at);
        if ((issuer && earlier->command->issuer != issuer) ||
            !clu_region_contains(&write->region, &earlier->region))
            continue;
        clu_tree_remove(tree, at);
        earlier->writes = false;
        earlier->command->failure.regions_tainted--;
        update(engine, earlier->command);
    }
}

void clu_mend_host(struct clu_engine *engine, const struct clu_use *write)
{
    cover(engine, write, 0);
}

static void add_use(struct clu_engine *engine, struct clu_use *use)
{
    clu_untrack(use);
    if (writes_program_memory(use)) {
        cover(engine, use, use->command->issuer);
        clu_tree_insert(&engine->failed_writes.by_address, &use->interval);
        use->command->failure.regions_tainted++;
    } else if (touches_buffer(use)) {
        const clutil_region region = region_in_buffer(use);
        use->interval = buffer_key(use->buffer_id, &region);
        clu_tree_insert(&engine->failed_writes.by_buffer, &use->interval);
    }
}

void clu_taint_host(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_failure *const failure = &clu_command_retain(command)->failure;
    const size_t id = (size_t)command->id;
    *failure = (struct clu_failure){
        .ids = {.begin = id, .end = id + 1}, .acknowledged_at = NOT_YET, .told_at = NOT_YET};
    clu_tree_insert(&engine->failed_writes.by_id, &failure->ids);
    clu_list_append(&engine->failed_writes.unacknowledged, &failure->link);
    clu_list_init(&failure->untold);
    struct clu_caller *const issuer = caller_numbered(engine, command->issuer);
    if (issuer)
        clu_list_append(&issuer->untold, &failure->untold);

    for (size_t i = 0; i < command->use_count; i++)
        add_use(engine, &command->uses[i]);
    for (struct clu_command *group = command->group; group; group = group->group) {
        struct clu_interval *const ids = &group->failure.ids;
        ids->begin = ids->end ? clu_min(ids->begin, id) : id;
        ids->end = clu_max(ids->end, id + 1);
    }
}
