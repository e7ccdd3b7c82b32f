/* clutil_parallel_launch: a loop whose chunks are put, launched and got back. */
#include "base/callback.h"
#include "base/error.h"
#include "base/numbers.h"
#include "commands/launch.h"
#include "loop/arrays.h"
#include "loop/loop.h"

#include <stdlib.h>
#include <string.h>

/* One slot uploads, one computes, one downloads, and one covers the dispatcher's delay. */
enum { SLOTS = CLU_MOST_SLOTS };

/* Enough for transfers at full speed. More would only lengthen the ends that nothing overlaps. */
#define CHUNK_BYTES (64 * CLU_MIB)

/* What a slot keeps for one array. A shared array uses the device's first slot. */
struct store {
    clutil_buffer *buffer;
    /* A failed chunk may have overwritten some of an in-and-out array. This is what was there. */
    void *backup;
    bool backed_up, overwriting;
};

struct stream {
    clutil_context *context;
    clutil_kernel *kernel;
    clutil_grid grid;
    unsigned axis;
    size_t group; /* along the axis; at least 1 */
    const clutil_arg *args;
    size_t count;

    bool recovers;          /* from the failure of a device */
    clutil_arg *chunk_args; /* `count` of them */
    struct store *stores;   /* `count` for each slot of each device */
};

static struct store *store_of(const struct stream *stream, const clutil_chunk *chunk, size_t arg)
{
    const size_t slot = stream->args[arg].as.array.split ? chunk->slot : 0;
    const size_t row = clutil_device_index(chunk->device) * SLOTS + slot;
    return &stream->stores[row * stream->count + arg];
}

static void empty(struct store *store)
{
    if (store->buffer)
        clutil_buffer_release(store->buffer);
    free(store->backup);
    *store = (struct store){0};
}

/* Where the chunk's part of an array that is written lies on the host. */
static void *home_of(const clutil_host_array *array, const clutil_chunk *chunk)
{
    return (char *)array->to + clu_array_bytes(array, chunk->begin);
}

/* ---- Backups --------------------------------------------------------------------------------- */

struct backup_call {
    struct store *store;
    size_t bytes;
};

static clutil_status copy_to_backup(void *const *pointers, void *data)
{
    const struct backup_call *const call = data;
    memcpy(call->store->backup, pointers[0], call->bytes);
    call->store->backed_up = true;
    return CLUTIL_OK;
}

/* A host call, so that it follows earlier gets into the array, and runs beside other chunks. */
static clutil_status back_up(const clutil_chunk *chunk, const clutil_host_array *array,
                             struct store *store)
{
    const struct backup_call call = {store, clu_array_bytes(array, chunk->count)};
    const clutil_access part = CLUTIL_READ(CLUTIL_HOST(home_of(array, chunk), call.bytes));
    return clutil_host_call(chunk->queue, "backup", &part, 1, copy_to_backup, &call, sizeof call);
}

static bool undo_chunk(const clutil_chunk *chunk, void *user)
{
    const struct stream *const stream = user;
    for (size_t i = 0; i < stream->count; i++) {
        const clutil_host_array *const array = clu_array_of(&stream->args[i]);
        const struct store *const store = array ? store_of(stream, chunk, i) : NULL;
        if (!store || !store->overwriting)
            continue;
        if (!store->backed_up)
            return false;
        memcpy(home_of(array, chunk), store->backup, clu_array_bytes(array, chunk->count));
    }
    return true;
}

/* ---- A chunk --------------------------------------------------------------------------------- */

static clutil_status make_room(const struct stream *stream, struct store *store, size_t bytes,
                               bool with_backup)
{
    if (store->buffer && clutil_buffer_size(store->buffer) >= bytes)
        return CLUTIL_OK;
    empty(store);
    store->backup = with_backup ? malloc(bytes) : NULL;
    if (with_backup && !store->backup)
        return clu_fail_memory();
    store->buffer = clutil_buffer_create(stream->context, bytes);
    return store->buffer ? CLUTIL_OK : clutil_last_status();
}

