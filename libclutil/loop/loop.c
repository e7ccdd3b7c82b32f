/* The dispatcher: deals chunks to free slots, and waits for their markers. */
#include "loop/loop.h"

#include "base/callback.h"
#include "base/critical.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/system.h"
#include "device/model.h"
#include "handles/context.h"
#include "loop/affinity.h"

#include <stdlib.h>
#include <string.h>

/* Indices by their position in the loop: 0, 1, ... whatever the stride. */
struct span {
    size_t first, count;
};

/* A failure, kept while later calls replace the thread's message. */
struct cause {
    clutil_status status;
    char *message; /* NULL if there was no memory for it */
};

struct slot {
    clutil_chunk chunk;
    struct span span;
    bool is_first;        /* of its device: it brings what all the chunks share */
    struct cause refusal; /* what the body returned */
};

struct run {
    const struct clu_loop *loop;
    const struct clu_schedule *schedule;
    struct clu_affinity *affinity;
    size_t migrated; /* bytes, for chunks after each device's first */
    struct clu_tally tally;
    size_t slot_count; /* of all the devices */
    struct slot *slots;
    clutil_future **markers; /* NULL where the slot is free */
    size_t in_flight;
    clutil_future *open_marker; /* while the body runs */

    /* A stack of what is still to deal: the rest of the range, and on it what lost devices left. */
    struct span *undealt;
    size_t undealt_count;

    size_t done;
    struct cause first_failure;
    bool stopped;
};

static const double USUAL_STARTUP = 0.25;

static _Thread_local bool in_loop;

static void keep_first(struct cause *cause, clutil_status status)
{
    if (cause->status == CLUTIL_OK)
        *cause = (struct cause){status, strdup(clutil_last_error())};
}

/* Makes the cause this thread's latest failure again, and forgets it. */
static clutil_status raise_cause(struct cause *cause)
{
    const struct cause raised = *cause;
    *cause = (struct cause){0};
    clutil_fail(raised.status, "%s",
                raised.message ? raised.message : clutil_status_text(raised.status));
    free(raised.message);
    return raised.status;
}

static void stop(struct run *run, clutil_status status)
{
    keep_first(&run->first_failure, status);
    run->stopped = true;
}

static void read_clock(struct run *run)
{
    run->tally.now = clu_seconds(clu_now());
}

/* A device that is lost cannot pin memory either, which shows as a lack of host memory. */
static bool is_device_failure(const struct run *run, clutil_status status)
{
    return run->loop->undo &&
           (status == CLUTIL_ERROR_DRIVER || status == CLUTIL_ERROR_DEVICE_MEMORY ||
            status == CLUTIL_ERROR_HOST_MEMORY);
}

static struct span take_span(struct run *run, size_t count)
{
    struct span *const top = &run->undealt[run->undealt_count - 1];
    const struct span taken = {top->first, clu_min(count, top->count)};
    top->first += taken.count;
    top->count -= taken.count;
    run->undealt_count -= top->count == 0;
    return taken;
}

static clutil_status call_body(const struct clu_loop *loop, clutil_chunk *chunk)
{
    chunk->queue = clutil_device_queue(chunk->device, (int)chunk->slot);
    if (!chunk->queue)
        return clutil_last_status();
    const unsigned long mark = clu_callback_begin();
    return clu_callback_end(mark, loop->body(chunk, loop->user), "the loop's body");
}

static void deal(struct run *run, size_t device, size_t count)
{
    const struct clu_loop *const loop = run->loop;
    size_t index = device * loop->slots;
    while (run->markers[index])
        index++;
    clutil_future *const marker = clutil_future_begin(loop->context);
    if (!marker) {
        stop(run, clutil_last_status());
        return;
    }

    struct slot *const slot = &run->slots[index];
    const struct clu_worker *const worker = &run->tally.workers[device];
    slot->is_first = worker->chunks_done + worker->chunks_in_flight == 0;
    slot->span = take_span(run, count);
    slot->chunk = (clutil_chunk){
        .begin = loop->begin + slot->span.first * loop->stride,
        .count = slot->span.count,
        .stride = loop->stride,
        .device = clutil_device_at(loop->context, device),
        .slot = (unsigned)(index % loop->slots),
    };
    run->markers[index] = marker;
    run->in_flight++;
    clu_tally_dealt(&run->tally, device, slot->span.count);

    run->open_marker = marker;
    clutil_status status = call_body(loop, &slot->chunk);
    run->open_marker = NULL;
    if (status != CLUTIL_OK)
        keep_first(&slot->refusal, status);
    const clutil_status ended = clutil_future_end(marker);
    if (status == CLUTIL_OK && ended != CLUTIL_OK)
        keep_first(&slot->refusal, status = ended);
    if (is_device_failure(run, status))
        run->tally.workers[device].absent = true;
    else if (status != CLUTIL_OK)
        stop(run, status);
    clutil_future_handle_failure(marker);
}

