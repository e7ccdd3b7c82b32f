#include "base/turns.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool needed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* a turn that began before they were needed does not count */

void clu_turns_require(void)
{
    needed = true;
}

void clu_turn_begin(void)
{
    if (needed && depth++ == 0)
        pthread_mutex_lock(&lock);
}

void clu_turn_end(void)
{
    if (needed && depth > 0 && --depth == 0)
        pthread_mutex_unlock(&lock);
}

cl_int clu_turn_end_with_code(cl_int code)
{
    clu_turn_end();
    return code;
}

void *clu_turn_end_with_handle(void *handle)
{
    clu_turn_end();
    return handle;
}
