#include "loop/array-chunk.h"

#include "base/error.h"
#include "loop/arrays.h"

#include <stdlib.h>
#include <string.h>

/* What a slot keeps for one array. A shared array uses the device's first slot. */
struct clu_store {
    clutil_buffer *buffer;
    /* A failed chunk may have overwritten some of an in-and-out array. This is what was there. */
    void *backup;
    bool backed_up, overwriting;
};

static struct clu_store *store_of(const struct clu_array_launch *launch, const clutil_chunk *chunk,
                                  size_t arg)
{
    const size_t slot = launch->call.args[arg].as.array.split ? chunk->slot : 0;
    const size_t row = clutil_device_index(chunk->device) * CLU_MOST_SLOTS + slot;
    return &launch->stores[row * launch->call.count + arg];
}

static void empty(struct clu_store *store)
{
    if (store->buffer)
        clutil_buffer_release(store->buffer);
    free(store->backup);
    *store = (struct clu_store){0};
}

static size_t store_count(const struct clu_array_launch *launch)
{
    return launch->context->device_count * CLU_MOST_SLOTS * launch->call.count;
}

clutil_status clu_array_launch_allocate(struct clu_array_launch *launch)
{
    launch->chunk_args = calloc(launch->call.count + 1, sizeof *launch->chunk_args);
    launch->stores = calloc(store_count(launch) + 1, sizeof *launch->stores);
    return launch->chunk_args && launch->stores ? CLUTIL_OK : clu_fail_memory();
}

void clu_array_launch_free(struct clu_array_launch *launch)
{
    for (size_t i = 0; launch->stores && i < store_count(launch); i++)
        empty(&launch->stores[i]);
    free(launch->stores);
    free(launch->chunk_args);
    clu_homes_free(&launch->homes);
}

/* Where the chunk's part of an array that is written lies on the host. */
static void *part_of(const clutil_host_array *array, const clutil_chunk *chunk)
{
    return (char *)array->to + clu_array_bytes(array, chunk->begin);
}

/* ---- Backups --------------------------------------------------------------------------------- */

struct backup_call {
    struct clu_store *store;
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
                             struct clu_store *store)
{
    const struct backup_call call = {store, clu_array_bytes(array, chunk->count)};
    const clutil_access part = CLUTIL_READ(CLUTIL_HOST(part_of(array, chunk), call.bytes));
    return clutil_host_call(chunk->queue, "backup", &part, 1, copy_to_backup, &call, sizeof call);
}

bool clu_undo_array_chunk(const clutil_chunk *chunk, void *user)
{
    const struct clu_array_launch *const launch = user;
    for (size_t i = 0; i < launch->call.count; i++) {
        const clutil_host_array *const array = clu_array_of(&launch->call.args[i]);
        const struct clu_store *const store = array ? store_of(launch, chunk, i) : NULL;
        if (!store || !store->overwriting)
            continue;
        if (!store->backed_up)
            return false;
        memcpy(part_of(array, chunk), store->backup, clu_array_bytes(array, chunk->count));
    }
    return true;
}

/* ---- A chunk --------------------------------------------------------------------------------- */

static clutil_status make_room(const struct clu_array_launch *launch, struct clu_store *store,
                               size_t bytes, bool with_backup)
{
    if (store->buffer && clutil_buffer_size(store->buffer) >= bytes)
        return CLUTIL_OK;
    empty(store);
    store->backup = with_backup ? malloc(bytes) : NULL;
    if (with_backup && !store->backup)
        return clu_fail_memory();
    store->buffer = clutil_buffer_create(launch->context, bytes);
    return store->buffer ? CLUTIL_OK : clutil_last_status();
}

static clutil_access_mode mode_of(const clutil_host_array *array)
{
    if (!array->to)
        return CLUTIL_ACCESS_READ;
    return array->from ? CLUTIL_ACCESS_READ_WRITE : CLUTIL_ACCESS_OVERWRITE;
}