static clutil_access_mode mode_of(const clutil_host_array *array)
{
    if (!array->to)
        return CLUTIL_ACCESS_READ;
    return array->from ? CLUTIL_ACCESS_READ_WRITE : CLUTIL_ACCESS_OVERWRITE;
}

/* Puts what the chunk needs of an array, and names its buffer in the chunk's arguments. */
static clutil_status send(const struct stream *stream, const clutil_chunk *chunk, size_t arg)
{
    const clutil_host_array *const array = &stream->args[arg].as.array;
    struct store *const store = store_of(stream, chunk, arg);
    const bool wanted = array->from && (array->split || !store->buffer);
    const size_t bytes = clu_array_bytes(array, chunk->count);

    /* Work-items that only round the grid up to whole groups get memory too. */
    const size_t padded = clu_array_bytes(array, clu_round_up(chunk->count, stream->group));
    clutil_status status =
        make_room(stream, store, padded, stream->recovers && array->from && array->to);
    if (status != CLUTIL_OK)
        return status;
    stream->chunk_args[arg] =
        clutil_arg_access(clutil_access_as(CLUTIL_PART(store->buffer, 0, bytes), mode_of(array)));
    if (store->backup)
        status = back_up(chunk, array, store);
    if (status != CLUTIL_OK || !wanted)
        return status;
    const size_t offset = array->split ? clu_array_bytes(array, chunk->begin) : 0;
    return clutil_put(chunk->queue, store->buffer, 0, bytes, (const char *)array->from + offset);
}

static clutil_status fetch(const struct stream *stream, const clutil_chunk *chunk, size_t arg)
{
    const clutil_host_array *const array = clu_array_of(&stream->args[arg]);
    if (!array || !array->to)
        return CLUTIL_OK;
    struct store *const store = store_of(stream, chunk, arg);
    store->overwriting = store->backup != NULL;
    return clutil_get(chunk->queue, store->buffer, 0, clu_array_bytes(array, chunk->count),
                      home_of(array, chunk));
}

static clutil_status run_chunk(const clutil_chunk *chunk, void *user)
{
    const struct stream *const stream = user;
    for (size_t i = 0; i < stream->count; i++) {
        const clutil_arg *const arg = &stream->args[i];
        if (arg->kind == CLUTIL_ARG_CHUNK_BEGIN)
            stream->chunk_args[i] = clutil_arg_unsigned(chunk->begin);
        else if (arg->kind == CLUTIL_ARG_CHUNK_COUNT)
            stream->chunk_args[i] = clutil_arg_unsigned(chunk->count);
        else if (arg->kind == CLUTIL_ARG_ARRAY)
            store_of(stream, chunk, i)->backed_up = store_of(stream, chunk, i)->overwriting = false;
        else
            stream->chunk_args[i] = *arg;
    }

    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; status == CLUTIL_OK && i < stream->count; i++)
        if (clu_array_of(&stream->args[i]))
            status = send(stream, chunk, i);
    clutil_grid grid = stream->grid;
    grid.size[stream->axis] = chunk->count;
    grid.offset[stream->axis] = 0;
    if (status == CLUTIL_OK)
        status = clutil_launch_args(chunk->queue, stream->kernel, grid, stream->chunk_args,
                                    stream->count);
    for (size_t i = 0; status == CLUTIL_OK && i < stream->count; i++)
        status = fetch(stream, chunk, i);
    return status;
}

/* ---- The whole launch ------------------------------------------------------------------------ */

static size_t chunk_footprint(const struct stream *stream, size_t indices)
{
    return clu_arrays_chunk_footprint(stream->args, stream->count, indices);
}

/* The slots take half of what the shared data leaves of the smallest budget. */
static void fit_to_memory(struct clu_loop *loop, const struct stream *stream)
{
    size_t budget = SIZE_MAX;
    for (size_t i = 0; i < clutil_device_count(loop->context); i++)
        if (clu_loop_uses_device(loop, i))
            budget = clu_min(budget, clutil_device_budget(clutil_device_at(loop->context, i)));
    const size_t shared = clu_arrays_shared_footprint(stream->args, stream->count);
    const size_t room = (budget - clu_min(shared, budget)) / 2;

    struct clu_chunk_limits *const limits = &loop->limits;
    const size_t whole = clu_round_up(loop->total, stream->group);
    size_t most = clu_min(limits->least, whole);
    const size_t smallest = chunk_footprint(stream, most);
    loop->slots = smallest == 0 ? SLOTS : (unsigned)clu_clamp(room / smallest, 1, SLOTS);
    while (most < whole && most <= SIZE_MAX / 2 &&
           chunk_footprint(stream, clu_min(2 * most, whole)) <= clu_min(room / SLOTS, CHUNK_BYTES))
        most *= 2;
    if (most < whole)
        limits->most = clu_min(limits->most, most);
}

