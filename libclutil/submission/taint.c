#include "submission/taint.h"

#include "base/numbers.h"

struct clu_cause *clu_tracker_taint(const struct clu_tracker *tracker, const clutil_region *region)
{
    const struct clu_range *const range = clu_ranges_meet(&tracker->taint, region);
    return range ? range->cause : tracker->all_tainted;
}

void clu_tracker_clear_taint(struct clu_tracker *tracker)
{
    clu_ranges_clear(&tracker->taint);
    clu_cause_release(tracker->all_tainted);
    tracker->all_tainted = NULL;
}

void clu_set_taint(struct clu_tracker *tracker, const clutil_region *region,
                   struct clu_cause *cause)
{
    if (!cause && !clu_ranges_meet(&tracker->taint, region))
        return;
    struct clu_spares spares = {0};
    if (!clu_spares_reserve(&spares, region->rows * CLU_SPARES_PER_ROW)) {
        if (!tracker->all_tainted)
            tracker->all_tainted = clu_cause_retain(cause);
    } else if (cause) {
        clu_ranges_add(&tracker->taint, region, cause, &spares);
    } else {
        clu_ranges_remove(&tracker->taint, region, &spares);
    }
    clu_spares_trim(&spares, 0);
}

void clu_carry_taint(const struct clu_command *migration)
{
    const bool reads_first = migration->uses[0].reads;
    const struct clu_tracker *const from = migration->uses[!reads_first].tracker;
    const struct clu_use *const to = &migration->uses[reads_first];
    clu_set_taint(to->tracker, &to->region, from->all_tainted);
    for (size_t row = 0; row < to->region.rows; row++) {
        const size_t begin = to->region.offset + row * to->region.pitch;
        const size_t end = begin + to->region.width;
        CLU_EACH_OVERLAP (at, &from->taint.tree, begin, end) {
            const size_t first = clu_max(at->begin, begin);
            const clutil_region part = clu_row(first, clu_min(at->end, end) - first);
            clu_set_taint(to->tracker, &part, CLU_OWNER(at, struct clu_range, interval)->cause);
        }
    }
}