/* Puts what the chunk needs of an array, and names its buffer in the chunk's arguments. */
static clutil_status send(const struct clu_array_launch *launch, const clutil_chunk *chunk,
                          size_t arg)
{
    const clutil_host_array *const array = &launch->call.args[arg].as.array;
    struct clu_store *const store = store_of(launch, chunk, arg);
    const bool wanted = array->from && (array->split || !store->buffer);
    const size_t bytes = clu_array_bytes(array, chunk->count);

    /* Work-items that only round the grid up to whole groups get memory too. */
    const size_t padded = clu_array_bytes(array, clu_round_up(chunk->count, launch->group));
    clutil_status status =
        make_room(launch, store, padded, launch->recovers && array->from && array->to);
    if (status != CLUTIL_OK)
        return status;
    launch->chunk_args[arg] =
        clutil_arg_access(clutil_access_as(CLUTIL_PART(store->buffer, 0, bytes), mode_of(array)));
    if (store->backup)
        status = back_up(chunk, array, store);
    if (status != CLUTIL_OK || !wanted)
        return status;
    const size_t offset = array->split ? clu_array_bytes(array, chunk->begin) : 0;
    return clutil_put(chunk->queue, store->buffer, 0, bytes, (const char *)array->from + offset);
}

static clutil_status fetch(const struct clu_array_launch *launch, const clutil_chunk *chunk,
                           size_t arg)
{
    const clutil_host_array *const array = clu_array_of(&launch->call.args[arg]);
    if (!array || !array->to)
        return CLUTIL_OK;
    struct clu_store *const store = store_of(launch, chunk, arg);
    store->overwriting = store->backup != NULL;
    return clutil_get(chunk->queue, store->buffer, 0, clu_array_bytes(array, chunk->count),
                      part_of(array, chunk));
}

static clutil_arg argument_for(const clutil_arg *arg, const clutil_chunk *chunk)
{
    if (arg->kind == CLUTIL_ARG_CHUNK_BEGIN)
        return clutil_arg_unsigned(chunk->begin);
    if (arg->kind == CLUTIL_ARG_CHUNK_COUNT)
        return clutil_arg_unsigned(chunk->count);
    /* The chunks overwrite a buffer between them, so each must keep what the others wrote. */
    if (arg->kind == CLUTIL_ARG_BUFFER && arg->as.access.mode == CLUTIL_ACCESS_OVERWRITE)
        return clutil_arg_access(CLUTIL_READ_WRITE(arg->as.access));
    return *arg;
}

static clutil_status launch_chunk(const struct clu_array_launch *launch, const clutil_chunk *chunk)
{
    struct clu_call call = launch->call;
    call.args = launch->chunk_args;
    if (!launch->whole_grid) {
        call.grid.size[launch->axis] = chunk->count;
        call.grid.offset[launch->axis] = 0;
        return call.issue(chunk->queue, &call);
    }
    const struct clu_ids ids = {chunk->begin,
                                chunk->begin + clu_round_up(chunk->count, launch->group)};
    if (clu_split_launch_check(&call, chunk->device) != CLUTIL_OK ||
        clu_launch_shares(&call, &(struct clu_share){chunk->queue, .ids = ids}, 1) != CLUTIL_OK)
        return clutil_last_status();
    return clu_homes_evict(&launch->homes, ids);
}

clutil_status clu_run_array_chunk(const clutil_chunk *chunk, void *user)
{
    const struct clu_array_launch *const launch = user;
    const clutil_arg *const args = launch->call.args;
    for (size_t i = 0; i < launch->call.count; i++) {
        launch->chunk_args[i] = argument_for(&args[i], chunk);
        if (clu_array_of(&args[i]))
            store_of(launch, chunk, i)->backed_up = store_of(launch, chunk, i)->overwriting = false;
    }
    clu_homes_substitute(&launch->homes, chunk, launch->chunk_args);

    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; status == CLUTIL_OK && i < launch->call.count; i++)
        if (clu_array_of(&args[i]))
            status = send(launch, chunk, i);
    if (status == CLUTIL_OK)
        status = launch_chunk(launch, chunk);
    for (size_t i = 0; status == CLUTIL_OK && i < launch->call.count; i++)
        status = fetch(launch, chunk, i);
    return status;
}
