/* Which earlier commands a command must wait for. */
#ifndef CLU_HAZARDS_H
#define CLU_HAZARDS_H

#include "submission/engine.h"

/* A search collects commands in engine->found, each once. False means no memory. */
void clu_search_begin(struct clu_engine *engine);
bool clu_search_add(struct clu_engine *engine, struct clu_command *command);
bool clu_search_conflicts(struct clu_engine *engine, const struct clu_use *use);
/* Every command that touches [begin, end). */
bool clu_search_users(struct clu_engine *engine, const struct clu_tracker *tracker, size_t begin,
                      size_t end);

bool clu_is_being_written(const struct clu_tracker *tracker, const clutil_region *region);

/* A write takes the place of the uses that it covers: to wait for it is to wait for them. */
void clu_track(struct clu_use *use);
void clu_untrack(struct clu_use *use);

#endif
