#include "memory/migration.h"

#include "base/error.h"
#include "memory/image.h"
#include "submission/fill.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"

#include <stdlib.h>

struct migration {
    struct clu_batch *batch;
    struct clu_replica *ends[2]; /* by side */
    const clutil_buffer *view;
};

clutil_status clu_commit_migration(struct clu_batch *batch, struct clu_command *command,
                                   clutil_status status, struct clu_replica *to,
                                   const clutil_region *part)
{
    struct clu_journal journal = {0};
    command->implied = true;
    if (status == CLUTIL_OK && !clu_set_add(&to->valid, part, NULL, &journal))
        status = clu_fail_memory();
    if (status == CLUTIL_OK)
        status = clu_batch_commit(batch, command);
    if (!clu_journal_end(&journal, status == CLUTIL_OK))
        clu_discard(&batch->context->engine, command);
    return status;
}

static bool is_host_home(const struct clu_replica *replica)
{
    return replica == replica->storage->home && !replica->device;
}

static struct clu_lines rows_at_home(const struct clu_storage *storage)
{
    return (struct clu_lines){0, storage->home_width};
}

/* One transfer. If one end is home, the part has been cut along the rows there. */
static bool move_part(const clutil_region *part, void *user)
{
    const struct migration *const migration = user;
    struct clu_replica *const from = migration->ends[CLU_FROM], *const to = migration->ends[CLU_TO];
    const struct clu_storage *const storage = to->storage;
    const bool home = is_host_home(from) || is_host_home(to);
    const enum clu_side home_side = is_host_home(from) ? CLU_FROM : CLU_TO;
    const clutil_region there =
        home ? clu_region_repitch(part, rows_at_home(storage), storage->home_pitch) : *part;
    struct clu_rows rows = {part->width, part->rows, {part->pitch, part->pitch}};
    rows.pitch[home_side] = there.pitch;
    struct clu_command *const command =
        clu_transfer_create("migrate", from->device != NULL, to->device != NULL, rows, 2 + home);
    if (!command)
        return false;
    clutil_device *const device = to->device ? to->device : from->device;
    command->device = device ? &device->state : NULL;
    command->bytes_migrated = to->device && !from->device ? command->bytes : 0;

    /* PoCL 3 crashes when it copies a rectangle of a sub-buffer. */
    const clutil_region region = clu_region_tidy(*part);
    const clutil_buffer *const view =
        from->device && to->device && region.rows > 1 ? NULL : migration->view;
    struct clu_use *const uses = command->uses;
    uses[CLU_FROM].reads = uses[CLU_TO].writes = true;
    clutil_status status = clu_bind_buffer(&uses[CLU_FROM], from, view, region);
    if (status == CLUTIL_OK)
        status = clu_bind_buffer(&uses[CLU_TO], to, view, region);
    if (home) {
        uses[CLU_HOME].reads = is_host_home(from);
        uses[CLU_HOME].writes = is_host_home(to);
        clu_bind_host(&uses[CLU_HOME], storage->context, device, storage->home->block->host,
                      clu_region_tidy(there));
        uses[home_side].host = uses[CLU_HOME].host;
        uses[home_side].pinned = uses[CLU_HOME].pinned;
    }
    return clu_commit_migration(migration->batch, command, status, to, &region) == CLUTIL_OK;
}

static clutil_status move(struct migration migration, const clutil_region *part)
{
    struct clu_replica *const from = migration.ends[CLU_FROM], *const to = migration.ends[CLU_TO];
    if (from->device && to->device && from->device != to->device) {
        /* Devices seldom share a cl_context, so the way between them is the host. */
        struct clu_replica *const host = clu_backing_replica(to->storage);
        if (!host || move((struct migration){migration.batch, {from, host}, migration.view}, part))
            return clutil_last_status();
        return move((struct migration){migration.batch, {host, to}, migration.view}, part);
    }
    const bool moved = is_host_home(from) || is_host_home(to)
                           ? clu_region_cut(part, rows_at_home(to->storage), move_part, &migration)
                           : move_part(part, &migration);
    return moved ? CLUTIL_OK : clutil_last_status();
}