static void deal_to_free_slots(struct run *run)
{
    while (!run->stopped) {
        read_clock(run);
        size_t device = 0;
        const size_t count = clu_tally_next(&run->tally, run->schedule, &device);
        if (count == 0)
            return;
        deal(run, device, count);
    }
}

static void record(const struct run *run, size_t index, clutil_status status)
{
    if (!run->loop->options.stats)
        return;
    const size_t device = index / run->loop->slots;
    const struct clu_worker *const worker = &run->tally.workers[device];
    clutil_loop_stats *const stats = &run->loop->options.stats[device];
    stats->chunks = worker->chunks_done;
    stats->indices = worker->all.indices;
    stats->busy_seconds = worker->all.seconds;
    stats->bytes_migrated += clutil_future_bytes_migrated(run->markers[index]);
    if (stats->failure == CLUTIL_OK)
        stats->failure = status;
}

static void hand_over_or_stop(struct run *run, const struct slot *slot, clutil_status status)
{
    const struct clu_loop *const loop = run->loop;
    if (!is_device_failure(run, status) || !loop->undo(&slot->chunk, loop->user)) {
        run->stopped = true;
        return;
    }
    run->undealt[run->undealt_count++] = slot->span;
    clutil_log(loop->context, CLUTIL_LOG_INFO, "device %zu leaves the loop: %s",
               clutil_device_index(slot->chunk.device), clutil_status_text(status));
}

/* Waits for a slot's chunk, and frees the slot. */
static void retire(struct run *run, size_t index)
{
    const clutil_loop_options *const options = &run->loop->options;
    struct slot *const slot = &run->slots[index];
    const size_t device = index / run->loop->slots;

    clutil_status status = clutil_future_wait(run->markers[index]);
    if (slot->refusal.status != CLUTIL_OK)
        status = raise_cause(&slot->refusal);
    read_clock(run);
    if (status == CLUTIL_OK) {
        if (!slot->is_first)
            run->migrated += clutil_future_bytes_migrated(run->markers[index]);
        clu_tally_finished(&run->tally, device, slot->span.count);
        run->done += slot->span.count;
    } else {
        clu_tally_failed(&run->tally, device, slot->span.count);
        keep_first(&run->first_failure, status);
    }
    record(run, index, status);
    if (options->chunk_ended)
        options->chunk_ended(&slot->chunk, status, options->chunk_ended_user);
    if (status != CLUTIL_OK)
        hand_over_or_stop(run, slot, status);

    clutil_future_release(run->markers[index]);
    run->markers[index] = NULL;
    run->in_flight--;
}

static void retire_some(struct run *run)
{
    size_t first = 0;
    const clutil_status status = clutil_future_wait_any(
        run->markers, run->slot_count, clu_tally_poll_interval(&run->tally), &first);
    if (status != CLUTIL_OK)
        stop(run, status);

    const size_t done_before = run->done;
    for (size_t i = 0; i < run->slot_count; i++)
        if (run->markers[i] &&
            (status != CLUTIL_OK || i == first || clutil_future_done(run->markers[i])))
            retire(run, i);
    const clutil_loop_options *const options = &run->loop->options;
    if (options->progress && run->done > done_before)
        options->progress(run->done, run->loop->total, options->progress_user);
}

/* A loop's key is an address, so the model has its estimates for this process alone. */
static clu_work speed_work(const struct clu_loop *loop)
{
    return clu_hash(0, &loop->key, sizeof loop->key);
}

static clu_work startup_work(const struct clu_loop *loop)
{
    return speed_work(loop) + 1;
}

static struct clu_worker new_worker(const struct clu_loop *loop, size_t device)
{
    clutil_model *const model = loop->context->model;
    const struct clu_hardware *const hardware = &loop->context->hardware[device];
    const double guess = clu_guess_speed(&hardware->facts),
                 speed = clu_model_rate(model, hardware, speed_work(loop)),
                 startups = clu_model_rate(model, hardware, startup_work(loop));
    return (struct clu_worker){
        .kind = guess,
        .estimate = {speed > 0 ? speed : guess, startups > 0 ? 1 / startups : USUAL_STARTUP},
        .absent = !clu_loop_uses_device(loop, device)};
}

