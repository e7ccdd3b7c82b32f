#include "commands/chain.h"

#include "base/error.h"
#include "commands/aliasing.h"
#include "memory/batch.h"
#include "memory/extent.h"
#include "submission/failure.h"
#include "submission/hazards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A command needs all of its buffers at once, so a chain takes at most this part of a budget. */
enum { BUDGET_SHARE = 4 };

struct chain {
    clutil_device *device;
    const struct clu_converted_launch *launches;
    size_t length;
    size_t footprint;
    size_t access_count;
    struct clu_access accesses[CLU_MAX_BUFFERS]; /* the launches', merged */
};

static bool same_bytes(const struct clu_access *a, const struct clu_access *b)
{
    return clu_same_view(a->buffer, b->buffer) &&
           (a->binding == CLU_BIND_IMAGE) == (b->binding == CLU_BIND_IMAGE) &&
           memcmp(&a->region, &b->region, sizeof a->region) == 0;
}

/* The index of its merged access, or their count if it has none yet. */
static size_t find(const struct chain *chain, const struct clu_access *access)
{
    size_t i = 0;
    while (i < chain->access_count && !same_bytes(&chain->accesses[i], access))
        i++;
    return i;
}

/* ---- How far a chain goes: under the lock, within one search --------------------------------- */

static bool is_valid_elsewhere(const struct clu_storage *storage, const clutil_region *region,
                               const struct clu_replica *here)
{
    CLU_EACH_REPLICA (replica, storage, region)
        if (replica != here && clu_set_meets(&replica->valid, region))
            return true;
    return false;
}

/* Whether the access must wait for data, or for a command that the search has not yet found. A
 * taint counts too, as it would stop launches that have nothing to do with it. */
static bool adds_a_wait(const struct chain *chain, const struct clu_access *access)
{
    struct clu_engine *const engine = &chain->device->context->engine;
    const clutil_buffer *const view = access->buffer;
    if (access->region.width == 0)
        return false;
    clutil_region region = clu_in_storage(access);
    const struct clu_need need = clu_need_of(access, 1, 0, chain->device);
    const struct clu_replica *const replica = clu_replica_for(&need, chain->device, SIZE_MAX);
    const bool migrates = access->reads && !(replica && clu_set_covers(&replica->valid, &region)) &&
                          is_valid_elsewhere(view->storage, &region, replica);
    if (!replica)
        return migrates;

    const bool whole = !clu_has_sub_buffer(replica, view);
    const size_t offset = view->offset - replica->extent.begin;
    region.offset -= replica->extent.begin;
    const struct clu_use use = {
        .interval = {.begin = whole ? region.offset : offset,
                     .end = whole ? clu_region_end(&region) : offset + view->size},
        .tracker = &replica->block->tracker,
        .region = region,
        .mem = whole ? replica->block->mem : NULL,
        .reads = access->reads,
        .writes = access->writes,
        .sub_buffer = !whole,
    };
    const size_t known = engine->found_count;
    return !clu_search_conflicts(engine, &use) || engine->found_count > known || migrates ||
           clu_tracker_taint(use.tracker, &region);
}

/* One command has one state of a byte before it and one after, whichever way it reaches the byte.
 */
static bool can_merge(const struct chain *chain, const struct clu_access *access)
{
    const size_t at = find(chain, access);
    if (at < chain->access_count && (chain->accesses[at].writes || !access->writes))
        return true;
    for (size_t i = 0; i < chain->access_count; i++)
        if (i != at && (access->writes || chain->accesses[i].writes) &&
            clu_views_overlap(chain->accesses[i].buffer, access->buffer))
            return false;
    return !adds_a_wait(chain, access);
}

static size_t added_footprint(const struct chain *chain, const struct clu_converted_launch *launch)
{
    size_t bytes = 0;
    for (size_t i = 0; i < launch->command->use_count; i++) {
        const clutil_buffer *const view = launch->accesses[i].buffer;
        size_t j = 0;
        while (j < chain->access_count && !clu_same_view(chain->accesses[j].buffer, view))
            j++;
        bytes += j < chain->access_count ? 0 : clutil_buffer_footprint(view->size);
    }
    return bytes;
}

/* Views may come to overlap by what a graph binds. */
static bool has_clashing_views(const struct clu_converted_launch *launch)
{
    for (size_t i = 0; i < launch->command->use_count; i++)
        for (size_t j = 0; j < i; j++)
            if (clu_views_clash(&launch->accesses[i], &launch->accesses[j]))
                return true;
    return false;
}

static bool can_join(const struct chain *chain, const struct clu_converted_launch *launch)
{
    const size_t count = launch->command->use_count, added = added_footprint(chain, launch);
    if (chain->access_count + count > CLU_MAX_BUFFERS ||
        (added && chain->footprint + added > chain->device->hardware->budget / BUDGET_SHARE) ||
        has_clashing_views(launch))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!can_merge(chain, &launch->accesses[i]))
            return false;
    return true;
}

