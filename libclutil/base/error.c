#include "base/error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HANDLE_KINDS = 32 };

struct failure {
    clutil_status status;
    char *message; /* NULL if there was no memory for it */
};

struct thread_errors {
    clutil_status last_status;
    unsigned long failure_count;
    struct failure last_failure;
    /* For each kind of handle, why the last NULL one was returned. */
    struct null_origin {
        const char *kind;
        struct failure failure;
    } null_origins[HANDLE_KINDS];
};

static _Thread_local struct thread_errors errors;
static pthread_key_t cleanup_key;
static bool have_cleanup_key;

static void free_messages(void *state)
{
    struct thread_errors *const ending = state;
    free(ending->last_failure.message);
    for (size_t i = 0; i < HANDLE_KINDS; i++)
        free(ending->null_origins[i].failure.message);
    *ending = (struct thread_errors){0};
}

static void create_cleanup_key(void)
{
    have_cleanup_key = pthread_key_create(&cleanup_key, free_messages) == 0;
}

static void replace(struct failure *failure, clutil_status status, char *message)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cleanup_key);
    if (have_cleanup_key)
        pthread_setspecific(cleanup_key, &errors);
    free(failure->message);
    failure->status = status;
    failure->message = message;
}

static const char *message_of(const struct failure *failure)
{
    if (failure->message)
        return failure->message;
    return failure->status == CLUTIL_OK ? "" : clutil_status_text(failure->status);
}

char *clu_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

clutil_status clutil_last_status(void)
{
    return errors.last_status;
}

const char *clutil_last_error(void)
{
    return message_of(&errors.last_failure);
}

clutil_status clutil_succeed(void)
{
    return errors.last_status = CLUTIL_OK;
}

clutil_status clutil_fail(clutil_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace(&errors.last_failure, status, format ? clu_vformat(format, arguments) : NULL);
    va_end(arguments);
    errors.failure_count++;
    return errors.last_status = status;
}

clutil_status clu_fail_memory(void)
{
    return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "out of host memory");
}

/* The kind's entry, or a free one, or NULL. */
static struct null_origin *origin_of(const char *kind)
{
    for (size_t i = 0; i < HANDLE_KINDS; i++) {
        struct null_origin *const origin = &errors.null_origins[i];
        if (!origin->kind || strcmp(origin->kind, kind) == 0)
            return origin;
    }
    return NULL;
}

void *clutil_null_handle(const char *kind)
{
    struct null_origin *const origin = origin_of(kind);
    errors.last_status = errors.last_failure.status;
    if (origin) {
        origin->kind = kind;
        replace(&origin->failure, errors.last_status, strdup(clutil_last_error()));
    }
    return NULL;
}

clutil_status clutil_refuse_null(const char *kind)
{
    const struct null_origin *const origin = origin_of(kind);
    if (origin && origin->failure.status != CLUTIL_OK)
        return clutil_fail(origin->failure.status, "%s", message_of(&origin->failure));
    return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the %s is NULL", kind);
}

unsigned long clu_callback_begin(void)
{
    return errors.failure_count;
}

clutil_status clu_callback_end(unsigned long mark, clutil_status status, const char *name)
{
    if (status == CLUTIL_OK)
        return CLUTIL_OK;
    if (errors.failure_count != mark && errors.last_failure.status == status)
        return errors.last_status = status;
    return clutil_fail(status, "%s returned %s (%d)", name, clutil_status_name(status),
                       (int)status);
}

struct clu_error_state clu_error_set_aside(void)
{
    const struct clu_error_state state = {errors.last_status, errors.last_failure.status,
                                          errors.last_failure.message, errors.failure_count};
    errors.last_failure.message = NULL;
    return state;
}

void clu_error_restore(struct clu_error_state state)
{
    free(errors.last_failure.message);
    errors.last_failure = (struct failure){state.failure_status, state.message};
    errors.last_status = state.last_status;
    errors.failure_count = state.failure_count;
}
