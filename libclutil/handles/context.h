/* What stands behind the public handles for contexts, devices and queues. */
#ifndef CLU_CONTEXT_H
#define CLU_CONTEXT_H

#include "device/image.h"
#include "submission/stream.h"

struct clu_call;
struct clu_pool;

struct clutil_queue {
    clutil_context *context;
    clutil_device *device;
    struct clu_stream *stream; /* NULL for CLUTIL_AUTO */
    /* A graph's queue, or the context's, gives each command to this once it is checked. */
    clutil_status (*divert)(clutil_queue *queue, const struct clu_call *call);
};

struct clutil_device {
    clutil_context *context;
    const struct clu_hardware *hardware;
    struct clu_device_state state;
    struct clu_pool *pool;
    struct clu_link replicas; /* least recently used first */
    atomic_bool has_evicted;
    struct clu_samplers samplers;
    cl_command_queue pinning_queue; /* made on demand, under the engine's lock */
    clutil_queue automatic;
    clutil_queue sampling; /* for the commands that placement times; made on demand */
    clutil_queue numbered[CLUTIL_MAX_QUEUES];
};

/* Something that the context frees at close, if the program has not. */
struct clu_owned {
    struct clu_link link;
    void (*release)(struct clu_owned *owned); /* under the engine's lock; it unlinks itself */
};

struct clutil_context {
    struct clu_engine engine;
    struct clu_settings settings;
    clutil_model *model;
    struct clu_hardware *hardware;
    clutil_device *devices;
    size_t device_count;
    clutil_device *dominant; /* the one beside which no other is worth using, or NULL */
    size_t host_memory;      /* bytes */

    /* Guarded by the engine's lock. */
    struct clu_link owned; /* oldest first */
    struct clu_tree pinned;
    struct clu_tree wrapped; /* the blocks that are the program's cl_mems, by handle */
    struct clu_pool *host_pool;
    struct clu_link dirty; /* buffers that were written since they last went home */
    uint64_t buffers_made, replica_uses;

    pthread_mutex_t attachment_lock; /* recursive, and taken before all others */
    struct clu_link attachments;

    struct clu_link open; /* among the process's open contexts */
};

static inline void clu_own(clutil_context *context, struct clu_owned *owned,
                           void (*release)(struct clu_owned *))
{
    owned->release = release;
    clu_list_append(&context->owned, &owned->link);
}

/* Takes the lock, and releases it as the context would. */
static inline void clu_disown(clutil_context *context, struct clu_owned *owned)
{
    clu_lock(&context->engine);
    owned->release(owned);
    clu_unlock(&context->engine);
}

void clu_device_init(clutil_device *device, clutil_context *context,
                     const struct clu_hardware *hardware, struct clu_pool *pool);
void clu_device_destroy(clutil_device *device);

void clu_attachments_init(clutil_context *context);
void clu_attachments_destroy(clutil_context *context);

#endif
