/* Chunks that shrink with what is left, for whichever device is free. */
#include "loop/schedule.h"

static size_t next_chunk(const struct clu_tally *tally, const struct clu_worker *worker)
{
    (void)worker;
    const size_t slots = clu_workers_present(tally) * tally->slots;
    return clu_chunk_rounded(tally, (double)tally->remaining / (double)slots);
}

const struct clu_schedule clu_guided_schedule = {.name = "guided", .next_chunk = next_chunk};
