/* A set of bytes, as disjoint ranges: where a copy is valid, or what a failure has tainted. */
#ifndef CLU_RANGES_H
#define CLU_RANGES_H

#include "base/cause.h"
#include "base/interval.h"
#include "base/region.h"

struct clu_range {
    struct clu_interval interval;
    struct clu_cause *cause; /* NULL in a set that has no use for one */
};

/* All zeros is empty. */
struct clu_ranges {
    struct clu_tree tree;
};

/* Nodes set aside, so that a change to several sets cannot fail halfway. */
struct clu_spares {
    struct clu_interval *first;
    size_t count;
};

/* Each row of a region takes at most this many spares to add, or to remove. */
enum { CLU_SPARES_PER_ROW = 2 };

bool clu_spares_reserve(struct clu_spares *spares, size_t count);
void clu_spares_trim(struct clu_spares *spares, size_t count);

void clu_ranges_add(struct clu_ranges *set, const clutil_region *region, struct clu_cause *cause,
                    struct clu_spares *spares);
void clu_ranges_remove(struct clu_ranges *set, const clutil_region *region,
                       struct clu_spares *spares);
void clu_ranges_clear(struct clu_ranges *set);

/* The first range that overlaps, or NULL. */
struct clu_range *clu_ranges_first(const struct clu_ranges *set, size_t begin, size_t end);
const struct clu_range *clu_ranges_meet(const struct clu_ranges *set, const clutil_region *region);
/* For sets without causes. */
bool clu_ranges_cover(const struct clu_ranges *set, const clutil_region *region);

#endif
