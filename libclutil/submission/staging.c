/* A slot goes round:   up:    free, filled by a thread, crossing, free
 *                      down:  free, crossing, landed, emptied by a thread, free */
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

static struct clu_transfer *transfer_of(const struct clu_slot *slot)
{
    return slot->command->payload;
}

void clu_ring_init(struct clu_ring *ring, const struct clu_hardware *hardware)
{
    for (enum clu_direction direction = CLU_UP; direction <= CLU_DOWN; direction++) {
        struct clu_channel *const channel = &ring->channels[direction];
        *channel = (struct clu_channel){.hardware = hardware, .direction = direction};
        clu_list_init(&channel->transfers);
        clu_list_init(&channel->free);
        clu_list_init(&channel->crossing);
        clu_list_init(&channel->landed);
    }
}

void clu_ring_destroy(struct clu_ring *ring)
{
    for (struct clu_channel *channel = ring->channels; channel < ring->channels + 2; channel++) {
        for (size_t i = 0; i < CLU_LENGTH(channel->slots); i++)
            if (channel->slots[i].memory.mem)
                clu_mapping_destroy(&channel->slots[i].memory, channel->queue);
        if (channel->queue)
            clReleaseCommandQueue(channel->queue);
    }
}

void clu_stager_init(struct clu_stager *stager)
{
    *stager =
        (struct clu_stager){.crew_limit = clu_clamp(clu_core_count() * 3 / 4, 2, CLU_MAX_CREW)};
    pthread_mutex_init(&stager->lock, NULL);
    clu_condition_init(&stager->work);
    clu_list_init(&stager->channels);
}

void clu_stager_stop(struct clu_stager *stager)
{
    pthread_mutex_lock(&stager->lock);
    stager->stopping = true;
    pthread_cond_broadcast(&stager->work);
    pthread_mutex_unlock(&stager->lock);
    for (size_t i = 0; i < stager->crew_size; i++)
        pthread_join(stager->crew[i], NULL);
}

void clu_stager_destroy(struct clu_stager *stager)
{
    pthread_cond_destroy(&stager->work);
    pthread_mutex_destroy(&stager->lock);
}

/* ---- One piece, without the lock ---- */

/* Where the piece starts on the side whose rows are `pitch` apart. */
static size_t piece_offset(const struct clu_slot *slot, size_t pitch)
{
    const size_t width = transfer_of(slot)->rows.width;
    return slot->position / width * pitch + slot->position % width;
}

static void copy_piece(const struct clu_slot *slot)
{
    const struct clu_transfer *const transfer = transfer_of(slot);
    const size_t pitch = transfer->rows.host_pitch, width = slot->rows.width;
    unsigned char *const host = slot->command->uses[CLU_HOST_SIDE].host + piece_offset(slot, pitch);
    unsigned char *const pinned = slot->memory.host;
    /* On the way up, a bulk copy is slower than one that leaves the slot in the cache. */
    if (transfer->direction == CLU_UP)
        clu_copy_rows(pinned, width, host, pitch, width, slot->rows.count);
    else if (slot->command->bytes < SMALLEST_BULK)
        clu_copy_rows(host, pitch, pinned, width, width, slot->rows.count);
    else
        clu_bulk_copy(host, pitch, pinned, width, slot->rows.count);
}

static clutil_status send_piece(const struct clu_channel *channel, struct clu_slot *slot)
{
    clutil_status status = CLUTIL_OK;
    if (!slot->memory.mem)
        status = clu_mapping_create(&slot->memory, channel->hardware, channel->queue, SLOT_SIZE);
    if (status != CLUTIL_OK)
        return status;
    if (channel->direction == CLU_UP)
        copy_piece(slot);

    const struct clu_rectangle piece = clu_transfer_rectangle(
        slot->command, &slot->rows, piece_offset(slot, slot->rows.device_pitch), slot->memory.host);
    status = clu_enqueue_rectangle(channel->queue, &piece, (struct clu_waits){0}, &slot->events);
    if (status == CLUTIL_OK)
        status = clu_check_cl(clFlush(channel->queue), "clFlush");
    if (status != CLUTIL_OK) {
        clFinish(channel->queue);
        clu_events_release(&slot->events);
    }
    return status;
}

/* ---- The crew's steps. Each has the stager's lock, and drops it to work. ---- */

