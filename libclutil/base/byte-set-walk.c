/* Asking a set of bytes about a region. */
#include "base/array.h"
#include "base/band.h"
#include "base/numbers.h"

struct walk {
    bool inside;
    clu_set_visitor visit;
    void *user;
    const struct clu_band *band;
};

static bool visit_clipped(const struct walk *walk, const clutil_region *region, size_t begin,
                          size_t end, struct clu_cause *cause)
{
    clutil_region parts[3];
    const size_t count = clu_region_clip(region, begin, end, parts);
    for (size_t i = 0; i < count; i++)
        if (!walk->visit(&parts[i], cause, walk->user))
            return false;
    return true;
}

/* The first of the band's columns that ends after this one. */
static size_t first_columns_after(const struct clu_band *band, size_t column)
{
    size_t low = 0;
    for (size_t high = band->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (band->columns[middle].end <= column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For one of clu_region_cut's parts. */
static bool walk_columns(const clutil_region *part, void *user)
{
    const struct walk *const walk = user;
    const struct clu_band *const band = walk->band;
    const bool one_line = clu_within_one_line((struct clu_lines){0, band->pitch}, part);
    const size_t first = part->offset % band->pitch, line = part->offset - first;
    const size_t end = one_line ? clu_region_end(part) - line : first + part->width;
    for (size_t at = first, stop = 0, i = first_columns_after(band, first); at < end; at = stop) {
        const struct clu_columns *const next = i < band->count ? &band->columns[i] : NULL;
        const bool inside = next && next->begin <= at;
        stop = clu_min(inside ? next->end : next ? next->begin : end, end);
        i += inside;
        if (inside != walk->inside)
            continue;
        struct clu_cause *const cause = inside ? next->cause : NULL;
        const clutil_region strip =
            clu_region_tidy((clutil_region){line + at, stop - at, part->pitch, part->rows});
        if (!(one_line ? visit_clipped(walk, part, line + at, line + stop, cause)
                       : walk->visit(&strip, cause, walk->user)))
            return false;
    }
    return true;
}

static bool walk_band(struct walk *walk, const clutil_region *region, size_t begin, size_t end)
{
    if (walk->band->pitch == 1)
        return !walk->inside || visit_clipped(walk, region, begin, end, walk->band->columns->cause);
    clutil_region parts[3];
    const size_t count = clu_region_clip(region, begin, end, parts);
    for (size_t i = 0; i < count; i++)
        if (!clu_region_cut(&parts[i], (struct clu_lines){0, walk->band->pitch}, walk_columns,
                            walk))
            return false;
    return true;
}

bool clu_set_walk(const struct clu_byte_set *set, const clutil_region *region, bool inside,
                  clu_set_visitor visit, void *user)
{
    struct walk walk = {inside, visit, user, NULL};
    const size_t end = clu_region_end(region);
    for (size_t at = region->offset; at < end; at = walk.band->interval.end) {
        walk.band = clu_first_band(set, at, end);
        const size_t begin = walk.band ? walk.band->interval.begin : end;
        if (!inside && at < begin && !visit_clipped(&walk, region, at, begin, NULL))
            return false;
        if (!walk.band)
            break;
        if (!walk_band(&walk, region, begin, walk.band->interval.end))
            return false;
    }
    return true;
}

static bool stop_at_first(const clutil_region *part, struct clu_cause *cause, void *user)
{
    (void)part;
    if (user)
        *(struct clu_cause **)user = cause;
    return false;
}

bool clu_set_covers(const struct clu_byte_set *set, const clutil_region *region)
{
    /* Most sets are one range, and every launch asks. */
    const struct clu_band *const root = (const struct clu_band *)set->bands.root;
    if (root && root->pitch == 1 && root->interval.begin <= region->offset &&
        root->interval.end >= clu_region_end(region))
        return true;
    return clu_set_walk(set, region, false, stop_at_first, NULL);
}

bool clu_set_meets(const struct clu_byte_set *set, const clutil_region *region)
{
    return set->bands.root && !clu_set_walk(set, region, true, stop_at_first, NULL);
}

struct clu_cause *clu_set_cause(const struct clu_byte_set *set, const clutil_region *region)
{
    struct clu_cause *cause = NULL;
    clu_set_walk(set, region, true, stop_at_first, &cause);
    return cause;
}

struct difference {
    struct clu_regions *parts;
    const struct clu_byte_set *out;
};

static bool collect(const clutil_region *part, struct clu_cause *cause, void *user)
{
    (void)cause;
    struct clu_regions *const parts = user;
    if (!CLU_RESERVE(parts->list, parts->count, parts->capacity))
        return false;
    parts->list[parts->count++] = *part;
    return true;
}

static bool collect_outside(const clutil_region *part, struct clu_cause *cause, void *user)
{
    const struct difference *const difference = user;
    return difference->out ? clu_set_walk(difference->out, part, false, collect, difference->parts)
                           : collect(part, cause, difference->parts);
}

bool clu_set_difference(struct clu_regions *parts, const clutil_region *region,
                        const struct clu_byte_set *in, const struct clu_byte_set *out)
{
    struct difference difference = {parts, out};
    return in ? clu_set_walk(in, region, true, collect_outside, &difference)
              : collect_outside(region, NULL, &difference);
}
