#include "loop/beliefs.h"

#include "base/error.h"
#include "device/model.h"

#include <pthread.h>
#include <stdlib.h>

enum { KEYS = 32 };

static const double USUAL_STARTUP = 0.25;

struct clu_beliefs {
    clutil_context *context;
    size_t device_count;
    pthread_mutex_t lock;
    uintptr_t keys[KEYS]; /* a ring: a new key replaces the oldest */
    size_t oldest;
    struct clu_belief rows[]; /* device_count for each key */
};

static void *create(clutil_context *context)
{
    const size_t devices = clutil_device_count(context);
    struct clu_beliefs *const beliefs =
        calloc(1, sizeof *beliefs + KEYS * devices * sizeof *beliefs->rows);
    if (!beliefs) {
        clu_fail_memory();
        return NULL;
    }
    beliefs->context = context;
    beliefs->device_count = devices;
    pthread_mutex_init(&beliefs->lock, NULL);
    return beliefs;
}

static void destroy(void *state)
{
    struct clu_beliefs *const beliefs = state;
    pthread_mutex_destroy(&beliefs->lock);
    free(beliefs);
}

struct clu_beliefs *clu_beliefs_of(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create, destroy};
    return clutil_attached(context, &type);
}

static struct clu_belief *row_of(struct clu_beliefs *beliefs, uintptr_t key)
{
    for (size_t i = 0; i < KEYS; i++)
        if (beliefs->keys[i] == key)
            return &beliefs->rows[i * beliefs->device_count];
    return NULL;
}

void clu_beliefs_recall(struct clu_beliefs *beliefs, uintptr_t key, struct clu_worker *workers)
{
    pthread_mutex_lock(&beliefs->lock);
    const struct clu_belief *const row = row_of(beliefs, key);
    for (size_t i = 0; i < beliefs->device_count; i++) {
        const double guess =
            clu_guess_speed(clutil_device_describe(clutil_device_at(beliefs->context, i)));
        workers[i].model = guess;
        workers[i].belief = row ? row[i] : (struct clu_belief){guess, USUAL_STARTUP};
    }
    pthread_mutex_unlock(&beliefs->lock);
}

void clu_beliefs_keep(struct clu_beliefs *beliefs, uintptr_t key, const struct clu_worker *workers)
{
    pthread_mutex_lock(&beliefs->lock);
    struct clu_belief *row = row_of(beliefs, key);
    if (!row) {
        beliefs->keys[beliefs->oldest] = key;
        row = &beliefs->rows[beliefs->oldest * beliefs->device_count];
        beliefs->oldest = (beliefs->oldest + 1) % KEYS;
    }
    for (size_t i = 0; i < beliefs->device_count; i++)
        row[i] = workers[i].belief;
    pthread_mutex_unlock(&beliefs->lock);
}
