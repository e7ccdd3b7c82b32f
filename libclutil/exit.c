/* Ending the process with contexts still open. They are only brought to rest, and not closed: the
 * program's own exit handlers may yet use them. */
#include "exit.h"

#include "base/exit-handler.h"
#include "handles/context.h"
#include "submission/progress.h"

#include <unistd.h>

/* Long enough for a driver to compile a kernel; a kernel that never ends must not hold up exit. */
#define EXIT_WAIT (30 * CLU_SECOND)
/* Other threads stay out of the drivers while the destructors run. An exit that takes longer than
 * this may be joining one of them. */
#define OTHER_THREADS_DELAY CLU_SECOND

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct clu_link open_contexts = {&open_contexts, &open_contexts};
static _Atomic pid_t owner; /* a child of fork has the list, but none of the threads */

static void for_each_engine(void (*function)(struct clu_engine *, clu_time), clu_time time)
{
    CLU_EACH (at, &open_contexts) {
        struct clu_engine *const engine = &CLU_OWNER(at, clutil_context, open)->engine;
        clu_lock(engine);
        function(engine, time);
        clu_unlock(engine);
    }
}

static void bring_to_rest(void)
{
    static clu_time time_left = EXIT_WAIT; /* for all calls together */
    /* A signal handler or a foreign function that calls exit may hold what we would wait for. */
    if (owner != getpid() || clu_in_critical_section())
        return;
    CLU_NO_CANCELLATION;
    const bool in_host_call = clu_inside_command();
    clu_set_inside_command(false);
    pthread_mutex_lock(&lock);
    const clu_time start = clu_now();
    for_each_engine(clu_pause, INT64_MAX);
    for_each_engine(clu_drain, start + time_left);
    for_each_engine(clu_pause, clu_now() + OTHER_THREADS_DELAY);
    time_left -= clu_now() - start;
    pthread_mutex_unlock(&lock);
    clu_set_inside_command(in_host_call);
}

void clu_exit_watch(clutil_context *context)
{
    CLU_CRITICAL_SECTION;
    pthread_mutex_lock(&lock);
    if (owner != getpid())
        clu_list_init(&open_contexts);
    owner = getpid();
    clu_list_append(&open_contexts, &context->open);
    pthread_mutex_unlock(&lock);
    clu_exit_handler_set(bring_to_rest);
    clu_exit_handler_renew();
}

void clu_exit_unwatch(clutil_context *context)
{
    CLU_CRITICAL_SECTION;
    pthread_mutex_lock(&lock);
    clu_list_remove(&context->open);
    pthread_mutex_unlock(&lock);
}
