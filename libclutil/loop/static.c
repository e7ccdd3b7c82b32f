/* Each device gets the same indices in every run: its quota of each round of the range. They take
 * turns, because a body may rely on chunks coming in ascending order. */
#include "loop/schedule.h"

static size_t next_chunk(const struct clu_tally *tally, const struct clu_worker *worker)
{
    const size_t round = tally->workers[tally->worker_count - 1].quota_end;
    const size_t begin = worker > tally->workers ? worker[-1].quota_end : 0;
    const size_t next = (tally->total - tally->remaining) % round;
    if (next < begin || next >= worker->quota_end)
        return 0;
    const size_t each = clu_divide_up(worker->quota_end - begin, tally->slots);
    return clu_chunk_allowed(
        tally, clu_min(clu_round_up(each, tally->limits.multiple), worker->quota_end - next));
}

const struct clu_schedule clu_static_schedule = {.name = "static", .next_chunk = next_chunk};
