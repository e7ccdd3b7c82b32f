/* Other libraries' state, living with a context. */
#include "base/callback.h"
#include "base/error.h"
#include "handles/context.h"

#include <stdlib.h>

struct attached {
    struct clu_link link;
    const clutil_attachment *type;
    void *state;
};

void clu_attachments_init(clutil_context *context)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&context->attachment_lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    clu_list_init(&context->attachments);
}

/* Newest first, since one may have been built on those before it. */
void clu_attachments_destroy(clutil_context *context)
{
    for (struct clu_link *link = NULL; (link = clu_list_pop(&context->attachments));) {
        struct attached *const attached = CLU_OWNER(link, struct attached, link);
        if (attached->type->destroy)
            attached->type->destroy(attached->state);
        free(attached);
    }
    pthread_mutex_destroy(&context->attachment_lock);
}

static void free_if_unmade(struct attached *const *attached)
{
    if (*attached && !(*attached)->state)
        free(*attached);
}

static void *find_or_create(clutil_context *context, const clutil_attachment *type)
{
    CLU_EACH (at, &context->attachments)
        if (CLU_OWNER(at, struct attached, link)->type == type)
            return CLU_OWNER(at, struct attached, link)->state;

    CLU_CALLBACK_SCOPE(context);
    CLU_CLEANUP(free_if_unmade) struct attached *const attached = malloc(sizeof *attached);
    if (!attached) {
        clu_fail_memory();
        return NULL;
    }
    *attached = (struct attached){.type = type};
    attached->state = type->create(context);
    if (attached->state)
        clu_list_append(context->attachments.next, &attached->link);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see cleanups
    return attached->state;
}

static void unlock(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

void *clutil_attached(clutil_context *context, const clutil_attachment *type)
{
    if (!context || !type || !type->create)
        return clu_refuse_handle(context ? "attachment's type" : "context", "attachment");
    CLU_CLEANUP(unlock) pthread_mutex_t *const lock = &context->attachment_lock;
    pthread_mutex_lock(lock);
    return clu_handle_outcome(find_or_create(context, type), "attachment");
}
