/* A slot goes round:   up:    free, filled by a thread, crossing, free
 *                      down:  free, crossing, arrived, emptied by a thread, free */
#include "submission/staging.h"

#include "base/bulk-copy.h"
#include "base/error.h"
#include "base/numbers.h"
#include "submission/lifecycle.h"
#include "submission/stream.h"

/* Smaller pieces pay more for their enqueues, and larger ones fall out of the cache. */
#define SLOT_SIZE (4 * CLU_MIB)
#define SMALLEST_PIECE (512 * CLU_KIB)
/* A smaller result may still be in the cache when the program reads it. */
#define SMALLEST_BULK (2 * CLU_MIB)

static struct clu_slot *slot_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_slot, link);
}

void clu_stager_init(struct clu_stager *stager, const struct clu_hardware *hardware)
{
    *stager = (struct clu_stager){.hardware = hardware, .cores = clu_core_count() * 3 / 4};
    pthread_mutex_init(&stager->lock, NULL);
    clu_condition_init(&stager->work);
    for (struct clu_channel *channel = stager->channels; channel < stager->channels + 2;
         channel++) {
        clu_list_init(&channel->transfers);
        clu_list_init(&channel->free);
        clu_list_init(&channel->crossing);
        clu_list_init(&channel->arrived);
    }
}

void clu_stager_stop(struct clu_stager *stager)
{
    pthread_mutex_lock(&stager->lock);
    stager->stopping = true;
    pthread_cond_broadcast(&stager->work);
    pthread_mutex_unlock(&stager->lock);
    for (size_t i = 0; i < stager->thread_count; i++)
        pthread_join(stager->threads[i], NULL);
}

void clu_stager_destroy(struct clu_stager *stager)
{
    for (struct clu_channel *channel = stager->channels; channel < stager->channels + 2;
         channel++) {
        for (size_t i = 0; i < CLU_LENGTH(channel->slots); i++)
            if (channel->slots[i].memory.mem)
                clu_mapping_destroy(&channel->slots[i].memory, channel->queue);
        if (channel->queue)
            clReleaseCommandQueue(channel->queue);
    }
    pthread_cond_destroy(&stager->work);
    pthread_mutex_destroy(&stager->lock);
}

/* How many of a device's threads may copy at once, while so many devices are transferring. */
static size_t thread_limit(const struct clu_stager *stager, size_t devices)
{
    return clu_clamp(stager->cores / clu_max(devices, 1), 2, CLU_MAX_COPY_THREADS);
}

/* ---- One piece, without the lock ---- */

static struct clu_rectangle piece_of(const struct clu_slot *slot)
{
    struct clu_rectangle piece = clu_transfer_rectangle(slot->command);
    const size_t row = slot->position / piece.width, column = slot->position % piece.width;
    piece.from.offset += row * piece.from.pitch + column;
    piece.to.offset += row * piece.to.pitch + column;
    piece.width = slot->width;
    piece.rows = slot->rows;
    return piece;
}

static void fill_slot(const struct clu_slot *slot)
{
    /* A bulk copy would be slower than this one, which leaves the slot in the cache. */
    const struct clu_rows_at from = piece_of(slot).from;
    clu_copy_rows(slot->memory.host, slot->width, from.host + from.offset, from.pitch, slot->width,
                  slot->rows);
}

static void empty_slot(const struct clu_slot *slot)
{
    const struct clu_rows_at to = piece_of(slot).to;
    unsigned char *const host = to.host + to.offset;
    if (slot->command->bytes < SMALLEST_BULK)
        clu_copy_rows(host, to.pitch, slot->memory.host, slot->width, slot->width, slot->rows);
    else
        clu_bulk_copy(host, to.pitch, slot->memory.host, slot->width, slot->rows);
}

static clutil_status send_piece(const struct clu_channel *channel, struct clu_slot *slot)
{
    clutil_status status = CLUTIL_OK;
    if (!slot->memory.mem)
        status = clu_mapping_create(&slot->memory, slot->command->device->hardware, channel->queue,
                                    SLOT_SIZE);
    if (status != CLUTIL_OK)
        return status;
    const bool up = clu_transfer_direction(slot->command) == CLU_UP;
    if (up)
        fill_slot(slot);

    struct clu_rectangle piece = piece_of(slot);
    *(up ? &piece.from : &piece.to) =
        (struct clu_rows_at){.host = slot->memory.host, .pitch = slot->width};
    status = clu_enqueue_rectangle(channel->queue, &piece, (struct clu_waits){0}, &slot->events);
    if (status == CLUTIL_OK)
        status = clu_check_cl(clFlush(channel->queue), "clFlush");
    if (status != CLUTIL_OK) {
        clFinish(channel->queue);
        clu_events_release(&slot->events);
    }
    return status;
}

