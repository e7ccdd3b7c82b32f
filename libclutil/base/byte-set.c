/* Changing a set of bytes. */
#include "base/band.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Columns to add or to remove, in every line of some range. */
struct change {
    struct clu_byte_set *set;
    struct clu_journal *journal;
    bool adds;
    size_t pitch;
    struct clu_columns columns;
};

static struct clu_band *create_band(size_t pitch, size_t capacity)
{
    struct clu_band *const band = malloc(sizeof *band + capacity * sizeof *band->columns);
    if (band)
        *band = (struct clu_band){.pitch = pitch};
    return band;
}

static void free_band(struct clu_band *band)
{
    for (size_t i = 0; i < band->count; i++)
        clu_cause_release(band->columns[i].cause);
    free(band);
}

static void append(struct clu_band *band, size_t begin, size_t end, struct clu_cause *cause)
{
    struct clu_columns *const next = &band->columns[band->count];
    if (begin >= end)
        return;
    if (band->count > 0 && next[-1].end == begin && next[-1].cause == cause)
        next[-1].end = end;
    else
        band->columns[band->count++] =
            (struct clu_columns){begin, end, cause ? clu_cause_retain(cause) : NULL};
}

/* Into its set, or out of it. */
static void toggle(struct clu_band *band)
{
    (band->in_set ? clu_tree_remove : clu_tree_insert)(&band->set->bands, &band->interval);
    band->in_set = !band->in_set;
}

static void toggle_in_journal(struct clu_band *band, struct clu_journal *journal)
{
    if (!band->changed) {
        band->changed = true;
        band->was_in_set = band->in_set;
        band->next_changed = journal->changed;
        journal->changed = band;
    }
    toggle(band);
}

bool clu_journal_end(struct clu_journal *journal, bool keep)
{
    while (journal->changed) {
        struct clu_band *const band = journal->changed;
        journal->changed = band->next_changed;
        band->changed = false;
        if (!keep && band->in_set != band->was_in_set)
            toggle(band);
        if (!band->in_set)
            free_band(band);
    }
    return keep;
}

static bool are_alike(const struct clu_band *a, const struct clu_band *b)
{
    return a && a->pitch == b->pitch && a->count == b->count &&
           memcmp(a->columns, b->columns, a->count * sizeof *a->columns) == 0;
}

/* Takes over a band, which may be NULL for lack of memory, and joins it to like neighbours. */
static bool insert(const struct change *change, struct clu_band *band, size_t begin, size_t end)
{
    if (!band || band->count == 0) {
        free(band);
        return band != NULL;
    }
    if (band->columns->end - band->columns->begin == band->pitch)
        band->pitch = band->columns->end = 1;
    struct clu_band *const before = begin ? clu_first_band(change->set, begin - 1, begin) : NULL;
    struct clu_band *const after = clu_first_band(change->set, end, end + 1);
    if (are_alike(before, band)) {
        begin = before->interval.begin;
        toggle_in_journal(before, change->journal);
    }
    if (are_alike(after, band)) {
        end = after->interval.end;
        toggle_in_journal(after, change->journal);
    }
    band->interval = (struct clu_interval){.begin = begin, .end = end};
    band->set = change->set;
    toggle_in_journal(band, change->journal);
    return true;
}

static bool insert_copy(const struct change *change, const struct clu_band *old, size_t begin,
                        size_t end)
{
    if (begin == end)
        return true;
    struct clu_band *const band = create_band(old->pitch, old->count);
    for (size_t i = 0; band && i < old->count; i++)
        append(band, old->columns[i].begin, old->columns[i].end, old->columns[i].cause);
    return insert(change, band, begin, end);
}

/* Takes [begin, end) out of a band. The journal keeps the band readable. */
static bool take_out(const struct change *change, struct clu_band *band, size_t begin, size_t end)
{
    toggle_in_journal(band, change->journal);
    return insert_copy(change, band, band->interval.begin, begin) &&
           insert_copy(change, band, end, band->interval.end);
}

