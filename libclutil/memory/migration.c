#include "memory/migration.h"

#include "base/error.h"
#include "base/numbers.h"
#include "submission/failure.h"
#include "submission/fill.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"

/* A walk over the parts of a region that `to` lacks and `from` has. Without a `from`, over all that
 * `to` lacks. Each part must be made valid in `to` before the next is asked for. */
struct walk {
    const clutil_region *region;
    const struct clu_replica *from, *to;
    size_t row, position;
};

static bool find_run(struct walk *walk, size_t end, clutil_region *run)
{
    while (walk->position < end) {
        const struct clu_range *const had = clu_ranges_first(&walk->to->valid, walk->position, end);
        const size_t gap_end = had ? had->interval.begin : end;
        if (walk->position < gap_end) {
            const struct clu_range all = {.interval.end = SIZE_MAX};
            const struct clu_range *const source =
                walk->from ? clu_ranges_first(&walk->from->valid, walk->position, gap_end) : &all;
            if (source) {
                const size_t begin = clu_max(walk->position, source->interval.begin);
                *run = clu_row(begin, clu_min(gap_end, source->interval.end) - begin);
                return true;
            }
        }
        walk->position = had ? had->interval.end : end;
    }
    return false;
}

static bool next_part(struct walk *walk, clutil_region *part)
{
    const clutil_region *const region = walk->region;
    for (;; walk->row++) {
        if (walk->row == region->rows)
            return false;
        const size_t begin = region->offset + walk->row * region->pitch;
        walk->position = clu_max(walk->position, begin);
        if (find_run(walk, begin + region->width, part))
            break;
    }
    /* The same columns of the rows below move with it, as one rectangle. */
    for (; walk->row + part->rows < region->rows; part->rows++) {
        const clutil_region below = clu_row(part->offset + part->rows * region->pitch, part->width);
        if (clu_ranges_meet(&walk->to->valid, &below) ||
            (walk->from && !clu_ranges_cover(&walk->from->valid, &below)))
            break;
        part->pitch = region->pitch;
    }
    return true;
}

/* Commits a command that makes `part` valid in `to`, or frees it. */
static clutil_status commit(struct clu_batch *batch, struct clu_command *command,
                            clutil_status status, struct clu_replica *to, const clutil_region *part)
{
    struct clu_spares *const spares = &batch->context->spares;
    command->implied = true;
    if (status == CLUTIL_OK && !clu_spares_reserve(spares, part->rows * CLU_SPARES_PER_ROW))
        status = clu_fail_memory();
    if (status == CLUTIL_OK)
        status = clu_batch_commit(batch, command);
    if (status == CLUTIL_OK)
        clu_ranges_add(&to->valid, part, NULL, spares);
    else
        clu_discard(&batch->context->engine, command);
    return status;
}

/* One of the replicas is the host's. */
static clutil_status move(struct clu_batch *batch, struct clu_replica *to, struct clu_replica *from,
                          const clutil_buffer *view, const clutil_region *part)
{
    const bool up = to->device != NULL;
    const struct clu_rows rows = {part->width, part->rows, part->pitch, part->pitch};
    struct clu_command *const command =
        clu_transfer_create(up ? CLU_UP : CLU_DOWN, "migrate", rows);
    if (!command)
        return clutil_last_status();
    command->device = &(up ? to : from)->device->state;
    command->bytes_migrated = up ? command->bytes : 0;
    struct clu_use *const read = &command->uses[up ? CLU_HOST_SIDE : CLU_DEVICE_SIDE];
    struct clu_use *const write = &command->uses[up ? CLU_DEVICE_SIDE : CLU_HOST_SIDE];
    read->reads = write->writes = true;
    clutil_status status = clu_bind_buffer(read, from, view, *part);
    if (status == CLUTIL_OK)
        status = clu_bind_buffer(write, to, view, *part);
    return commit(batch, command, status, to, part);
}

static clutil_status zero(struct clu_batch *batch, struct clu_replica *to,
                          const clutil_buffer *view, const clutil_region *part)
{
    const uint32_t pattern = 0;
    const bool in_words = (part->offset | part->width | part->pitch) % sizeof pattern == 0;
    struct clu_command *const command =
        clu_fill_create("zero", &pattern, in_words ? sizeof pattern : 1, clu_region_bytes(part));
    if (!command)
        return clutil_last_status();
    command->device = &to->device->state;
    command->uses[0].writes = true;
    return commit(batch, command, clu_bind_buffer(&command->uses[0], to, view, *part), to, part);
}

