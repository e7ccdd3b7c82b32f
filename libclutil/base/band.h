/* What a set of bytes is made of. Only byte-set.c and byte-set-walk.c look inside. */
#ifndef CLU_BAND_H
#define CLU_BAND_H

#include "base/byte-set.h"

struct clu_columns {
    size_t begin, end;
    struct clu_cause *cause;
};

/* It holds the bytes of its interval whose address, modulo the pitch, is in one of its columns. So
 * it can be cut at any byte. It never changes: a journal swaps it for others. */
struct clu_band {
    struct clu_interval interval;
    struct clu_byte_set *set;
    struct clu_band *next_changed;
    bool changed, was_in_set, in_set;
    size_t pitch; /* 1 if it has no gaps */
    size_t count;
    struct clu_columns columns[]; /* in order */
};

/* The first that overlaps [begin, end), or NULL. */
static inline struct clu_band *clu_first_band(const struct clu_byte_set *set, size_t begin,
                                              size_t end)
{
    return (struct clu_band *)clu_tree_next(&set->bands, NULL, begin, end);
}

#endif
