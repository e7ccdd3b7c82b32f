#include "base/callback.h"

enum { MOST_NESTED = 16 }; /* any deeper, and no context can close */

static _Thread_local struct {
    size_t depth;
    const clutil_context *contexts[MOST_NESTED];
} callbacks;

size_t clu_callback_enter(const clutil_context *context)
{
    if (callbacks.depth < MOST_NESTED)
        callbacks.contexts[callbacks.depth] = context;
    return callbacks.depth++;
}

void clu_callback_leave(const size_t *outer_callbacks)
{
    callbacks.depth = *outer_callbacks;
}

bool clu_inside_callback(const clutil_context *context)
{
    for (size_t i = 0; i < callbacks.depth; i++)
        if (i == MOST_NESTED || !callbacks.contexts[i] || callbacks.contexts[i] == context)
            return true;
    return false;
}
