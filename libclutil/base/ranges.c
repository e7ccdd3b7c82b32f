#include "base/ranges.h"

#include <stdlib.h>

static struct clu_interval *take_spare(struct clu_spares *spares)
{
    struct clu_interval *const spare = spares->first;
    spares->first = spare->right;
    spares->count--;
    return spare;
}

static void give_spare(struct clu_spares *spares, struct clu_interval *spare)
{
    spare->right = spares->first;
    spares->first = spare;
    spares->count++;
}

bool clu_spares_reserve(struct clu_spares *spares, size_t count)
{
    while (spares->count < count) {
        struct clu_range *const range = malloc(sizeof *range);
        if (!range)
            return false;
        give_spare(spares, &range->interval);
    }
    return true;
}

void clu_spares_trim(struct clu_spares *spares, size_t count)
{
    while (spares->count > count)
        free(take_spare(spares));
}

struct clu_range *clu_ranges_first(const struct clu_ranges *set, size_t begin, size_t end)
{
    return (struct clu_range *)clu_tree_next(&set->tree, NULL, begin, end);
}

static void insert(struct clu_ranges *set, size_t begin, size_t end, struct clu_cause *cause,
                   struct clu_spares *spares)
{
    struct clu_range *const range = (struct clu_range *)take_spare(spares);
    *range = (struct clu_range){{.begin = begin, .end = end}, clu_cause_retain(cause)};
    clu_tree_insert(&set->tree, &range->interval);
}

static void cut(struct clu_ranges *set, size_t begin, size_t end, struct clu_spares *spares)
{
    struct clu_range *range = NULL;
    while ((range = clu_ranges_first(set, begin, end))) {
        const struct clu_range old = *range;
        clu_tree_remove(&set->tree, &range->interval);
        give_spare(spares, &range->interval);
        if (old.interval.begin < begin)
            insert(set, old.interval.begin, begin, old.cause, spares);
        if (old.interval.end > end)
            insert(set, end, old.interval.end, old.cause, spares);
        clu_cause_release(old.cause);
    }
}

static void add_row(struct clu_ranges *set, size_t begin, size_t end, struct clu_cause *cause,
                    struct clu_spares *spares)
{
    const struct clu_range *const before = begin ? clu_ranges_first(set, begin - 1, begin) : NULL;
    const struct clu_range *const after = clu_ranges_first(set, end, end + 1);
    if (before && before->cause == cause)
        begin = before->interval.begin;
    if (after && after->cause == cause)
        end = after->interval.end;
    cut(set, begin, end, spares);
    insert(set, begin, end, cause, spares);
}

void clu_ranges_add(struct clu_ranges *set, const clutil_region *region, struct clu_cause *cause,
                    struct clu_spares *spares)
{
    for (size_t row = 0, begin = region->offset; row < region->rows; row++, begin += region->pitch)
        add_row(set, begin, begin + region->width, cause, spares);
}

void clu_ranges_remove(struct clu_ranges *set, const clutil_region *region,
                       struct clu_spares *spares)
{
    for (size_t row = 0, begin = region->offset; row < region->rows; row++, begin += region->pitch)
        cut(set, begin, begin + region->width, spares);
}

void clu_ranges_clear(struct clu_ranges *set)
{
    while (set->tree.root) {
        struct clu_range *const range = (struct clu_range *)set->tree.root;
        clu_tree_remove(&set->tree, &range->interval);
        clu_cause_release(range->cause);
        free(range);
    }
}

const struct clu_range *clu_ranges_meet(const struct clu_ranges *set, const clutil_region *region)
{
    CLU_EACH_OVERLAP (at, &set->tree, region->offset, clu_region_end(region))
        if (clu_region_meets(region, at->begin, at->end))
            return (const struct clu_range *)at;
    return NULL;
}

bool clu_ranges_cover(const struct clu_ranges *set, const clutil_region *region)
{
    const size_t end = clu_region_end(region);
    size_t gap = region->offset;
    CLU_EACH_OVERLAP (at, &set->tree, region->offset, end) {
        if (gap < at->begin && clu_region_meets(region, gap, at->begin))
            return false;
        if (at->end >= end)
            return true;
        gap = at->end;
    }
    return false;
}