static void end_piece(struct clu_engine *engine, struct clu_channel *channel, struct clu_slot *slot,
                      clutil_status status)
{
    struct clu_command *const command = slot->command;
    struct clu_transfer *const transfer = command->payload;
    /* The slot used last is the likeliest to be pinned already, and in the cache. */
    clu_list_append(channel->free.next, &slot->link);
    if (status != CLUTIL_OK && !transfer->cause) {
        transfer->cause = clu_cause_capture(command->label, channel->hardware->facts.name);
        transfer->bytes_dealt = command->bytes;
        clu_list_remove(&command->job.link);
    }
    if (--transfer->pieces_out > 0 || transfer->bytes_dealt < command->bytes)
        return;

    pthread_mutex_unlock(&engine->stager.lock);
    clu_lock(engine);
    command->ended = clu_now();
    command->cause = transfer->cause;
    clu_finish(engine, command);
    clu_unlock(engine);
    pthread_mutex_lock(&engine->stager.lock);
}

/* A piece is whole rows, or part of one. */
static struct clu_slot *deal_piece(struct clu_channel *channel)
{
    struct clu_command *const command = clu_command_in_line(channel->transfers.next);
    struct clu_transfer *const transfer = command->payload;
    const size_t width = transfer->rows.width, position = transfer->bytes_dealt;
    struct clu_rows rows = transfer->rows;
    if (width <= transfer->piece_size) {
        rows.count = clu_min(transfer->piece_size, command->bytes - position) / width;
    } else {
        rows.count = 1;
        rows.width = clu_min(transfer->piece_size, width - position % width);
    }
    rows.host_pitch = rows.width;

    if (position == 0)
        command->started = clu_now();
    transfer->pieces_out++;
    transfer->bytes_dealt += rows.width * rows.count;
    if (transfer->bytes_dealt == command->bytes)
        clu_list_remove(&command->job.link);

    struct clu_slot *const slot = slot_at(clu_list_pop(&channel->free));
    slot->command = command;
    slot->position = position;
    slot->rows = rows;
    return slot;
}

static bool can_deal(const struct clu_channel *channel)
{
    return !clu_list_empty(&channel->transfers) && !clu_list_empty(&channel->free);
}

static bool has_work(const struct clu_channel *channel)
{
    return can_deal(channel) || !clu_list_empty(&channel->landed);
}

static bool is_crossing(const struct clu_channel *channel)
{
    return !clu_list_empty(&channel->crossing);
}

static struct clu_channel *find_channel(const struct clu_stager *stager,
                                        bool (*wanted)(const struct clu_channel *))
{
    CLU_EACH (at, &stager->channels)
        if (wanted(CLU_OWNER(at, struct clu_channel, link)))
            return CLU_OWNER(at, struct clu_channel, link);
    return NULL;
}

static bool needs_watcher(const struct clu_stager *stager)
{
    return !stager->watching && find_channel(stager, is_crossing);
}

/* Does one piece's worth of copying or enqueuing. */
static void work_on(struct clu_engine *engine, struct clu_channel *channel)
{
    struct clu_stager *const stager = &engine->stager;
    const bool sends = can_deal(channel);
    struct clu_slot *const slot =
        sends ? deal_piece(channel) : slot_at(clu_list_pop(&channel->landed));
    /* Channels take turns, and another thread takes over whatever is left to do or to watch. */
    clu_list_remove(&channel->link);
    clu_list_append(&stager->channels, &channel->link);
    if (find_channel(stager, has_work) || needs_watcher(stager))
        pthread_cond_signal(&stager->work);

    pthread_mutex_unlock(&stager->lock);
    clutil_status status = CLUTIL_OK;
    if (sends)
        status = send_piece(channel, slot);
    else
        copy_piece(slot);
    pthread_mutex_lock(&stager->lock);

    if (sends && status == CLUTIL_OK)
        clu_list_append(&channel->crossing, &slot->link);
    else
        end_piece(engine, channel, slot, status);
}

/* For the thread that is watching: takes in the channel's oldest piece, if it has crossed. */
static bool collect(struct clu_engine *engine, struct clu_channel *channel)
{
    if (!is_crossing(channel))
        return false;
    struct clu_slot *const slot = slot_at(channel->crossing.next);
    pthread_mutex_unlock(&engine->stager.lock);
    const cl_int status = clu_events_status(&slot->events);
    if (status <= CL_COMPLETE)
        clu_events_release(&slot->events);
    pthread_mutex_lock(&engine->stager.lock);
    if (status > CL_COMPLETE)
        return false;

    clu_list_remove(&slot->link);
    if (status == CL_COMPLETE && channel->direction == CLU_DOWN)
        clu_list_append(&channel->landed, &slot->link);
    else
        end_piece(engine, channel, slot, clu_check_cl(status, "the driver ended it"));
    return true;
}

