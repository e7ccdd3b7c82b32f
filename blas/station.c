#include "station.h"

#include "plan.h"
#include "sizes.h"

#include <stdlib.h>

clutil_status clb_fail_memory(void)
{
    return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory");
}

/* A mutex that notices when its holder asks for it again. */
static bool init_turn(pthread_mutex_t *turn)
{
    pthread_mutexattr_t kind;
    if (pthread_mutexattr_init(&kind) != 0)
        return false;
    const bool made = pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK) == 0 &&
                      pthread_mutex_init(turn, &kind) == 0;
    pthread_mutexattr_destroy(&kind);
    return made;
}

static void *create_station(clutil_context *context)
{
    struct clb_station *const station =
        calloc(1, sizeof *station + clutil_device_count(context) * sizeof *station->records);
    if (!station || !init_turn(&station->turn)) {
        free(station);
        clb_fail_memory();
        return NULL;
    }
    station->context = context;
    return station;
}

static void drop_landing(struct clb_station *station, struct clb_device_record *record)
{
    if (record->pinned)
        clutil_host_free(station->context, record->landing);
    else
        free(record->landing);
    record->pinned = false;
    record->landing = NULL;
    record->landing_bytes = 0;
}

static void destroy_station(void *state)
{
    struct clb_station *const station = state;
    for (size_t i = 0; i < clutil_device_count(station->context); i++)
        drop_landing(station, &station->records[i]);
    pthread_mutex_destroy(&station->turn);
    free(station);
}

struct clb_station *clb_station_enter(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_station, destroy_station};
    /* A thread that may not wait, as in a host call, is refused before it queues for a turn. */
    clutil_future *const probe = clutil_future_begin(context);
    if (!probe)
        return NULL;
    clutil_future_release(probe);

    struct clb_station *const station = clutil_attached(context, &type);
    if (station && pthread_mutex_lock(&station->turn) != 0) {
        clutil_fail(CLUTIL_ERROR_DEADLOCK,
                    "a multiply cannot start inside the progress callback of another");
        return NULL;
    }
    return station;
}

void clb_station_leave(struct clb_station *station)
{
    pthread_mutex_unlock(&station->turn);
}

char *clb_station_landing(struct clb_station *station, size_t device, size_t bytes)
{
    struct clb_device_record *const record = &station->records[device];
    if (record->landing_bytes < bytes) {
        /* Pinning is slow, so the area at least doubles. */
        const size_t size = clb_max(bytes, clb_min(2 * record->landing_bytes, CLB_LANDING_LIMIT));
        drop_landing(station, record);
        if (!clutil_device_describe(clutil_device_at(station->context, device))->shares_host_memory)
            record->landing = clutil_host_alloc(station->context, size);
        record->pinned = record->landing != NULL;
        /* Pinning may go through another device, and fail because that one is lost. */
        if (!record->pinned)
            record->landing = malloc(size);
        if (record->landing)
            record->landing_bytes = size;
        else
            clb_fail_memory();
    }
    return record->landing;
}
