/* Kernel templates: a source, and the programs that have been made of it. */
#include "base/error.h"
#include "commands/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct specialisation {
    struct specialisation *next;
    clutil_type type;
    size_t group_size;
    clutil_program *program;
};

struct clutil_template {
    struct clu_owned owned;
    clutil_context *context;
    char *text, *path, *options; /* the last two may be NULL */
    pthread_mutex_t lock;        /* held while compiling; taken before the engine's */
    struct specialisation *specialisations;
};

static void destroy(clutil_template *generic)
{
    pthread_mutex_destroy(&generic->lock);
    free(generic->text);
    free(generic->path);
    free(generic->options);
    free(generic);
}

static void release(struct clu_owned *owned)
{
    clutil_template *const generic = CLU_OWNER(owned, clutil_template, owned);
    clu_list_remove(&owned->link);
    while (generic->specialisations) {
        struct specialisation *const first = generic->specialisations;
        generic->specialisations = first->next;
        clu_resource_release(&first->program->resource, &generic->context->engine);
        free(first);
    }
    destroy(generic);
}

static clutil_template *create(clutil_context *context, const char *text, const char *path,
                               const char *options)
{
    clutil_template *const generic = malloc(sizeof *generic);
    if (!generic) {
        clu_fail_memory();
        return NULL;
    }
    *generic = (clutil_template){.context = context,
                                 .text = strdup(text),
                                 .path = path ? strdup(path) : NULL,
                                 .options = options ? strdup(options) : NULL};
    pthread_mutex_init(&generic->lock, NULL);
    if (!generic->text || (path && !generic->path) || (options && !generic->options)) {
        destroy(generic);
        clu_fail_memory();
        return NULL;
    }
    clu_lock(&context->engine);
    clu_own(context, &generic->owned, release);
    clu_unlock(&context->engine);
    return generic;
}

clutil_template *clutil_template_from_source(clutil_context *context, const char *source,
                                             const char *options)
{
    if (!context || !source)
        return clu_refuse_handle(context ? "source" : "context", "template");
    return clu_handle_outcome(create(context, source, NULL, options), "template");
}

clutil_template *clutil_template_from_file(clutil_context *context, const char *path,
                                           const char *options)
{
    if (!context || !path)
        return clu_refuse_handle(context ? "path" : "context", "template");
    char *const text = clu_source_read(path);
    clutil_template *const generic = text ? create(context, text, path, options) : NULL;
    free(text);
    return clu_handle_outcome(generic, "template");
}

void clutil_template_release(clutil_template *generic)
{
    if (generic)
        clu_disown(generic->context, &generic->owned);
}

/* Macros go in a prelude: as options, a name as common as T would reach the driver's headers. */
static clutil_program *compile(const clutil_template *generic, clutil_type type, size_t group_size)
{
    char pragma[64] = "", group[64] = "", prelude[3 * 64];
    if (clu_type_extension(type))
        snprintf(pragma, sizeof pragma, "#pragma OPENCL EXTENSION %s : enable\n",
                 clu_type_extension(type));
    if (group_size)
        snprintf(group, sizeof group, "#define GROUP_SIZE %zu\n", group_size);
    snprintf(prelude, sizeof prelude, "%s%s#define T %s\n", pragma, group, clutil_type_name(type));
    const struct clu_source source = {.text = generic->text,
                                      .prelude = prelude,
                                      .path = generic->path,
                                      .name = generic->path ? generic->path : "the template",
                                      .options = generic->options};
    clutil_program *const program = clu_program_create(generic->context, &source, NULL, type);
    if (!program)
        clutil_fail(clutil_last_status(), "with T = %s: %s", clutil_type_name(type),
                    clutil_last_error());
    return program;
}

static clutil_program *find_or_compile(clutil_template *generic, clutil_type type,
                                       size_t group_size)
{
    for (const struct specialisation *each = generic->specialisations; each; each = each->next)
        if (each->type == type && each->group_size == group_size)
            return each->program;

    struct specialisation *const added = malloc(sizeof *added);
    if (!added) {
        clu_fail_memory();
        return NULL;
    }
    *added = (struct specialisation){generic->specialisations, type, group_size,
                                     compile(generic, type, group_size)};
    if (!added->program) {
        free(added);
        return NULL;
    }
    generic->specialisations = added;
    return added->program;
}

clutil_kernel *clutil_template_kernel(clutil_template *generic, const char *name, clutil_type type,
                                      size_t group_size)
{
    if (!generic || !name)
        return clu_refuse_handle(generic ? "kernel's name" : "template", "kernel");
    if (clutil_type_size(type) == 0) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not an element type", (int)type);
        return clutil_null_handle("kernel");
    }
    pthread_mutex_lock(&generic->lock);
    clutil_program *const program = find_or_compile(generic, type, group_size);
    pthread_mutex_unlock(&generic->lock);
    return program ? clutil_program_kernel(program, name) : clutil_null_handle("kernel");
}