static void learn(struct run *run)
{
    const struct clu_loop *const loop = run->loop;
    run->schedule->learn(&run->tally);
    for (size_t i = 0; i < run->tally.worker_count; i++) {
        const struct clu_hardware *const hardware = &loop->context->hardware[i];
        const struct clu_estimate *const estimate = &run->tally.workers[i].estimate;
        clu_model_assume(loop->context->model, hardware, speed_work(loop), estimate->speed);
        clu_model_assume(loop->context->model, hardware, startup_work(loop), 1 / estimate->startup);
    }
}

static clutil_status dispatch(struct run *run)
{
    const struct clu_loop *const loop = run->loop;
    for (size_t i = 0; i < run->tally.worker_count; i++)
        run->tally.workers[i] = new_worker(loop, i);
    const bool remembered = loop->remembered && loop->schedule == &clu_adaptive_schedule &&
                            clu_workers_present(&run->tally) > 1;
    if (remembered)
        run->affinity = clu_affinity_take(loop, &run->tally, &run->schedule);
    run->undealt[run->undealt_count++] = (struct span){0, loop->total};
    clutil_log(loop->context, CLUTIL_LOG_DEBUG, "a loop over %zu indices, %s", loop->total,
               run->schedule->name);

    for (deal_to_free_slots(run); run->in_flight > 0; deal_to_free_slots(run))
        retire_some(run);

    if (run->stopped || run->done < loop->total)
        return raise_cause(&run->first_failure);
    if (run->schedule->learn && run->first_failure.status == CLUTIL_OK)
        learn(run);
    if (remembered)
        clu_affinity_keep(run->affinity, loop, &run->tally, run->migrated);
    run->affinity = NULL;
    return CLUTIL_OK;
}

/* Chunks are still in flight only if the thread is unwinding, and they may use its memory. */
static void end_run(struct run *run)
{
    CLU_NO_CANCELLATION;
    if (run->open_marker)
        clutil_future_end(run->open_marker);
    for (size_t i = 0; run->in_flight > 0 && i < run->slot_count; i++) {
        if (run->markers[i])
            clutil_future_wait(run->markers[i]);
        clutil_future_release(run->markers[i]);
        free(run->slots[i].refusal.message);
    }
    in_loop = false;
    free(run->first_failure.message);
    free(run->affinity);
    free(run->undealt);
    free(run->markers);
    free(run->slots);
    free(run->tally.workers);
}

clutil_status clu_loop_run(const struct clu_loop *loop)
{
    if (in_loop)
        return clutil_fail(CLUTIL_ERROR_DEADLOCK,
                           "a loop cannot start inside another loop's body or callback");
    const size_t devices = clutil_device_count(loop->context);
    if (loop->options.stats)
        memset(loop->options.stats, 0, devices * sizeof *loop->options.stats);
    if (loop->total == 0)
        return CLUTIL_OK;

    const size_t slots = devices * loop->slots;
    CLU_CALLBACK_SCOPE(loop->context);
    CLU_CLEANUP(end_run)
    struct run run = {
        .loop = loop,
        .schedule = loop->schedule,
        .tally = {.total = loop->total,
                  .remaining = loop->total,
                  .limits = loop->limits,
                  .slots = loop->slots,
                  .watched = loop->options.progress != NULL,
                  .workers = calloc(devices, sizeof(struct clu_worker)),
                  .worker_count = devices},
        .slot_count = slots,
        .slots = calloc(slots, sizeof(struct slot)),
        .markers = calloc(slots, sizeof(clutil_future *)),
        .undealt = calloc(slots + 1, sizeof(struct span)),
    };
    const bool allocated = run.tally.workers && run.slots && run.markers && run.undealt;
    in_loop = true;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see cleanups
    return allocated ? dispatch(&run) : clu_fail_memory();
}

clutil_status clutil_parallel_for(clutil_context *context, size_t begin, size_t end, size_t stride,
                                  clutil_loop_body body, void *user,
                                  const clutil_loop_options *options)
{
    struct clu_loop loop = {
        .begin = begin,
        .stride = stride,
        .slots = CLUTIL_LOOP_SLOTS,
        .key = (uintptr_t)body,
        .remembered = true,
        .body = body,
        .user = user,
    };
    const clutil_status status = clu_loop_configure(&loop, context, options);
    if (status != CLUTIL_OK)
        return status;
    if (!body)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the loop's body is NULL");
    if (stride == 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the loop's stride is 0");
    loop.total = end > begin ? clu_divide_up(end - begin, stride) : 0;
    return clu_outcome(clu_loop_run(&loop));
}
