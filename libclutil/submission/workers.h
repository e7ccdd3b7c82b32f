/* Threads for what may block: host calls, and releases of driver objects. */
#ifndef CLU_WORKERS_H
#define CLU_WORKERS_H

#include "submission/command.h"

enum { CLU_MAX_WORKERS = 16 };

/* Guarded by the engine's lock. */
struct clu_workers {
    struct clu_link jobs;
    pthread_cond_t posted;
    size_t unfinished; /* jobs in line or running */
    pthread_t threads[CLU_MAX_WORKERS];
    size_t count, limit;
    unsigned numbers_taken;
    bool stopping;
};

/* Without the lock. One worker starts at once, so that posting never fails; others as needed. A
 * stop lets the jobs that are in line run. */
clutil_status clu_workers_start(struct clu_engine *engine);
void clu_workers_stop(struct clu_engine *engine);

void clu_workers_post(struct clu_engine *engine, struct clu_job *job);
/* Whether this thread is one of them. */
bool clu_is_worker(const struct clu_engine *engine);

#endif
