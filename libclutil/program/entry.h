/* A cache entry: a checksum of the rest, the key, the signatures and the binary. */
#ifndef CLU_ENTRY_H
#define CLU_ENTRY_H

#include "program/build.h"
#include "program/bytes.h"
#include "program/sha256.h"

/* `entry` starts empty, and remembers if memory runs out. */
void clu_entry_pack(struct clu_bytes *entry, const struct clu_digest *key,
                    const struct clu_build *build, const struct clu_bytes *binary);

/* Fills in the build's signatures and the binary. Returns false for an entry that is damaged or is
 * another key's, and if memory runs out; the caller frees both in any case. */
bool clu_entry_unpack(const struct clu_bytes *entry, const struct clu_digest *key,
                      struct clu_build *build, struct clu_bytes *binary);

#endif
