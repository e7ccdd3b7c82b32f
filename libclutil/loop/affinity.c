#include "loop/affinity.h"

#include "base/error.h"
#include "device/model.h"
#include "handles/context.h"
#include "schedule/partition.h"

#include <stdlib.h>

enum {
    LOOPS = 32,         /* that a context remembers */
    WATCHED_ROUNDS = 8, /* so that there is progress to report */
    DYNAMIC_RUNS = 256, /* after static ones that did not balance */
};

/* Of a run's time. Below that, moving the data costs less than any imbalance would. */
static const double NEGLIGIBLE_MOVING = 0.002;
/* Static runs end once several in a row have been this idle, and have lost so much between them. */
static const double TOLERATED_IDLENESS = 0.25, TOLERATED_SECONDS = 0.1;

struct clu_affinity {
    struct clu_link link;
    uint64_t key;
    struct clu_partition partition;
    unsigned dynamic_runs_left, unbalanced_runs;
    double lost; /* in those */

    /* By device, for the partition's functions: */
    size_t *ends;
    double *seconds;
    bool *able;
    struct clu_part parts[];
};

static void *create_list(clutil_context *context)
{
    (void)context;
    struct clu_link *const list = malloc(sizeof *list);
    if (list)
        clu_list_init(list);
    else
        clu_fail_memory();
    return list;
}

static void destroy_list(void *list)
{
    while (!clu_list_empty(list))
        free(clu_list_pop(list));
    free(list);
}

/* Least recently run first, under the engine's lock. Without memory, loops are not remembered. */
static struct clu_link *list_of(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_list, destroy_list};
    return clutil_attached(context, &type);
}

static uint64_t key_of(const struct clu_loop *loop)
{
    uint64_t key = 0;
    const uint64_t facts[] = {loop->key, loop->begin, loop->stride, loop->total};
    for (size_t i = 0; i < CLU_LENGTH(facts); i++)
        key = (key + facts[i]) * CLU_HASH_SPREAD;
    return clu_hash(key, loop->options.devices,
                    loop->options.device_count * sizeof *loop->options.devices);
}

/* A round is what all the slots can hold at once. */
static void set_quotas(struct clu_affinity *affinity, struct clu_tally *tally)
{
    const size_t slots = tally->slots * clu_workers_present(tally);
    size_t round = tally->watched ? clu_divide_up(tally->total, WATCHED_ROUNDS) : tally->total;
    if (tally->limits.most < round / slots)
        round = tally->limits.most * slots;
    if (tally->limits.least > round / slots)
        round =
            tally->limits.least > tally->total / slots ? tally->total : tally->limits.least * slots;
    clu_partition_cut(&affinity->partition, affinity->able,
                      clu_round_up(round, tally->limits.multiple), tally->limits.multiple,
                      affinity->ends);
    for (size_t i = 0; i < tally->worker_count; i++)
        tally->workers[i].quota_end = affinity->ends[i];
}

struct clu_affinity *clu_affinity_take(const struct clu_loop *loop, struct clu_tally *tally,
                                       const struct clu_schedule **schedule)
{
    struct clu_link *const list = list_of(loop->context);
    if (!list)
        return NULL;
    const uint64_t key = key_of(loop);
    struct clu_affinity *affinity = NULL;
    clu_lock(&loop->context->engine);
    CLU_EACH (link, list)
        if (CLU_OWNER(link, struct clu_affinity, link)->key == key)
            affinity = CLU_OWNER(link, struct clu_affinity, link);
    if (affinity)
        clu_list_remove(&affinity->link);
    clu_unlock(&loop->context->engine);
    if (affinity && affinity->dynamic_runs_left == 0) {
        set_quotas(affinity, tally);
        *schedule = &clu_static_schedule;
    }
    return affinity;
}

/* A run's time, going by the latest chunks, since earlier ones may have compiled. */
static double seconds_of_run(const struct clu_tally *tally)
{
    double rate = 0;
    for (size_t i = 0; i < tally->worker_count; i++)
        rate += clu_worker_rate(&tally->workers[i]);
    return (double)tally->total / rate;
}

static struct clu_affinity *create(const struct clu_loop *loop, const struct clu_tally *tally,
                                   size_t migrated)
{
    const clutil_context *const context = loop->context;
    const size_t count = tally->worker_count;
    const double moving =
        clu_model_transfer_seconds(context->model, context->hardware, CLU_DOWN, migrated) +
        clu_model_transfer_seconds(context->model, context->hardware, CLU_UP, migrated);
    if (migrated == 0 || moving < NEGLIGIBLE_MOVING * seconds_of_run(tally))
        return NULL;
    struct clu_affinity *const affinity =
        calloc(1, sizeof *affinity + count * (sizeof(struct clu_part) + sizeof(size_t) +
                                              sizeof(double) + sizeof(bool)));
    if (!affinity)
        return NULL;
    affinity->key = key_of(loop);
    affinity->ends = (void *)(affinity->parts + count);
    affinity->seconds = (void *)(affinity->ends + count);
    affinity->able = (void *)(affinity->seconds + count);
    affinity->partition =
        (struct clu_partition){.count = count, .moving_seconds = moving, .parts = affinity->parts};
    for (size_t i = 0; i < count; i++) {
        const struct clu_worker *const worker = &tally->workers[i];
        affinity->able[i] = !worker->absent;
        affinity->parts[i] =
            (struct clu_part){.speed = worker->absent ? 0 : worker->estimate.speed, .capacity = 1};
    }
    clu_partition_share_out(&affinity->partition);
    return affinity;
}

/* Cuts cannot follow a cost that moves about the range, and dynamic chunks can. */
static void observe(struct clu_affinity *affinity, const struct clu_tally *tally)
{
    double longest = 0, mean = 0;
    for (size_t i = 0, end = 0; i < tally->worker_count; i++) {
        const struct clu_sample *const all = &tally->workers[i].all;
        affinity->ends[i] = end += all->indices;
        affinity->seconds[i] = all->seconds;
        longest = clu_greater(longest, all->seconds);
        mean += all->seconds * affinity->parts[i].share;
    }
    clu_partition_observe(&affinity->partition, affinity->ends, affinity->seconds);
    const double lost = longest - mean - affinity->partition.moving_seconds;
    const bool unbalanced = lost > TOLERATED_IDLENESS * longest;
    affinity->unbalanced_runs = unbalanced ? affinity->unbalanced_runs + 1 : 0;
    affinity->lost = unbalanced ? affinity->lost + lost : 0;
    if (affinity->unbalanced_runs > 1 && affinity->lost > TOLERATED_SECONDS)
        affinity->dynamic_runs_left = DYNAMIC_RUNS;
}

void clu_affinity_keep(struct clu_affinity *affinity, const struct clu_loop *loop,
                       const struct clu_tally *tally, size_t migrated)
{
    if (!affinity) {
        affinity = create(loop, tally, migrated);
    } else if (affinity->dynamic_runs_left == 0) {
        observe(affinity, tally);
    } else if (--affinity->dynamic_runs_left == 0) {
        free(affinity); /* the next starts from what those runs have measured */
        return;
    }
    struct clu_link *const list = affinity ? list_of(loop->context) : NULL;
    if (!list) {
        free(affinity);
        return;
    }
    clu_lock(&loop->context->engine);
    clu_list_append(list, &affinity->link);
    if (clu_list_length(list) > LOOPS)
        free(clu_list_pop(list));
    clu_unlock(&loop->context->engine);
}