/* Takes in all that has crossed, and waits for more for as long as there is nothing else to do. */
static void watch(struct clu_engine *engine)
{
    struct clu_stager *const stager = &engine->stager;
    stager->watching = true;
    for (clu_time since = clu_now();;) {
        /* The list may turn while the lock is dropped; a channel that is missed is seen next. */
        CLU_EACH (at, &stager->channels)
            while (collect(engine, CLU_OWNER(at, struct clu_channel, link)))
                since = clu_now();
        if (find_channel(stager, has_work) || !find_channel(stager, is_crossing))
            break;
        clu_nap(&stager->work, &stager->lock, clu_backoff(clu_now() - since));
    }
    stager->watching = false;
}

static void *crew_main(void *argument)
{
    struct clu_engine *const engine = argument;
    struct clu_stager *const stager = &engine->stager;
    pthread_mutex_lock(&stager->lock);
    for (;;) {
        if (needs_watcher(stager))
            watch(engine);
        struct clu_channel *const channel = find_channel(stager, has_work);
        if (channel)
            work_on(engine, channel);
        else if (stager->stopping)
            break;
        else
            pthread_cond_wait(&stager->work, &stager->lock);
    }
    pthread_mutex_unlock(&stager->lock);
    return NULL;
}

static clutil_status open_channel(struct clu_stager *stager, struct clu_channel *channel)
{
    channel->queue = clu_cl_queue_create(channel->hardware, false);
    if (!channel->queue)
        return clutil_last_status();
    for (size_t i = 0; i < stager->crew_limit * CLU_SLOTS_PER_THREAD; i++)
        clu_list_append(&channel->free, &channel->slots[i].link);
    clu_list_append(&stager->channels, &channel->link);
    return CLUTIL_OK;
}

/* Fails only if there is no thread at all. */
static clutil_status grow_crew(struct clu_engine *engine, size_t wanted)
{
    struct clu_stager *const stager = &engine->stager;
    clutil_status status = CLUTIL_OK;
    while (status == CLUTIL_OK && stager->crew_size < clu_min(wanted, stager->crew_limit)) {
        status =
            clu_thread_start(&stager->crew[stager->crew_size], "clutil-stage", crew_main, engine);
        stager->crew_size += status == CLUTIL_OK;
    }
    return stager->crew_size > 0 ? CLUTIL_OK : status;
}

/* In whole rounds of the crew, so that a transfer does not end with most of its threads idle. */
static size_t piece_size(const struct clu_command *command, size_t crew)
{
    const size_t width = ((const struct clu_transfer *)command->payload)->rows.width;
    const size_t share = clu_divide_up(command->bytes, crew);
    const size_t piece = clu_divide_up(share, clu_divide_up(share, SLOT_SIZE));
    return clu_clamp(clu_round_up(piece, width < piece ? width : 4 * CLU_KIB), SMALLEST_PIECE,
                     SLOT_SIZE);
}

clutil_status clu_stage(struct clu_engine *engine, struct clu_command *command)
{
    struct clu_stager *const stager = &engine->stager;
    struct clu_transfer *const transfer = command->payload;
    struct clu_channel *const channel = &command->device->ring.channels[transfer->direction];
    transfer->piece_size = piece_size(command, stager->crew_limit);
    command->track = transfer->direction == CLU_UP ? CLU_TRACK_STAGED_UP : CLU_TRACK_STAGED_DOWN;

    pthread_mutex_lock(&stager->lock);
    clutil_status status = channel->queue ? CLUTIL_OK : open_channel(stager, channel);
    if (status == CLUTIL_OK)
        status = grow_crew(engine, 1 + clu_divide_up(command->bytes, transfer->piece_size));
    if (status == CLUTIL_OK) {
        clu_list_append(&channel->transfers, &command->job.link);
        /* Threads that woke one another in turn would take longer than a small transfer does. */
        if (command->bytes > 2 * transfer->piece_size)
            pthread_cond_broadcast(&stager->work);
        else
            pthread_cond_signal(&stager->work);
    }
    pthread_mutex_unlock(&stager->lock);
    return status;
}
