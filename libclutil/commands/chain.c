#include "commands/chain.h"

#include "base/error.h"
#include "commands/scratch.h"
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

static bool has_copy_elsewhere(const struct clu_storage *storage, const struct clu_replica *here)
{
    return storage->replicas && (storage->replicas != here || here->next);
}

/* Whether the access must wait for data, or for a command that the search has not yet found. A
 * taint counts too, as it would stop launches that have nothing to do with it. */
static bool adds_a_wait(const struct chain *chain, const struct clu_access *access)
{
    struct clu_engine *const engine = &chain->device->context->engine;
    const clutil_buffer *const view = access->buffer;
    if (access->region.width == 0)
        return false;
    clutil_region region = access->region;
    region.offset += view->offset;
    const struct clu_replica *const replica = clu_replica_at(view->storage, chain->device);
    const bool migrates = access->reads && has_copy_elsewhere(view->storage, replica) &&
                          !(replica && clu_ranges_cover(&replica->valid, &region));
    if (!replica)
        return migrates;

    const bool whole = !clu_view_has_sub_buffer(view, chain->device);
    const struct clu_use use = {
        .interval = {.begin = whole ? region.offset : view->offset,
                     .end = whole ? clu_region_end(&region) : view->offset + view->size},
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
        const struct clu_storage *const storage = launch->accesses[i].buffer->storage;
        size_t j = 0;
        while (j < chain->access_count && chain->accesses[j].buffer->storage != storage)
            j++;
        bytes += j < chain->access_count ? 0 : clutil_buffer_footprint(storage->whole.size);
    }
    return bytes;
}

static bool can_join(const struct chain *chain, const struct clu_converted_launch *launch)
{
    const size_t count = launch->command->use_count, added = added_footprint(chain, launch);
    if (chain->access_count + count > CLU_MAX_BUFFERS ||
        (added && chain->footprint + added > chain->device->hardware->budget / BUDGET_SHARE) ||
        clu_needs_scratch(launch->accesses, count, chain->device))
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

    const clutil_status status =
        clu_issue(queue, &(struct clu_step){command, chain->accesses, &bundle->resource}, 1);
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
    command->groups = chain->launches->command->groups;
    command->several = chain->length > 1;
    if (command->several)
        snprintf(command->label, sizeof command->label, "%.32s and the %d after it",
                 chain->launches->command->label, (int)chain->length - 1);

    struct clu_launch *copy = command->payload;
    for (size_t i = 0; i < chain->length; i++, copy = clu_launch_after(copy)) {
        const struct clu_converted_launch *const launch = &chain->launches[i];
        memcpy(copy, payload_of(launch), payload_of(launch)->size);
        copy->followed = i + 1 < chain->length;
        const struct clu_signature *const signature = copy->instance->signature;
        if (chain->device->hardware->quirks.guards_grids)
            clu_guard_launch(&command->guard, signature->name, &copy->grid);
        for (size_t j = 0; j < signature->parameter_count; j++)
            if (signature->parameters[j].kind == CLU_PARAMETER_BUFFER)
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
    if (count > 1 && !clu_needs_scratch(chain.accesses, chain.access_count, chain.device))
        extend(&chain, count);
    *issued = chain.length;

    struct clu_command *const command = create(&chain);
    if (!command)
        return clutil_last_status();
    if (chain.length > 1)
        return issue_with_bundle(queue, &chain, command);
    const struct clu_step step = {command, chain.accesses, &launches->program->resource};
    return clu_issue_with_scratch(queue, step, chain.accesses);
}