/* The columns of `old`, which may be NULL, after the change. Their pitches agree, or one is 1. */
static struct clu_band *changed_columns(const struct change *change, const struct clu_band *old)
{
    const size_t count = old && change->pitch > 1 ? old->count : 0;
    const struct clu_columns all = {0, change->pitch, count ? old->columns->cause : NULL};
    const struct clu_columns *const kept = count && old->pitch > 1 ? old->columns : &all;
    const struct clu_columns *const own = &change->columns;
    struct clu_band *const band = create_band(change->pitch, count + 2);
    for (size_t i = 0; band && i < count && kept[i].begin < own->begin; i++)
        append(band, kept[i].begin, clu_min(kept[i].end, own->begin), kept[i].cause);
    if (band && change->adds)
        append(band, own->begin, own->end, own->cause);
    for (size_t i = 0; band && i < count; i++)
        append(band, clu_max(kept[i].begin, own->end), kept[i].end, kept[i].cause);
    return band;
}

static bool apply(const struct change *change, size_t begin, size_t end);

/* The same change within [begin, end), as a range for each line. */
static bool apply_by_row(const struct change *change, size_t begin, size_t end)
{
    const struct change row = {change->set, change->journal, change->adds, 1,
                               (struct clu_columns){0, 1, change->columns.cause}};
    for (size_t line = begin - begin % change->pitch; line < end; line += change->pitch)
        if (!apply(&row, clu_max(line + change->columns.begin, begin),
                   clu_min(line + change->columns.end, end)))
            return false;
    return true;
}

/* Where two pitches meet, the side with fewer lines becomes ranges. */
static bool apply_across_pitches(const struct change *change, struct clu_band *band, size_t begin,
                                 size_t end)
{
    if (change->pitch > band->pitch)
        return apply_by_row(change, begin, end);
    if (!take_out(change, band, begin, end))
        return false;
    for (size_t i = 0; i < band->count; i++) {
        const struct change old = {change->set, change->journal, true, band->pitch,
                                   band->columns[i]};
        if (!apply_by_row(&old, begin, end))
            return false;
    }
    return apply(change, begin, end);
}

static bool apply(const struct change *change, size_t begin, size_t end)
{
    bool done = true;
    for (size_t stop = 0; done && begin < end; begin = stop) {
        struct clu_band *const band = clu_first_band(change->set, begin, end);
        if (!band || band->interval.begin > begin) {
            stop = band ? band->interval.begin : end;
            done = !change->adds || insert(change, changed_columns(change, NULL), begin, stop);
            continue;
        }
        stop = clu_min(band->interval.end, end);
        if (band->pitch > 1 && change->pitch > 1 && band->pitch != change->pitch)
            done = apply_across_pitches(change, band, begin, stop);
        else
            done = take_out(change, band, begin, stop) &&
                   insert(change, changed_columns(change, band), begin, stop);
    }
    return done;
}

static bool apply_to_rectangle(const clutil_region *rectangle, void *user)
{
    struct change *const change = user;
    change->columns.begin = rectangle->offset % change->pitch;
    change->columns.end = change->columns.begin + rectangle->width;
    const size_t begin = rectangle->offset - change->columns.begin;
    return apply(change, begin, begin + rectangle->rows * change->pitch);
}

static bool apply_to_region(struct change change, const clutil_region *region)
{
    if (region->rows == 1)
        return apply(&change, region->offset, clu_region_end(region));
    change.pitch = region->pitch;
    return clu_region_cut(region, (struct clu_lines){0, region->pitch}, apply_to_rectangle,
                          &change);
}

bool clu_set_add(struct clu_byte_set *set, const clutil_region *region, struct clu_cause *cause,
                 struct clu_journal *journal)
{
    return apply_to_region((struct change){set, journal, true, 1, {0, 1, cause}}, region);
}

bool clu_set_remove(struct clu_byte_set *set, const clutil_region *region,
                    struct clu_journal *journal)
{
    return !clu_set_meets(set, region) ||
           apply_to_region((struct change){set, journal, false, 1, {0, 1, NULL}}, region);
}

void clu_set_clear(struct clu_byte_set *set)
{
    while (set->bands.root) {
        struct clu_band *const band = (struct clu_band *)set->bands.root;
        clu_tree_remove(&set->bands, &band->interval);
        free_band(band);
    }
}
