/* Bound kernels. */
#include "base/error.h"
#include "commands/launch-call.h"

#include <stdlib.h>
#include <string.h>

struct clutil_bound {
    struct clu_owned owned;
    clutil_context *context;
    pthread_mutex_t lock; /* held while it is dispatched or changed; taken before the engine's */
    struct clu_stored *stored;
};

static void release(struct clu_owned *owned)
{
    clutil_bound *const bound = CLU_OWNER(owned, clutil_bound, owned);
    clu_list_remove(&owned->link);
    clu_stored_free(bound->stored);
    pthread_mutex_destroy(&bound->lock);
    free(bound);
}

static struct clu_stored *check_and_store(const struct clu_call *call)
{
    return clu_launch_check(call, NULL) == CLUTIL_OK
               ? clu_store(call->kernel->program->context, call)
               : NULL;
}

clutil_bound *clutil_bind_args(clutil_kernel *kernel, clutil_grid grid, const clutil_arg *args,
                               size_t count)
{
    if (!kernel || (count && !args))
        return clu_refuse_handle(kernel ? "list of arguments" : "kernel", "bound kernel");
    clutil_bound *const bound = malloc(sizeof *bound);
    if (!bound) {
        clu_fail_memory();
        return clutil_null_handle("bound kernel");
    }
    const struct clu_call call = clu_launch_call(kernel, grid, args, count);
    *bound = (clutil_bound){.context = kernel->program->context, .stored = check_and_store(&call)};
    if (!bound->stored) {
        free(bound);
        return clutil_null_handle("bound kernel");
    }
    pthread_mutex_init(&bound->lock, NULL);
    clu_lock(&bound->context->engine);
    clu_own(bound->context, &bound->owned, release);
    clu_unlock(&bound->context->engine);
    return clu_handle_outcome(bound, "bound kernel");
}

void clutil_bound_release(clutil_bound *bound)
{
    if (bound)
        clu_disown(bound->context, &bound->owned);
}

static clutil_status find_parameter(const struct clu_call *call, const char *name, size_t *index)
{
    const struct clu_signature *const signature = clu_kernel_signature(call->kernel, call->count);
    for (*index = 0; *index < call->count; ++*index)
        if (strcmp(signature->parameters[*index].name, name) == 0)
            return CLUTIL_OK;
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s has no parameter named \"%s\"; it has%s",
                signature->name, name, call->count ? "" : " none");
    for (size_t i = 0; i < call->count; i++)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s%s %s", clutil_last_error(), i ? "," : "",
                    signature->parameters[i].name);
    return CLUTIL_ERROR_ARGUMENT;
}

/* Stores the call anew, so that a refusal leaves the old one whole. */
static clutil_status replace(clutil_bound *bound, size_t index, clutil_arg arg)
{
    struct clu_call call = bound->stored->call;
    clutil_arg *const args = malloc(call.count * sizeof *args);
    if (!args)
        return clu_fail_memory();
    call.args = memcpy(args, call.args, call.count * sizeof *args);
    args[index] = arg;
    struct clu_stored *const stored = check_and_store(&call);
    free(args);
    if (!stored)
        return clutil_last_status();
    clu_lock(&bound->context->engine);
    clu_stored_free(bound->stored);
    clu_unlock(&bound->context->engine);
    bound->stored = stored;
    return CLUTIL_OK;
}

clutil_status clutil_bound_set_arg(clutil_bound *bound, const char *parameter, clutil_arg arg)
{
    if (!bound || !parameter)
        return clutil_refuse_null(bound ? "parameter's name" : "bound kernel");
    if (clu_inside_command())
        return clu_refuse_inside_command("change a bound kernel");
    size_t index = 0;
    pthread_mutex_lock(&bound->lock);
    clutil_status status = find_parameter(&bound->stored->call, parameter, &index);
    if (status == CLUTIL_OK)
        status = replace(bound, index, arg);
    pthread_mutex_unlock(&bound->lock);
    return clu_outcome(status);
}

clutil_status clutil_bound_set_arg_ptr(clutil_bound *bound, const char *parameter,
                                       const clutil_arg *arg)
{
    return arg ? clutil_bound_set_arg(bound, parameter, *arg) : clutil_refuse_null("argument");
}

clutil_status clutil_dispatch(clutil_queue *queue, clutil_bound *bound)
{
    if (!queue || !bound)
        return clutil_refuse_null(queue ? "bound kernel" : "queue");
    if (clu_inside_command())
        return clu_refuse_inside_command("issue a command");
    pthread_mutex_lock(&bound->lock);
    const clutil_status status = bound->stored->call.issue(queue, &bound->stored->call);
    pthread_mutex_unlock(&bound->lock);
    return status;
}
