#include "submission/workers.h"

#include "base/error.h"
#include "base/numbers.h"
#include "submission/engine.h"

static void *worker_main(void *argument)
{
    struct clu_engine *const engine = argument;
    struct clu_workers *const workers = &engine->workers;
    clu_lock(engine);
    const unsigned number = workers->numbers_taken++;
    for (;;) {
        struct clu_link *const link = clu_list_pop(&workers->jobs);
        if (link) {
            struct clu_job *const job = CLU_OWNER(link, struct clu_job, link);
            clu_unlock(engine);
            job->run(job, engine, number);
            clu_lock(engine);
            workers->unfinished--;
        } else if (workers->stopping) {
            break;
        } else {
            pthread_cond_wait(&workers->posted, &engine->lock);
        }
    }
    clu_unlock(engine);
    return NULL;
}

static clutil_status add_worker(struct clu_engine *engine)
{
    struct clu_workers *const workers = &engine->workers;
    const clutil_status status =
        clu_thread_start(&workers->threads[workers->count], "clutil-work", worker_main, engine);
    workers->count += status == CLUTIL_OK;
    return status;
}

clutil_status clu_workers_start(struct clu_engine *engine)
{
    engine->workers.limit = clu_clamp(clu_core_count(), 4, CLU_MAX_WORKERS);
    clu_list_init(&engine->workers.jobs);
    return add_worker(engine);
}

void clu_workers_stop(struct clu_engine *engine)
{
    struct clu_workers *const workers = &engine->workers;
    clu_lock(engine);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->posted);
    clu_unlock(engine);
    for (size_t i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
}

void clu_workers_post(struct clu_engine *engine, struct clu_job *job)
{
    struct clu_workers *const workers = &engine->workers;
    clu_list_append(&workers->jobs, &job->link);
    if (++workers->unfinished > workers->count && workers->count < workers->limit &&
        !workers->stopping) {
        const struct clu_error_state own = clu_error_set_aside();
        add_worker(engine); /* if it fails, those that there are will do */
        clu_error_restore(own);
    }
    pthread_cond_signal(&workers->posted);
}

bool clu_is_worker(const struct clu_engine *engine)
{
    for (size_t i = 0; i < engine->workers.count; i++)
        if (pthread_equal(engine->workers.threads[i], pthread_self()))
            return true;
    return false;
}
