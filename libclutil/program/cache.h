/* One key's place in the disk cache. Nothing here fails a build: trouble is logged, and that is
 * all.
 *
 * KEY.program is written as KEY.draft and then renamed. Whoever holds the lock on the draft is
 * compiling, so other threads and processes wait for the result; the lock dies with its holder. */
#ifndef CLU_CACHE_H
#define CLU_CACHE_H

#include "program/unit.h"

struct clu_cache {
    const struct clu_unit *unit;
    int folder; /* -1 if this build goes without the cache */
    int draft;  /* -1 unless this build holds the lock */
    char entry_name[80], draft_name[80];
};

void clu_cache_open(struct clu_cache *cache, const struct clu_unit *unit);
void clu_cache_close(struct clu_cache *cache);

bool clu_cache_read(const struct clu_cache *cache, struct clu_bytes *entry);

/* Takes the right to write the entry. Another may have written it in the meantime. */
bool clu_cache_claim(struct clu_cache *cache);

/* Needs the claim. Also clears away abandoned drafts, and entries that have long been unused. */
void clu_cache_write(struct clu_cache *cache, const struct clu_bytes *entry);

#endif
