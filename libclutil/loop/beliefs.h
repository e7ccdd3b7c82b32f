/* What a context believes of its devices' speeds, for each of the loops that it ran lately. */
#ifndef CLU_BELIEFS_H
#define CLU_BELIEFS_H

#include "loop/schedule.h"

struct clu_beliefs;

/* Belongs to the context. NULL on failure. */
struct clu_beliefs *clu_beliefs_of(clutil_context *context);

/* `workers` has an entry for each device of the context. `key` tells one kind of loop from another.
 * For a new key, the devices' facts give a guess. */
void clu_beliefs_recall(struct clu_beliefs *beliefs, uintptr_t key, struct clu_worker *workers);
void clu_beliefs_keep(struct clu_beliefs *beliefs, uintptr_t key, const struct clu_worker *workers);

#endif
