#include "host.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    atomic_size_t requests;
    atomic_size_t first_refused, last_refused;
    atomic_ptrdiff_t live;
} ledgers[HOST_RESOURCES];

static atomic_bool struck;

void host_fail(enum host_resource resource, size_t nth, bool for_good)
{
    const size_t first = ledgers[resource].requests + nth;
    ledgers[resource].first_refused = first;
    ledgers[resource].last_refused = for_good ? SIZE_MAX : first;
}

bool host_heal(void)
{
    for (size_t i = 0; i < HOST_RESOURCES; i++)
        ledgers[i].last_refused = 0;
    return atomic_exchange(&struck, false);
}

size_t host_requests(enum host_resource resource)
{
    return ledgers[resource].requests;
}

ptrdiff_t host_live(enum host_resource resource)
{
    return ledgers[resource].live;
}

static bool refuses(enum host_resource resource)
{
    const size_t number = ++ledgers[resource].requests;
    if (number > ledgers[resource].last_refused || number < ledgers[resource].first_refused)
        return false;
    struck = true;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    ledgers[HOST_MEMORY].live += block != NULL;
    return block;
}

/* NOLINTBEGIN(*reserved-identifier,cert-dcl*,*identifier-naming): the linker picks the names */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters, __wrap_##name parameters; /* NOLINT(*macro-parentheses) */      \
    type __wrap_##name parameters

#define WRAP_ALLOCATOR(name, parameters, arguments)                                                \
    void *__real_##name parameters, *__wrap_##name parameters;                                     \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return refuses(HOST_MEMORY) ? NULL : counted(__real_##name arguments);                     \
    }

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
WRAP_ALLOCATOR(strndup, (const char *text, size_t length), (text, length))

typedef void *pointer;

WRAP(pointer, realloc, (void *old, size_t size))
{
    if (refuses(HOST_MEMORY))
        return NULL;
    return old ? __real_realloc(old, size) : counted(__real_realloc(NULL, size));
}

WRAP(pointer, realpath, (const char *path, char *room))
{
    if (room)
        return __real_realpath(path, room);
    return refuses(HOST_MEMORY) ? NULL : counted(__real_realpath(path, NULL));
}

WRAP(void, free, (void *block))
{
    ledgers[HOST_MEMORY].live -= block != NULL;
    __real_free(block);
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    const int length = refuses(HOST_MEMORY) ? -1 : __real_vasprintf(text, format, arguments);
    ledgers[HOST_MEMORY].live += length >= 0;
    return length;
}

WRAP(int, asprintf, (char **text, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* What _FORTIFY_SOURCE makes of those two. */
WRAP(int, __vasprintf_chk, (char **text, int level, const char *format, va_list arguments))
{
    (void)level;
    return __wrap_vasprintf(text, format, arguments);
}

WRAP(int, __asprintf_chk, (char **text, int level, const char *format, ...))
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument))
{
    const int error =
        refuses(HOST_THREAD) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
    ledgers[HOST_THREAD].live += error == 0;
    return error;
}

WRAP(int, pthread_join, (pthread_t thread, void **result))
{
    ledgers[HOST_THREAD].live--;
    return __real_pthread_join(thread, result);
}
/* NOLINTEND(*reserved-identifier,cert-dcl*,*identifier-naming) */