/* What a kernel did to a buffer cannot be undone. */
static bool writes_a_buffer(const struct stream *stream)
{
    for (size_t i = 0; i < stream->count; i++) {
        const clutil_arg *const arg = &stream->args[i];
        if (arg->kind == CLUTIL_ARG_BUFFER && arg->as.access.mode != CLUTIL_ACCESS_READ &&
            !clu_parameter_is_const(stream->kernel, i))
            return true;
    }
    return false;
}

static clutil_status read_grid(struct clu_loop *loop, struct stream *stream)
{
    const clutil_grid *const grid = &stream->grid;
    if (grid->dimensions < 1 || grid->dimensions > 3)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the grid has %u dimensions, and not 1, 2 or 3",
                           grid->dimensions);
    stream->axis = grid->dimensions - 1;
    stream->group = clu_max(grid->group[stream->axis], 1);
    loop->begin = grid->offset[stream->axis];
    loop->total = grid->size[stream->axis];
    if (loop->total > SIZE_MAX - loop->begin ||
        stream->group - 1 > SIZE_MAX - loop->begin - loop->total)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the grid's last dimension overflows");
    for (unsigned i = 0; i < stream->axis; i++)
        if (grid->size[i] == 0)
            loop->total = 0;
    return clu_loop_require_multiple(loop, stream->group);
}

static void free_stores(struct stream *const *allocated)
{
    const struct stream *const stream = *allocated;
    const size_t count = clutil_device_count(stream->context) * SLOTS * stream->count;
    for (size_t i = 0; stream->stores && i < count; i++)
        empty(&stream->stores[i]);
    free(stream->stores);
    free(stream->chunk_args);
}

static clutil_status run(struct clu_loop *loop, struct stream *stream)
{
    const clutil_status checked = clu_arrays_check(stream->args, stream->count, loop->begin,
                                                   loop->begin + loop->total, stream->group - 1);
    if (checked != CLUTIL_OK)
        return checked;
    fit_to_memory(loop, stream);
    const size_t devices = clutil_device_count(loop->context);
    const size_t chosen = loop->options.devices ? loop->options.device_count : devices;
    stream->recovers = chosen > 1 && !writes_a_buffer(stream);
    loop->undo = stream->recovers ? undo_chunk : NULL;

    CLU_CLEANUP(free_stores) struct stream *const allocated = stream;
    stream->chunk_args = calloc(stream->count + 1, sizeof *stream->chunk_args);
    stream->stores = calloc(stream->count + 1, devices * SLOTS * sizeof *stream->stores);
    return stream->chunk_args && stream->stores ? clu_loop_run(loop) : clu_fail_memory();
}

clutil_status clutil_parallel_launch_args(clutil_context *context,
                                          const clutil_loop_options *options, clutil_kernel *kernel,
                                          clutil_grid grid, const clutil_arg *args, size_t count)
{
    struct stream stream = {
        .context = context, .kernel = kernel, .grid = grid, .args = args, .count = count};
    struct clu_loop loop = {
        .stride = 1, .key = (uintptr_t)kernel, .body = run_chunk, .user = &stream};
    clutil_status status = clu_loop_configure(&loop, context, options);
    if (status != CLUTIL_OK)
        return status;
    if (!kernel)
        return clutil_refuse_null("kernel");
    if (!args && count > 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the list of arguments is NULL");
    status = read_grid(&loop, &stream);
    if (status != CLUTIL_OK)
        return status;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see cleanups
    return clu_outcome(loop.total == 0 ? clu_loop_run(&loop) : run(&loop, &stream));
}