/* ---- The threads' steps. Each has the stager's lock, and drops it to work. ---- */

static void end_piece(struct clu_stager *stager, struct clu_channel *channel, struct clu_slot *slot,
                      clutil_status status)
{
    struct clu_command *const command = slot->command;
    struct clu_transfer *const transfer = command->payload;
    /* The slot used last is the likeliest to be pinned already, and in the cache. */
    clu_list_append(channel->free.next, &slot->link);
    if (status != CLUTIL_OK && !transfer->cause) {
        transfer->cause = clu_cause_capture(command->label, stager->hardware->facts.name);
        transfer->bytes_dealt = command->bytes;
        clu_list_remove(&command->job.link);
    }
    if (--transfer->pieces_out > 0 || transfer->bytes_dealt < command->bytes)
        return;

    struct clu_engine *const engine = stager->engine;
    engine->devices_staging -= --stager->transfers == 0;
    pthread_mutex_unlock(&stager->lock);
    clu_lock(engine);
    command->ended = clu_now();
    command->cause = transfer->cause;
    clu_finish(engine, command);
    clu_unlock(engine);
    pthread_mutex_lock(&stager->lock);
}

/* A piece is whole rows, or part of one. */
static struct clu_slot *deal_piece(struct clu_channel *channel)
{
    struct clu_command *const command = clu_command_in_line(channel->transfers.next);
    struct clu_transfer *const transfer = command->payload;
    const size_t width = transfer->rows.width, position = transfer->bytes_dealt;
    struct clu_slot *const slot = slot_at(clu_list_pop(&channel->free));
    slot->command = command;
    slot->position = position;
    slot->width = clu_min(transfer->piece_size, width - position % width);
    slot->rows = clu_max(clu_min(transfer->piece_size, command->bytes - position) / width, 1);

    if (position == 0)
        command->started = clu_now();
    transfer->pieces_out++;
    transfer->bytes_dealt += slot->width * slot->rows;
    if (transfer->bytes_dealt == command->bytes)
        clu_list_remove(&command->job.link);
    return slot;
}

static bool can_deal(const struct clu_channel *channel)
{
    return !clu_list_empty(&channel->transfers) && !clu_list_empty(&channel->free);
}

/* One with a piece that another thread may copy, or NULL. */
static struct clu_channel *channel_with_work(struct clu_stager *stager)
{
    if (stager->copying >= thread_limit(stager, stager->engine->devices_staging))
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        struct clu_channel *const channel = &stager->channels[(stager->next + i) % 2];
        if (can_deal(channel) || !clu_list_empty(&channel->arrived))
            return channel;
    }
    return NULL;
}

static bool has_crossing(const struct clu_stager *stager)
{
    return !clu_list_empty(&stager->channels[CLU_UP].crossing) ||
           !clu_list_empty(&stager->channels[CLU_DOWN].crossing);
}

static bool needs_polling(const struct clu_stager *stager)
{
    return !stager->polling && has_crossing(stager);
}

/* Does one piece's worth of copying or enqueuing. */
static void work_on(struct clu_stager *stager, struct clu_channel *channel)
{
    const bool sends = can_deal(channel);
    struct clu_slot *const slot =
        sends ? deal_piece(channel) : slot_at(clu_list_pop(&channel->arrived));
    stager->next = channel == &stager->channels[CLU_UP] ? CLU_DOWN : CLU_UP;
    stager->copying++;
    if (channel_with_work(stager) || needs_polling(stager))
        pthread_cond_signal(&stager->work);

    pthread_mutex_unlock(&stager->lock);
    clutil_status status = CLUTIL_OK;
    if (sends)
        status = send_piece(channel, slot);
    else
        empty_slot(slot);
    pthread_mutex_lock(&stager->lock);

    stager->copying--;
    if (sends && status == CLUTIL_OK)
        clu_list_append(&channel->crossing, &slot->link);
    else
        end_piece(stager, channel, slot, status);
}

