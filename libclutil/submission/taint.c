#include "submission/taint.h"

#include "submission/transfer.h"

struct clu_cause *clu_tracker_taint(const struct clu_tracker *tracker, const clutil_region *region)
{
    struct clu_cause *const cause = clu_set_cause(&tracker->taint, region);
    return cause ? cause : tracker->all_tainted;
}

void clu_tracker_clear_taint(struct clu_tracker *tracker)
{
    clu_set_clear(&tracker->taint);
    clu_cause_release(tracker->all_tainted);
    tracker->all_tainted = NULL;
}

void clu_set_taint(struct clu_tracker *tracker, const clutil_region *region,
                   struct clu_cause *cause)
{
    struct clu_journal journal = {0};
    const bool exact = cause ? clu_set_add(&tracker->taint, region, cause, &journal)
                             : clu_set_remove(&tracker->taint, region, &journal);
    if (!clu_journal_end(&journal, exact) && !tracker->all_tainted)
        tracker->all_tainted = clu_cause_retain(cause);
}

static bool taint_target(const clutil_region *part, struct clu_cause *cause, void *user)
{
    const struct clu_use *const uses = user;
    const clutil_region target =
        clu_region_shift(*part, uses[CLU_TO].region.offset - uses[CLU_FROM].region.offset);
    clu_set_taint(uses[CLU_TO].tracker, &target, cause);
    return true;
}

void clu_carry_taint(struct clu_command *migration, struct clu_cause *inherited)
{
    const struct clu_use *const from = &migration->uses[CLU_FROM];
    const struct clu_use *const to = &migration->uses[CLU_TO];
    const bool in_parts = clu_set_meets(&from->tracker->taint, &from->region);
    clu_set_taint(to->tracker, &to->region, in_parts ? from->tracker->all_tainted : inherited);
    clu_set_walk(&from->tracker->taint, &from->region, true, taint_target, migration->uses);
}