/* Without a `from`, zeros. */
static clutil_status supply(struct clu_batch *batch, struct clu_replica *to,
                            struct clu_replica *from, const clutil_buffer *view,
                            const clutil_region *region)
{
    struct walk walk = {.region = region, .from = from, .to = to};
    clutil_status status = CLUTIL_OK;
    for (clutil_region part; status == CLUTIL_OK && next_part(&walk, &part);) {
        if (!from) {
            status = zero(batch, to, view, &part);
        } else if (!from->device || !to->device) {
            status = move(batch, to, from, view, &part);
        } else {
            /* Each device has a cl_context of its own, so the way between them is the host. */
            struct clu_replica *const host = clu_replica_on_host(to->storage);
            status = host ? move(batch, host, from, view, &part) : clutil_last_status();
            if (host && status == CLUTIL_OK)
                status = move(batch, to, host, view, &part);
        }
    }
    return status;
}

clutil_status clu_bring(struct clu_batch *batch, struct clu_replica *to, const clutil_buffer *view,
                        const clutil_region *region)
{
    clu_forget_bad_copies(to->storage);
    if (clu_ranges_cover(&to->valid, region))
        return CLUTIL_OK;
    struct clu_replica *const host = clu_replica_at(to->storage, NULL);
    clutil_status status = host && host != to ? supply(batch, to, host, view, region) : CLUTIL_OK;
    for (struct clu_replica *from = to->storage->replicas; from && status == CLUTIL_OK;
         from = from->next)
        if (from->device && from != to)
            status = supply(batch, to, from, view, region);
    /* What is left was never written, and the host's copy has been zeros from the start. */
    return status == CLUTIL_OK && to->device ? supply(batch, to, NULL, view, region) : status;
}

clutil_status clu_save_to_host(struct clu_batch *batch, struct clu_replica *from)
{
    clu_forget_bad_copies(from->storage);
    if (!from->valid.tree.root)
        return CLUTIL_OK;
    const clutil_buffer *const whole = &from->storage->whole;
    const clutil_region all = clu_row(0, whole->size);
    struct clu_replica *const host = clu_replica_on_host(from->storage);
    return host ? supply(batch, host, from, whole, &all) : clutil_last_status();
}

static void forget_where_good(struct clu_replica *bad, const struct clu_interval *taint,
                              const struct clu_replica *other)
{
    struct clu_spares *const spares = &bad->storage->context->spares;
    const struct clu_tracker *const tracker = &other->block->tracker;
    CLU_EACH_OVERLAP (valid, &other->valid.tree, taint->begin, taint->end) {
        const size_t begin = clu_max(valid->begin, taint->begin);
        const clutil_region part = clu_row(begin, clu_min(valid->end, taint->end) - begin);
        if (!clu_tracker_taint(tracker, &part) && !clu_is_being_written(tracker, &part) &&
            clu_spares_reserve(spares, CLU_SPARES_PER_ROW))
            clu_ranges_remove(&bad->valid, &part, spares);
    }
}

void clu_forget_bad_copies(struct clu_storage *storage)
{
    for (struct clu_replica *bad = storage->replicas; bad; bad = bad->next) {
        const struct clu_tree *const taints = &bad->block->tracker.taint.tree;
        for (const struct clu_replica *other = storage->replicas; taints->root && other;
             other = other->next)
            if (other != bad)
                CLU_EACH_OVERLAP (taint, taints, 0, SIZE_MAX)
                    forget_where_good(bad, taint, other);
    }
}

static bool must_change(const struct clu_replica *replica, const struct clu_replica *written,
                        const clutil_region *region)
{
    return replica == written ? !clu_ranges_cover(&replica->valid, region)
                              : clu_ranges_meet(&replica->valid, region) != NULL;
}

size_t clu_spares_to_write(const struct clu_replica *replica, const clutil_region *region)
{
    size_t changes = 0;
    for (const struct clu_replica *each = replica->storage->replicas; each; each = each->next)
        changes += must_change(each, replica, region);
    return changes * region->rows * CLU_SPARES_PER_ROW;
}

void clu_mark_written(struct clu_replica *replica, const clutil_region *region)
{
    struct clu_spares *const spares = &replica->storage->context->spares;
    for (struct clu_replica *each = replica->storage->replicas; each; each = each->next) {
        if (!must_change(each, replica, region))
            continue;
        if (each == replica)
            clu_ranges_add(&each->valid, region, NULL, spares);
        else
            clu_ranges_remove(&each->valid, region, spares);
    }
}
