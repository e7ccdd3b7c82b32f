/* A set of bytes: where a copy is valid, or what a failure has tainted.
 *
 * It is a sequence of bands. A band is a range of addresses that has the same columns in each of
 * its lines, so a tile or a column costs what a range does. Only where two pitches meet does the
 * cost go by the row. */
#ifndef CLU_BYTE_SET_H
#define CLU_BYTE_SET_H

#include "base/cause.h"
#include "base/interval.h"
#include "base/region.h"

/* All zeros is empty. */
struct clu_byte_set {
    struct clu_tree bands;
};

/* Changes to any number of sets, to be kept or undone as one. All zeros is empty. */
struct clu_journal {
    struct clu_band *changed;
};

/* False means no memory, and the journal must then be undone. `cause` may be NULL. */
bool clu_set_add(struct clu_byte_set *set, const clutil_region *region, struct clu_cause *cause,
                 struct clu_journal *journal);
bool clu_set_remove(struct clu_byte_set *set, const clutil_region *region,
                    struct clu_journal *journal);
/* Keeps the changes, or undoes them. Returns `keep`. */
bool clu_journal_end(struct clu_journal *journal, bool keep);

void clu_set_clear(struct clu_byte_set *set);

/* Returns false to end the walk, which then returns false too. It must not change that set. */
typedef bool (*clu_set_visitor)(const clutil_region *part, struct clu_cause *cause, void *user);

/* Walks over the parts of a region that are in the set, or over those that are not. */
bool clu_set_walk(const struct clu_byte_set *set, const clutil_region *region, bool inside,
                  clu_set_visitor visit, void *user);

bool clu_set_covers(const struct clu_byte_set *set, const clutil_region *region);
bool clu_set_meets(const struct clu_byte_set *set, const clutil_region *region);
/* That of some byte in the region, or NULL. */
struct clu_cause *clu_set_cause(const struct clu_byte_set *set, const clutil_region *region);

/* Regions in an array from malloc. All zeros is empty. */
struct clu_regions {
    clutil_region *list;
    size_t count, capacity;
};

/* Adds the parts of a region that are in `in` and not in `out`. Either may be NULL, to set no
 * condition. False means no memory. */
bool clu_set_difference(struct clu_regions *parts, const clutil_region *region,
                        const struct clu_byte_set *in, const struct clu_byte_set *out);

#endif
