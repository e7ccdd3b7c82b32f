#include "memory/location.h"

#include "base/array.h"
#include "base/numbers.h"
#include "memory/replica.h"

#define SMALLEST_HOST_PART (16 * CLU_MIB)

bool clu_add_location(struct clu_locations *locations, clutil_device *device, clutil_region region)
{
    const size_t end = clu_region_end(&region);
    const size_t cuts =
        device ? 1 : clu_clamp(clu_region_bytes(&region) / SMALLEST_HOST_PART, 1, CLU_MAX_WORKERS);
    const size_t step = clu_round_up(clu_divide_up(end - region.offset, cuts),
                                     region.rows > 1 ? region.pitch : 4 * CLU_KIB);
    for (size_t at = region.offset; at < end; at += step) {
        clutil_region parts[3]; /* there is one, as the cuts fall between rows */
        clu_region_clip(&region, at, at + step, parts);
        if (!CLU_RESERVE(locations->list, locations->count, locations->capacity))
            return false;
        locations->list[locations->count++] = (struct clu_location){device, parts[0]};
    }
    return true;
}

static clutil_device *device_with_all(const struct clu_storage *storage,
                                      const clutil_region *region, const clutil_device *preferred)
{
    clutil_device *found = NULL;
    CLU_EACH_REPLICA (replica, storage, region)
        if (replica->device && (!found || replica->device == preferred) &&
            clu_set_covers(&replica->valid, region))
            found = replica->device;
    return found;
}

/* Adds what the replica has and `found` lacks. Without a replica, all that `found` lacks. */
static bool add_from(struct clu_locations *locations, struct clu_byte_set *found,
                     const struct clu_replica *replica, const clutil_region *region)
{
    struct clu_regions parts = {0};
    struct clu_journal journal = {0};
    bool added = clu_set_difference(&parts, region, replica ? &replica->valid : NULL, found);
    for (size_t i = 0; i < parts.count && added; i++)
        added = clu_add_location(locations, replica ? replica->device : NULL, parts.list[i]) &&
                clu_journal_end(&journal, clu_set_add(found, &parts.list[i], NULL, &journal));
    free(parts.list);
    return added;
}

static bool add_in_parts(struct clu_locations *locations, const struct clu_storage *storage,
                         const clutil_region *region, const clutil_device *preferred)
{
    struct clu_byte_set found = {0};
    bool added = true;
    for (int others = 0; others < 2; others++)
        CLU_EACH_REPLICA (replica, storage, region)
            if (replica->device && (replica->device != preferred) == others)
                added = added && add_from(locations, &found, replica, region);
    added = added && add_from(locations, &found, NULL, region);
    clu_set_clear(&found);
    return added;
}

bool clu_locate(struct clu_locations *locations, struct clu_storage *storage,
                const clutil_region *region, const clutil_device *preferred)
{
    clu_lock(&storage->context->engine);
    clu_forget_bad_copies(storage, region);
    clutil_device *const device = device_with_all(storage, region, preferred);
    const bool added = device ? clu_add_location(locations, device, *region)
                              : add_in_parts(locations, storage, region, preferred);
    clu_unlock(&storage->context->engine);
    return added;
}

size_t clu_devices_holding(const struct clu_storage *storage, const clutil_region *region)
{
    size_t count = 0;
    for (size_t i = 0; i < storage->context->device_count; i++) {
        const clutil_device *const device = &storage->context->devices[i];
        count += device_with_all(storage, region, device) == device;
    }
    return count;
}

static bool count_bytes(const clutil_region *part, struct clu_cause *cause, void *user)
{
    (void)cause;
    *(size_t *)user += clu_region_bytes(part);
    return true;
}

struct clu_shortfall clu_shortfall_of(const struct clu_storage *storage,
                                      const clutil_region *region, const clutil_device *device)
{
    size_t here = 0, on_host = 0, elsewhere = 0;
    CLU_EACH_REPLICA (replica, storage, region)
        clu_set_walk(&replica->valid, region, true, count_bytes,
                     replica->device == device ? &here
                     : replica->device         ? &elsewhere
                                               : &on_host);
    const size_t lacking = clu_region_bytes(region) - clu_min(here, clu_region_bytes(region));
    on_host = clu_min(on_host, lacking);
    return (struct clu_shortfall){on_host, clu_min(elsewhere, lacking - on_host)};
}