/* Bytes that an earlier launch has overwritten need not be brought for a later one. */
static void join(struct chain *chain)
{
    const struct clu_converted_launch *const launch = &chain->launches[chain->length++];
    const size_t earlier = chain->access_count;
    chain->footprint += added_footprint(chain, launch);
    for (size_t i = 0; i < launch->command->use_count; i++) {
        const struct clu_access *const access = &launch->accesses[i];
        const size_t at = find(chain, access);
        if (at == chain->access_count)
            chain->accesses[chain->access_count++] = *access;
        chain->accesses[at].reads |= at >= earlier && access->reads;
        chain->accesses[at].writes |= access->writes;
    }
}

static void extend(struct chain *chain, size_t count)
{
    struct clu_engine *const engine = &chain->device->context->engine;
    clu_lock(engine);
    clu_search_begin(engine);
    for (size_t i = 0; i < chain->access_count; i++)
        adds_a_wait(chain, &chain->accesses[i]);
    while (chain->length < count && can_join(chain, &chain->launches[chain->length]))
        join(chain);
    clu_unlock(engine);
}

/* ---- Keeping several programs alive ---------------------------------------------------------- */

struct bundle {
    struct clu_resource resource;
    size_t count;
    struct clu_resource *programs[];
};

static void drop_bundle(struct clu_resource *resource, struct clu_engine *engine)
{
    struct bundle *const bundle = CLU_OWNER(resource, struct bundle, resource);
    for (size_t i = 0; i < bundle->count; i++)
        clu_resource_release(bundle->programs[i], engine);
    free(bundle);
}

static clutil_status issue_with_bundle(clutil_queue *queue, const struct chain *chain,
                                       struct clu_command *command)
{
    struct clu_engine *const engine = &queue->context->engine;
    struct bundle *const bundle = malloc(sizeof *bundle + chain->length * sizeof *bundle->programs);
    if (!bundle) {
        clu_command_release(command);
        return clu_fail_memory();
    }
    *bundle = (struct bundle){{1, drop_bundle}, chain->length};
    clu_lock(engine);
    for (size_t i = 0; i < chain->length; i++)
        bundle->programs[i] = clu_resource_retain(&chain->launches[i].program->resource);
    clu_unlock(engine);

    const clutil_status status = clu_issue(
        queue->context, &(struct clu_step){queue, command, chain->accesses, &bundle->resource}, 1);
    clu_lock(engine);
    clu_resource_release(&bundle->resource, engine);
    clu_unlock(engine);
    return status;
}

/* ---- The command ----------------------------------------------------------------------------- */

static const struct clu_launch *payload_of(const struct clu_converted_launch *launch)
{
    return launch->command->payload;
}

/* NULL on failure. */
static struct clu_command *create(const struct chain *chain)
{
    size_t size = 0;
    for (size_t i = 0; i < chain->length; i++)
        size += payload_of(&chain->launches[i])->size;
    struct clu_command *const command = clu_command_create(
        &clu_launch_type, chain->launches->command->label, chain->access_count, size);
    if (!command)
        return NULL;
    if (chain->length > 1)
        snprintf(command->label, sizeof command->label, "%.32s and the %d after it",
                 chain->launches->command->label, (int)chain->length - 1);

    struct clu_launch *const first = command->payload, *copy = first;
    for (size_t i = 0; i < chain->length; i++, copy = clu_launch_after(copy)) {
        const struct clu_converted_launch *const launch = &chain->launches[i];
        memcpy(copy, payload_of(launch), payload_of(launch)->size);
        copy->followed = i + 1 < chain->length;
        const struct clu_signature *const signature = copy->signature;
        first->traits.several = i > 0;
        if (chain->device->hardware->quirks.guards_grids)
            clu_guard_launch(&first->traits.guard, signature->name, &copy->grid);
        for (size_t j = 0; j < signature->parameter_count; j++)
            if (signature->parameters[j].kind == CLU_PARAMETER_BUFFER &&
                copy->arguments[j].place != CLU_NO_USE)
                copy->arguments[j].place = find(chain, &launch->accesses[copy->arguments[j].place]);
    }
    return command;
}

clutil_status clu_chain_issue(clutil_queue *queue, const struct clu_converted_launch *launches,
                              size_t count, size_t *issued)
{
    struct chain chain; /* the accesses are too many to clear */
    chain.device = queue->device;
    chain.launches = launches;
    chain.length = chain.footprint = chain.access_count = 0;
    join(&chain);
    if (count > 1 && !has_clashing_views(launches))
        extend(&chain, count);
    else if (clu_separate_views(chain.accesses, chain.access_count, launches->command->label))
        return clutil_last_status();
    *issued = chain.length;

    struct clu_command *const command = create(&chain);
    if (!command)
        return clutil_last_status();
    if (chain.length > 1)
        return issue_with_bundle(queue, &chain, command);
    const struct clu_step step = {queue, command, chain.accesses, &launches->program->resource};
    return clu_issue(queue->context, &step, 1);
}
