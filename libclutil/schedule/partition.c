#include "schedule/partition.h"

#include "base/numbers.h"
#include "device/model.h"

enum {
    CUTS = 512, /* the places where a range may be cut, at least */
    LEAST_REVIEWS = 3,
    MOST_DOUBLINGS = 16,
};

static const double REVIEW_SECONDS = 2e-3;
static const double TOLERATED_LOSS = 0.1;
/* What a run on several devices spends in waiting for them to hear from each other. */
static const double SHARING_SECONDS = 50e-6;
/* What any move costs, in allocations. */
static const double LEAST_MOVING_SECONDS = 20e-3;

#define EACH_PART(part, partition)                                                                 \
    for (struct clu_part *part = (partition)->parts; /* NOLINT(bugprone-macro-parentheses) */      \
         (part) < (partition)->parts + (partition)->count; (part)++)

static struct clu_part *fastest_of(const struct clu_partition *partition)
{
    struct clu_part *best = partition->parts;
    EACH_PART (part, partition)
        best = part->proposed_speed > best->proposed_speed ? part : best;
    return best;
}

/* Shares in proportion to speed, as far as memory allows. Returns a run's time. */
static double propose_for_all(struct clu_partition *partition)
{
    const double least = CLU_LEAST_USEFUL_SPEED * fastest_of(partition)->proposed_speed;
    double capacity = 0;
    EACH_PART (part, partition)
        capacity += part->proposed_speed >= least ? part->capacity : 0;
    /* Each round fills one more device, or changes nothing. Data that fits nowhere sets no limit.
     */
    double time = 0;
    for (size_t round = 0; round <= partition->count; round++) {
        double left = 1, speed = 0;
        EACH_PART (part, partition) {
            const bool useful = part->proposed_speed >= least;
            const bool full = capacity > 1 && time * part->proposed_speed > part->capacity;
            part->proposed_share = !useful ? 0
                                   : full  ? part->capacity
                                           : time * part->proposed_speed;
            left -= useful && full ? part->capacity : 0;
            speed += useful && !full ? part->proposed_speed : 0;
        }
        time = left / speed;
    }
    return time;
}

static double propose(struct clu_partition *partition)
{
    const double shared = propose_for_all(partition) + SHARING_SECONDS;
    const struct clu_part *const fastest = fastest_of(partition);
    if (shared < 1 / fastest->proposed_speed || fastest->capacity < 1)
        return shared;
    EACH_PART (part, partition)
        part->proposed_share = part == fastest;
    return 1 / fastest->proposed_speed;
}

static void forget_imbalance(struct clu_partition *partition)
{
    EACH_PART (part, partition)
        part->done = part->seconds = 0;
    partition->runs = partition->reviews = 0;
    partition->elapsed = partition->lost = 0;
}

static void adopt_proposal(struct clu_partition *partition)
{
    EACH_PART (part, partition) {
        part->speed = part->proposed_speed;
        part->share = part->proposed_share;
    }
    partition->moves++;
    partition->warm = false;
    forget_imbalance(partition);
}

void clu_partition_share_out(struct clu_partition *partition)
{
    EACH_PART (part, partition)
        part->proposed_speed = part->speed;
    propose_for_all(partition);
    adopt_proposal(partition);
}

/* Cuts fall on multiples of a power of two, so launches with different groups agree on them. */
void clu_partition_cut(const struct clu_partition *partition, const bool *able, size_t total,
                       size_t multiple, size_t *ends)
{
    double shares = 0, speeds = 0;
    for (size_t i = 0; i < partition->count; i++) {
        shares += able[i] ? partition->parts[i].share : 0;
        speeds += able[i] ? partition->parts[i].speed : 0;
    }
    size_t grain = 1;
    while (grain <= total / CUTS / 2)
        grain *= 2;
    double before = 0;
    for (size_t i = 0; i < partition->count; i++) {
        if (able[i])
            before += shares > 0 ? partition->parts[i].share / shares
                                 : partition->parts[i].speed / speeds;
        const size_t cut = (size_t)(before * (double)total / (double)grain + 0.5) * grain;
        ends[i] =
            before > 1 - 1e-9 ? total : clu_min((cut + multiple / 2) / multiple * multiple, total);
    }
}

/* In runs per second. A device that had no share keeps its old ratio to those that did. */
static void propose_speeds(struct clu_partition *partition)
{
    double measured = 0, known = 0;
    EACH_PART (part, partition) {
        part->proposed_speed = part->seconds > 0 ? part->done / part->seconds : 0;
        measured += part->proposed_speed;
        known += part->seconds > 0 ? part->speed : 0;
    }
    EACH_PART (part, partition)
        if (part->seconds == 0)
            part->proposed_speed = part->speed * measured / known;
}

static double seconds_to_move(const struct clu_partition *partition)
{
    double moved = 0;
    EACH_PART (part, partition)
        moved += clu_greater(part->proposed_share - part->share, 0);
    return LEAST_MOVING_SECONDS + moved * partition->moving_seconds;
}

static void review(struct clu_partition *partition, double elapsed)
{
    propose_speeds(partition);
    const double lost = elapsed - (double)partition->runs * propose(partition);
    if (lost - partition->lost < TOLERATED_LOSS * (elapsed - partition->elapsed)) {
        forget_imbalance(partition);
        return;
    }
    partition->elapsed = elapsed;
    partition->lost = lost;
    const double threshold = (double)(1U << clu_min(partition->moves - 1, MOST_DOUBLINGS));
    if (++partition->reviews >= LEAST_REVIEWS && lost >= threshold * seconds_to_move(partition))
        adopt_proposal(partition);
}

void clu_partition_observe(struct clu_partition *partition, const size_t *ends,
                           const double *seconds)
{
    if (!partition->warm) {
        partition->warm = true;
        return;
    }
    double longest = 0;
    size_t working = 0;
    for (size_t i = 0; i < partition->count; i++) {
        struct clu_part *const part = &partition->parts[i];
        const size_t indices = ends[i] - (i > 0 ? ends[i - 1] : 0);
        part->done += (double)indices / (double)ends[partition->count - 1];
        part->seconds += indices > 0 ? seconds[i] : 0;
        longest = clu_greater(longest, part->seconds);
        working += part->seconds > 0;
    }
    partition->runs++;
    const double elapsed = longest + (working > 1 ? (double)partition->runs * SHARING_SECONDS : 0);
    if (elapsed - partition->elapsed >= REVIEW_SECONDS)
        review(partition, elapsed);
}
