#include "commands/wrapped.h"

#include "base/error.h"
#include "program/unit.h"

#include <stdlib.h>
#include <string.h>

/* For each device. Grids whose offset keeps changing would otherwise compile at every launch. */
enum { MOST_VARIANTS = 16 };

/* A program built again for one device, with a wrapper for each of its kernels. */
struct clu_variant {
    struct clu_variant *next;
    const clutil_device *device;
    struct clu_wrapping wrapping;
    clutil_program *program; /* NULL if there can be none */
    const char *obstacle;    /* why not */
    bool renames;            /* its kernels: see clu_print_renaming */
};

struct clu_wrapped {
    struct clu_wrapped *next;
    const struct clu_variant *variant;
    struct clu_instance *instance;
};

void clu_wrappers_free(clutil_kernel *kernel)
{
    for (struct clu_wrapped *at = kernel->wrappers, *next = NULL; at; at = next) {
        next = at->next;
        free(at);
    }
}

void clu_variants_free(clutil_program *program)
{
    for (struct clu_variant *at = program->variants, *next = NULL; at; at = next) {
        next = at->next;
        if (at->program)
            clu_program_free(at->program);
        free(at);
    }
}

static bool says_local(const char *text)
{
    while ((text = strstr(text, "local")) && text[strlen("local")] == '_')
        text++;
    return text != NULL;
}

static clutil_status inspect(const clutil_program *program, struct clu_variant *variant)
{
    const struct clu_hardware *const hardware = variant->device->hardware;
    if (program->source.filter) {
        variant->obstacle = "its program has a binary filter";
        return CLUTIL_OK;
    }
    struct clu_unit unit;
    const clutil_status status =
        clu_unit_prepare(&unit, &program->source, hardware, &program->context->settings);
    if (status == CLUTIL_OK && strcmp(unit.key.hex, program->builds[hardware->index].key.hex) != 0)
        variant->obstacle = "a file that its program includes has changed since the build";
    /* Renaming breaks a call of a kernel. PoCL 5 does not tell which have local variables. */
    variant->renames = status == CLUTIL_OK && hardware->quirks.names_locals &&
                       (unit.includes.any || says_local(clu_bytes_string(&unit.text)) ||
                        says_local(clu_bytes_string(&unit.options)));
    clu_unit_free(&unit);
    return status;
}

static clutil_status build(const clutil_program *program, struct clu_variant *variant)
{
    const struct clu_build *const original = &program->builds[variant->device->hardware->index];
    struct clu_source source = program->source;
    struct clu_bytes prelude = {0}, text = {0};
    clu_print_work_item_functions(&prelude, &variant->wrapping);
    clu_bytes_print(&text, "%s\n", source.text);
    for (size_t i = 0; i < original->kernel_count; i++) {
        if (variant->renames)
            clu_print_renaming(&prelude, &original->kernels[i]);
        clu_print_wrapper(&text, &original->kernels[i]);
    }
    clu_bytes_print(&prelude, "%s", source.prelude ? source.prelude : "");
    source.prelude = clu_bytes_string(&prelude);
    source.text = clu_bytes_string(&text);
    if (clu_bytes_check(&prelude) == CLUTIL_OK && clu_bytes_check(&text) == CLUTIL_OK)
        variant->program =
            clu_program_create(program->context, &source, variant->device, program->type);
    clu_bytes_free(&prelude);
    clu_bytes_free(&text);
    if (variant->program || clutil_last_status() != CLUTIL_ERROR_BUILD)
        return variant->program ? CLUTIL_OK : clutil_last_status();
    clutil_log(program->context, CLUTIL_LOG_INFO, "%s", clutil_last_error());
    variant->obstacle = "its wrapper does not compile (CLUTIL_LOG=info shows why)";
    return CLUTIL_OK;
}

static void *refuse(const clutil_kernel *kernel, const clutil_device *device, const char *obstacle)
{
    clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "kernel %s cannot run in pieces on %s: %s", kernel->name,
                device->hardware->facts.name, obstacle);
    return NULL;
}

/* NULL on failure. */
static struct clu_variant *variant_for(const clutil_kernel *kernel, const clutil_device *device,
                                       struct clu_wrapping wrapping)
{
    clutil_program *const program = kernel->program;
    size_t count = 0;
    for (struct clu_variant *at = program->variants; at; at = at->next) {
        if (at->device == device && memcmp(&at->wrapping, &wrapping, sizeof wrapping) == 0)
            return at;
        count += at->device == device;
    }
    if (count >= MOST_VARIANTS)
        return refuse(kernel, device, "its program has been launched at too many grid offsets");
    struct clu_variant *const variant = malloc(sizeof *variant);
    if (!variant) {
        clu_fail_memory();
        return NULL;
    }
    *variant = (struct clu_variant){program->variants, device, wrapping, NULL, NULL, false};
    if (inspect(program, variant) || (!variant->obstacle && build(program, variant))) {
        free(variant);
        return NULL;
    }
    return program->variants = variant;
}

/* NULL on failure, which is CLUTIL_ERROR_ARGUMENT if there is none. */
static clutil_kernel *generated(const struct clu_variant *variant, const clutil_kernel *kernel,
                                const char *suffix)
{
    struct clu_bytes name = {0};
    clu_bytes_print(&name, CLU_WRAPPER_PREFIX "%s%s", kernel->name, suffix);
    clutil_kernel *const found =
        clu_bytes_check(&name) ? NULL : clutil_program_kernel(variant->program, name.data);
    clu_bytes_free(&name);
    return found;
}

static struct clu_instance *open_wrapper(const clutil_kernel *kernel, clutil_device *device,
                                         const struct clu_variant *variant)
{
    if (variant->obstacle)
        return refuse(kernel, device, variant->obstacle);
    clutil_kernel *const wrapper = generated(variant, kernel, "");
    if (!wrapper || (variant->renames && !generated(variant, kernel, CLU_RENAMED_SUFFIX)))
        return clutil_last_status() == CLUTIL_ERROR_ARGUMENT
                   ? refuse(kernel, device, "no wrapper can repeat its declaration")
                   : NULL;
    /* OpenCL leaves a called kernel's local variables to the driver. */
    const size_t index = device->hardware->index;
    if (wrapper->instances[index].local_memory < kernel->instances[index].local_memory)
        return refuse(kernel, device,
                      "it has local variables, which fail there in a called kernel");
    return &wrapper->instances[index];
}

static struct clu_instance *find_or_open(clutil_kernel *kernel, clutil_device *device,
                                         const struct clu_variant *variant)
{
    for (const struct clu_wrapped *at = kernel->wrappers; at; at = at->next)
        if (at->variant == variant)
            return at->instance;
    struct clu_instance *const instance = open_wrapper(kernel, device, variant);
    struct clu_wrapped *const wrapped = instance ? malloc(sizeof *wrapped) : NULL;
    if (wrapped) {
        *wrapped = (struct clu_wrapped){kernel->wrappers, variant, instance};
        kernel->wrappers = wrapped;
    }
    return instance;
}

struct clu_instance *clu_wrapper_of(clutil_kernel *kernel, clutil_device *device,
                                    struct clu_wrapping wrapping)
{
    pthread_mutex_lock(&kernel->program->lock);
    const struct clu_variant *const variant = variant_for(kernel, device, wrapping);
    struct clu_instance *const instance = variant ? find_or_open(kernel, device, variant) : NULL;
    pthread_mutex_unlock(&kernel->program->lock);
    return instance;
}
