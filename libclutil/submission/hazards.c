#include "submission/hazards.h"

#include "base/numbers.h"

#include <stdlib.h>

static struct clu_use *use_at(struct clu_interval *interval)
{
    return CLU_OWNER(interval, struct clu_use, interval);
}

static struct clu_tree *tree_of(const struct clu_use *use)
{
    return &use->tracker->uses[use->sub_buffer][use->writes];
}

void clu_search_begin(struct clu_engine *engine)
{
    engine->found_count = 0;
    engine->searches++;
}

bool clu_search_add(struct clu_engine *engine, struct clu_command *command)
{
    if (command->last_search == engine->searches || command->state == CLU_RETIRED)
        return true;
    if (engine->found_count == engine->found_capacity) {
        const size_t capacity = clu_max(16, 2 * engine->found_capacity);
        struct clu_command **const grown = realloc(engine->found, capacity * sizeof *grown);
        if (!grown)
            return false;
        engine->found = grown;
        engine->found_capacity = capacity;
    }
    command->last_search = engine->searches;
    engine->found[engine->found_count++] = command;
    return true;
}

/* OpenCL lets a buffer and its sub-buffer, or two sub-buffers that overlap, be in use at once only
 * if neither is written. So with different cl_mems, it does not matter which bytes they touch. */
static bool search_tree(struct clu_engine *engine, const struct clu_use *use, bool sub_buffers,
                        bool writes)
{
    const struct clu_tree *const tree = &use->tracker->uses[sub_buffers][writes];
    if (!tree->root)
        return true;
    const bool anywhere = sub_buffers != use->sub_buffer;
    const size_t begin = anywhere ? 0 : use->interval.begin;
    const size_t end = anywhere ? SIZE_MAX : use->interval.end;
    CLU_EACH_OVERLAP (at, tree, begin, end) {
        const struct clu_use *const other = use_at(at);
        const bool conflicts =
            other->mem != use->mem || clu_regions_overlap(&other->region, &use->region);
        if (conflicts && !clu_search_add(engine, other->command))
            return false;
    }
    return true;
}

bool clu_search_conflicts(struct clu_engine *engine, const struct clu_use *use)
{
    if (!use->reads && !use->writes)
        return true;
    if (!search_tree(engine, use, false, true) || !search_tree(engine, use, true, true))
        return false;
    return !use->writes ||
           (search_tree(engine, use, false, false) && search_tree(engine, use, true, false));
}

bool clu_search_users(struct clu_engine *engine, const struct clu_tracker *tracker, size_t begin,
                      size_t end)
{
    for (size_t kind = 0; kind < 4; kind++)
        CLU_EACH_OVERLAP (at, &tracker->uses[kind / 2][kind % 2], begin, end)
            if (clu_region_meets(&use_at(at)->region, begin, end) &&
                !clu_search_add(engine, use_at(at)->command))
                return false;
    return true;
}

bool clu_is_being_written(const struct clu_tracker *tracker, const clutil_region *region)
{
    for (size_t sub_buffers = 0; sub_buffers < 2; sub_buffers++)
        CLU_EACH_OVERLAP (at, &tracker->uses[sub_buffers][true], region->offset,
                          clu_region_end(region))
            if (clu_regions_overlap(&use_at(at)->region, region))
                return true;
    return false;
}

static void supersede(const struct clu_use *write, const struct clu_tree *tree)
{
    CLU_EACH_OVERLAP (at, tree, write->interval.begin, write->interval.end) {
        struct clu_use *const other = use_at(at);
        if (other->mem == write->mem && clu_region_contains(&write->region, &other->region))
            clu_untrack(other);
    }
}

void clu_track(struct clu_use *use)
{
    if (!use->reads && !use->writes)
        return;
    if (use->writes) {
        supersede(use, &use->tracker->uses[use->sub_buffer][false]);
        supersede(use, &use->tracker->uses[use->sub_buffer][true]);
    }
    clu_tree_insert(tree_of(use), &use->interval);
    use->tracked = true;
}

void clu_untrack(struct clu_use *use)
{
    if (use->tracked)
        clu_tree_remove(tree_of(use), &use->interval);
    use->tracked = false;
}
