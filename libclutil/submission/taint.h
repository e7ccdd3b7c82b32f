/* Which bytes of an allocation hold what a failed command left. These need the engine's lock. */
#ifndef CLU_TAINT_H
#define CLU_TAINT_H

#include "submission/command.h"

struct clu_cause *clu_tracker_taint(const struct clu_tracker *tracker, const clutil_region *region);
void clu_tracker_clear_taint(struct clu_tracker *tracker);

/* A NULL cause clears. Without memory the taint errs on the large side. */
void clu_set_taint(struct clu_tracker *tracker, const clutil_region *region,
                   struct clu_cause *cause);
/* A migration moves taint as it moves data, byte for byte, so that the good bytes stay good. */
void clu_carry_taint(struct clu_command *migration, struct clu_cause *inherited);

#endif