/* For the thread that is polling: takes in the channel's oldest piece, if it has crossed. */
static bool collect(struct clu_stager *stager, enum clu_direction direction)
{
    struct clu_channel *const channel = &stager->channels[direction];
    if (clu_list_empty(&channel->crossing))
        return false;
    struct clu_slot *const slot = slot_at(channel->crossing.next);
    pthread_mutex_unlock(&stager->lock);
    const cl_int status = clu_events_status(&slot->events);
    if (status <= CL_COMPLETE)
        clu_events_release(&slot->events);
    pthread_mutex_lock(&stager->lock);
    if (status > CL_COMPLETE)
        return false;

    clu_list_remove(&slot->link);
    if (status == CL_COMPLETE && direction == CLU_DOWN)
        clu_list_append(&channel->arrived, &slot->link);
    else
        end_piece(stager, channel, slot, clu_check_cl(status, "the driver ended it"));
    return true;
}

/* Takes in all that has crossed, and waits for more for as long as there is nothing else to do. */
static void poll_pieces(struct clu_stager *stager)
{
    stager->polling = true;
    for (clu_time since = clu_now();;) {
        while (collect(stager, CLU_UP) || collect(stager, CLU_DOWN))
            since = clu_now();
        if (channel_with_work(stager) || !has_crossing(stager))
            break;
        clu_nap(&stager->work, &stager->lock, clu_backoff(clu_now() - since));
    }
    stager->polling = false;
}

static void *copy_thread_main(void *argument)
{
    struct clu_stager *const stager = argument;
    pthread_mutex_lock(&stager->lock);
    for (;;) {
        if (needs_polling(stager))
            poll_pieces(stager);
        struct clu_channel *const channel = channel_with_work(stager);
        if (channel)
            work_on(stager, channel);
        else if (stager->stopping)
            break;
        else
            pthread_cond_wait(&stager->work, &stager->lock);
    }
    pthread_mutex_unlock(&stager->lock);
    return NULL;
}

/* ---- Taking a transfer ---- */

static clutil_status open_channel(const struct clu_stager *stager, struct clu_channel *channel)
{
    channel->queue = clu_cl_queue_create(stager->hardware, false);
    if (!channel->queue)
        return clutil_last_status();
    for (size_t i = 0; i < thread_limit(stager, 1) * CLU_SLOTS_PER_THREAD; i++)
        clu_list_append(&channel->free, &channel->slots[i].link);
    return CLUTIL_OK;
}

/* Fails only if there is no thread at all. */
static clutil_status start_threads(struct clu_stager *stager, size_t wanted)
{
    clutil_status status = CLUTIL_OK;
    while (status == CLUTIL_OK && stager->thread_count < wanted) {
        status = clu_thread_start(&stager->threads[stager->thread_count], "clutil-copy",
                                  copy_thread_main, stager);
        stager->thread_count += status == CLUTIL_OK;
    }
    return stager->thread_count > 0 ? CLUTIL_OK : status;
}

/* The same number of pieces for each thread, so that none is idle at the transfer's end. */
static size_t piece_size(const struct clu_command *command, size_t threads)
{
    const size_t width = ((const struct clu_transfer *)command->payload)->rows.width;
    const size_t share = clu_divide_up(command->bytes, threads);
    const size_t piece = clu_divide_up(share, clu_divide_up(share, SLOT_SIZE));
    return clu_clamp(clu_round_up(piece, width < piece ? width : 4 * CLU_KIB), SMALLEST_PIECE,
                     SLOT_SIZE);
}

clutil_status clu_stage(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_stager *const stager = &command->device->stager;
    struct clu_transfer *const transfer = command->payload;
    const enum clu_direction direction = clu_transfer_direction(command);
    struct clu_channel *const channel = &stager->channels[direction];
    command->track = direction == CLU_UP ? CLU_TRACK_STAGED_UP : CLU_TRACK_STAGED_DOWN;

    pthread_mutex_lock(&stager->lock);
    stager->engine = engine;
    const size_t threads = thread_limit(stager, engine->devices_staging + (stager->transfers == 0));
    transfer->piece_size = piece_size(command, threads);
    const size_t pieces = clu_divide_up(command->bytes, transfer->piece_size);
    clutil_status status = channel->queue ? CLUTIL_OK : open_channel(stager, channel);
    if (status == CLUTIL_OK)
        status = start_threads(stager, clu_min(1 + pieces, threads));
    if (status == CLUTIL_OK) {
        engine->devices_staging += stager->transfers++ == 0;
        clu_list_append(&channel->transfers, &command->job.link);
        /* Threads that woke one another in turn would take longer than a small transfer does. */
        if (pieces > 2)
            pthread_cond_broadcast(&stager->work);
        else
            pthread_cond_signal(&stager->work);
    }
    pthread_mutex_unlock(&stager->lock);
    return status;
}
