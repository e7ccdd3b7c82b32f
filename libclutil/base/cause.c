#include "base/cause.h"

#include <clutil-ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct clu_cause no_memory = {
    .status = CLUTIL_ERROR_HOST_MEMORY,
    .message = "a command failed, and there was no host memory left to say why",
};

struct clu_cause *clu_cause_capture(const char *what, const char *device)
{
    const char *const reason = clutil_last_error();
    const char *const place = device ? device : "the host";
    const size_t size = strlen(what) + strlen(place) + strlen(reason) + sizeof " failed on : ";
    struct clu_cause *const cause = malloc(sizeof *cause + size);
    if (!cause)
        return &no_memory;
    char *const message = (char *)(cause + 1);
    snprintf(message, size, "%s failed on %s: %s", what, place, reason);
    atomic_init(&cause->references, 1);
    cause->status = clutil_last_status();
    cause->message = message;
    return cause;
}

struct clu_cause *clu_cause_retain(struct clu_cause *cause)
{
    if (cause)
        atomic_fetch_add(&cause->references, 1);
    return cause;
}

void clu_cause_release(struct clu_cause *cause)
{
    if (cause && cause != &no_memory && atomic_fetch_sub(&cause->references, 1) == 1)
        free(cause);
}

clutil_status clu_cause_raise(const struct clu_cause *cause)
{
    return cause ? clutil_fail(cause->status, "%s", cause->message) : clutil_succeed();
}
