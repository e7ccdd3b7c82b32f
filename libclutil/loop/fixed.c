/* Chunks of one size, for whichever device is free. */
#include "loop/schedule.h"

static const double CHUNKS_PER_DEVICE = 8;

static size_t next_chunk(const struct clu_tally *tally, const struct clu_worker *worker)
{
    (void)worker;
    if (tally->limits.stated > 0)
        return clu_chunk_allowed(tally, tally->limits.stated);
    const double chunks = CHUNKS_PER_DEVICE * (double)clu_workers_present(tally);
    return clu_chunk_rounded(tally, (double)tally->total / chunks);
}

const struct clu_schedule clu_fixed_schedule = {.name = "fixed", .next_chunk = next_chunk};