/* For bytes that were never written. OpenCL fills only ranges, but the host's replica has zeros. */
static clutil_status zero(struct migration migration, const clutil_region *part)
{
    struct clu_replica *const to = migration.ends[CLU_TO];
    if (part->rows > 1) {
        migration.ends[CLU_FROM] = clu_replica_on_host(to->storage);
        return migration.ends[CLU_FROM] ? move(migration, part) : clutil_last_status();
    }
    const uint32_t pattern = 0;
    const bool in_words = ((part->offset - to->extent.begin) | part->width) % sizeof pattern == 0;
    struct clu_command *const command =
        clu_fill_create("zero", true, &pattern, in_words ? sizeof pattern : 1, 0, part->width);
    if (!command)
        return clutil_last_status();
    command->device = &to->device->state;
    command->uses->writes = true;
    return clu_commit_migration(migration.batch, command,
                                clu_bind_buffer(command->uses, to, migration.view, *part), to,
                                part);
}

/* Moves what the near end has of the region, and the far end lacks. Without a near end, zeros. */
static clutil_status supply(struct migration migration, const clutil_region *region)
{
    const struct clu_replica *const from = migration.ends[CLU_FROM];
    struct clu_regions parts = {0};
    clutil_status status = clu_set_difference(&parts, region, from ? &from->valid : NULL,
                                              &migration.ends[CLU_TO]->valid)
                               ? CLUTIL_OK
                               : clu_fail_memory();
    for (size_t i = 0; i < parts.count && status == CLUTIL_OK; i++)
        status = (from ? move : zero)(migration, &parts.list[i]);
    free(parts.list);
    return status;
}

/* The links that bytes cross on their way. */
static unsigned distance(const struct clu_replica *from, const struct clu_replica *to)
{
    return from->device == to->device ? 0 : from->device && to->device ? 2 : 1;
}

clutil_status clu_bring(struct clu_batch *batch, struct clu_replica *to, const clutil_buffer *view,
                        const clutil_region *region)
{
    clu_forget_bad_copies(to->storage, region);
    if (clu_set_covers(&to->valid, region))
        return CLUTIL_OK;
    if (to->block->is_image)
        return clu_bring_image(batch, to);
    if (clu_save_image(batch, to->storage) != CLUTIL_OK)
        return clutil_last_status();
    for (unsigned links = 0; links <= 2; links++)
        CLU_EACH_REPLICA (from, to->storage, region)
            if (from != to && !from->block->is_image && distance(from, to) == links &&
                supply((struct migration){batch, {from, to}, view}, region) != CLUTIL_OK)
                return clutil_last_status();
    /* What is left was never written, and the host's replica has been zeros from the start. */
    return to->device ? supply((struct migration){batch, {NULL, to}, view}, region) : CLUTIL_OK;
}

/* ---- Eviction ---- */

/* A larger replica on the same device, or else the host's. NULL on failure. */
static struct clu_replica *heir_of(const struct clu_replica *replica)
{
    const clutil_region extent = clu_extent_of(replica);
    CLU_EACH_REPLICA (other, replica->storage, &extent)
        if (other != replica && other->device == replica->device && !other->block->is_image &&
            other->extent.begin <= replica->extent.begin &&
            other->extent.end >= replica->extent.end)
            return other;
    return clu_backing_replica(replica->storage);
}

/* The block goes to other owners, so a wait on the buffer needs another way to its commands. */
static clutil_status remember_commands(struct clu_engine *engine, const struct clu_replica *replica)
{
    struct clu_storage *const storage = replica->storage;
    clu_search_begin(engine);
    if (!clu_search_users(engine, &replica->block->tracker, 0, SIZE_MAX) ||
        (storage->evictions && !clu_search_add(engine, storage->evictions)))
        return clu_fail_memory();
    struct clu_command *const marker = clu_mark_found(engine);
    if (!marker)
        return clutil_last_status();
    clu_command_release(storage->evictions);
    storage->evictions = marker;
    return CLUTIL_OK;
}

clutil_status clu_evict(struct clu_batch *batch, struct clu_replica *replica)
{
    const clutil_region extent = clu_extent_of(replica);
    clu_forget_bad_copies(replica->storage, &extent);
    if (replica->block->is_image) {
        if (clu_set_covers(&replica->valid, &extent) && clu_save_image(batch, replica->storage))
            return clutil_last_status();
    } else if (clu_set_meets(&replica->valid, &extent)) {
        struct clu_replica *const heir = heir_of(replica);
        if (!heir || supply((struct migration){batch, {replica, heir}, NULL}, &extent))
            return clutil_last_status();
    }
    const clutil_status status = remember_commands(&batch->context->engine, replica);
    if (status == CLUTIL_OK)
        clu_replica_drop(replica);
    return status;
}
