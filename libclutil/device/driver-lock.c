#include "device/driver-lock.h"

#include "base/critical.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool needed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* 0 if the lock was not needed when it was taken */

void clu_driver_lock_require(void)
{
    needed = true;
}

void clu_driver_lock(void)
{
    clu_critical_enter();
    if (needed && depth++ == 0)
        pthread_mutex_lock(&lock);
}

void clu_driver_unlock(void)
{
    if (needed && depth > 0 && --depth == 0)
        pthread_mutex_unlock(&lock);
    clu_critical_leave();
}

cl_int clu_driver_unlock_with_code(cl_int code)
{
    clu_driver_unlock();
    return code;
}

void *clu_driver_unlock_with_handle(void *handle)
{
    clu_driver_unlock();
    return handle;
}
