#include "commands/program.h"

#include "base/critical.h"
#include "base/error.h"
#include "base/exit-handler.h"
#include "base/numbers.h"
#include "commands/wrapped.h"
#include "device/process-state.h"

#include <stdlib.h>
#include <string.h>

static void free_kernel(clutil_kernel *kernel)
{
    for (size_t i = 0; i < kernel->program->context->device_count; i++) {
        if (kernel->instances[i].kernel)
            clReleaseKernel(kernel->instances[i].kernel);
        pthread_mutex_destroy(&kernel->instances[i].lock);
    }
    clu_wrappers_free(kernel);
    free(kernel);
}

void clu_program_free(clutil_program *program)
{
    while (program->kernels) {
        clutil_kernel *const kernel = program->kernels;
        program->kernels = kernel->next;
        free_kernel(kernel);
    }
    for (size_t i = 0; i < program->context->device_count; i++)
        clu_build_free(&program->builds[i]);
    pthread_mutex_destroy(&program->lock);
    clu_variants_free(program);
    const char *const strings[] = {program->source.text, program->source.prelude,
                                   program->source.path, program->source.name,
                                   program->source.options};
    for (size_t i = 0; i < CLU_LENGTH(strings); i++)
        free((void *)strings[i]);
    free(program);
}

static void free_on_worker(struct clu_job *job, struct clu_engine *engine, unsigned worker)
{
    (void)engine, (void)worker;
    clu_program_free(CLU_OWNER(job, clutil_program, job));
}

static void drop(struct clu_resource *resource, struct clu_engine *engine)
{
    clu_workers_post(engine, &CLU_OWNER(resource, clutil_program, resource)->job);
}

static void release(struct clu_owned *owned)
{
    clutil_program *const program = CLU_OWNER(owned, clutil_program, owned);
    clu_list_remove(&owned->link);
    clu_resource_release(&program->resource, &program->context->engine);
}

const char *clu_type_extension(clutil_type type)
{
    if (type == CLUTIL_DOUBLE || type == CLUTIL_COMPLEX_DOUBLE)
        return "cl_khr_fp64";
    return type == CLUTIL_HALF ? "cl_khr_fp16" : NULL;
}

static bool has_type(const struct clu_hardware *device, clutil_type type)
{
    return !clu_type_extension(type) ||
           (type == CLUTIL_HALF ? device->facts.has_half : device->facts.has_double);
}

static clutil_status fail_no_type(const struct clu_hardware *device, clutil_type type)
{
    return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "%s cannot compute in %s: it lacks %s",
                       device->facts.name, clutil_type_name(type), clu_type_extension(type));
}

static clutil_status build_for(clutil_program *program, const struct clu_source *source,
                               const struct clu_hardware *device)
{
    CLU_CRITICAL_SECTION;
    struct clu_process_state state;
    clu_process_state_save(&state);
    const clutil_status status = clu_build_create(&program->builds[device->index], source, device,
                                                  &program->context->settings);
    clu_process_state_restore(&state);
    clu_exit_handler_renew();
    if (!status && device->facts.kind == CLUTIL_DEVICE_CPU && !source->no_division_by_zero)
        clu_give_driver_sigfpe();
    return status;
}

/* Even after a failure, the copy's strings are its own or NULL. */
static bool copy_source(struct clu_source *copy, const struct clu_source *source)
{
    *copy = *source;
    const char **const strings[] = {&copy->text, &copy->prelude, &copy->path, &copy->name,
                                    &copy->options};
    bool copied = true;
    for (size_t i = 0; i < CLU_LENGTH(strings); i++)
        if (*strings[i])
            copied &= (*strings[i] = strdup(*strings[i])) != NULL;
    return copied;
}

clutil_program *clu_program_create(clutil_context *context, const struct clu_source *source,
                                   const clutil_device *only, clutil_type type)
{
    size_t first = 0;
    while (first < context->device_count && !has_type(&context->hardware[first], type))
        first++;
    if (first == context->device_count) {
        fail_no_type(context->hardware, type);
        return NULL;
    }
    clutil_program *const program =
        calloc(1, sizeof *program + context->device_count * sizeof *program->builds);
    if (!program) {
        clu_fail_memory();
        return NULL;
    }
    program->resource = (struct clu_resource){1, drop};
    program->job.run = free_on_worker;
    program->context = context;
    program->type = type;
    pthread_mutex_init(&program->lock, NULL);

    clutil_status status = copy_source(&program->source, source) ? CLUTIL_OK : clu_fail_memory();
    for (size_t i = 0; i < context->device_count && status == CLUTIL_OK; i++)
        if (only ? only == &context->devices[i] : has_type(&context->hardware[i], type))
            status = build_for(program, source, &context->hardware[i]);
    if (status != CLUTIL_OK) {
        clu_program_free(program);
        return NULL;
    }
    return program;
}

static clutil_program *build(clutil_context *context, const struct clu_source *source,
                             const clutil_device *only)
{
    clutil_program *const program = clu_program_create(context, source, only, CLUTIL_UNTYPED);
    if (!program)
        return NULL;
    clu_lock(&context->engine);
    clu_own(context, &program->owned, release);
    clu_unlock(&context->engine);
    return program;
}

clutil_program *clutil_program_build(clutil_context *context, const char *source,
                                     const clutil_program_options *options)
{
    if (!context || !source)
        return clu_refuse_handle(context ? "source" : "context", "program");
    clutil_program_options given;
    if (clutil_read_options(&given, sizeof given, options, "clutil_program_options") != CLUTIL_OK)
        return clutil_null_handle("program");
    if (given.device && given.device->context != context) {
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "the device belongs to another context");
        return clutil_null_handle("program");
    }
    const struct clu_source text = {.text = source,
                                    .name = given.name ? given.name : "the program",
                                    .options = given.options,
                                    .filter = given.filter,
                                    .filter_user = given.filter_user,
                                    .no_division_by_zero = given.no_division_by_zero};
    return clu_handle_outcome(build(context, &text, given.device), "program");
}

clutil_program *clutil_program_from_source(clutil_context *context, const char *source,
                                           const char *options)
{
    const clutil_program_options given = {.size = sizeof given, .options = options};
    return clutil_program_build(context, source, &given);
}

clutil_program *clutil_program_from_file(clutil_context *context, const char *path,
                                         const char *options)
{
    if (!context || !path)
        return clu_refuse_handle(context ? "path" : "context", "program");
    char *const text = clu_source_read(path);
    const struct clu_source source = {.text = text, .path = path, .name = path, .options = options};
    clutil_program *const program = text ? build(context, &source, NULL) : NULL;
    free(text);
    return clu_handle_outcome(program, "program");
}

void clutil_program_release(clutil_program *program)
{
    if (program)
        clu_disown(program->context, &program->owned);
}

static clutil_status open_instance(struct clu_instance *instance, const struct clu_build *build,
                                   cl_device_id device, const char *name)
{
    for (size_t i = 0; i < build->kernel_count; i++)
        if (strcmp(build->kernels[i].name, name) == 0)
            instance->signature = &build->kernels[i];
    if (!instance->signature)
        return CLUTIL_OK;

    cl_int code = CL_SUCCESS;
    instance->kernel = clCreateKernel(build->program, name, &code);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "clCreateKernel");
    cl_ulong local_memory = 0;
    code = clGetKernelWorkGroupInfo(instance->kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                    sizeof local_memory, &local_memory, NULL);
    instance->local_memory = (size_t)local_memory;
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(instance->kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof instance->required_group, instance->required_group,
                                        NULL);
    return clu_check_cl(code, "clGetKernelWorkGroupInfo");
}

static clutil_status fail_no_kernel(const clutil_program *program, const char *name)
{
    const struct clu_build *build = program->builds;
    while (!build->program)
        build++;
    clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s has no kernel named \"%s\"; it has%s",
                program->source.name, name, build->kernel_count ? "" : " none");
    for (size_t i = 0; i < build->kernel_count; i++)
        clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s%s %s", clutil_last_error(), i ? "," : "",
                    build->kernels[i].name);
    return CLUTIL_ERROR_ARGUMENT;
}

static clutil_kernel *add_kernel(clutil_program *program, const char *name)
{
    const clutil_context *const context = program->context;
    clutil_kernel *const kernel =
        calloc(1, sizeof *kernel + context->device_count * sizeof *kernel->instances);
    if (!kernel) {
        clu_fail_memory();
        return NULL;
    }
    kernel->program = program;
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < context->device_count; i++) {
        struct clu_instance *const instance = &kernel->instances[i];
        pthread_mutex_init(&instance->lock, NULL);
        if (status == CLUTIL_OK)
            status = open_instance(instance, &program->builds[i], context->hardware[i].id, name);
        if (instance->signature)
            kernel->name = instance->signature->name;
    }
    if (status == CLUTIL_OK && !kernel->name)
        status = fail_no_kernel(program, name);
    if (status != CLUTIL_OK) {
        free_kernel(kernel);
        return NULL;
    }
    const struct clu_build *built = program->builds;
    while (!built->program)
        built++;
    kernel->work = clu_hash(clu_work_named(built->key.hex), name, strlen(name));
    kernel->next = program->kernels;
    return program->kernels = kernel;
}

clutil_kernel *clutil_program_kernel(clutil_program *program, const char *name)
{
    if (!program || !name)
        return clu_refuse_handle(program ? "kernel's name" : "program", "kernel");
    pthread_mutex_lock(&program->lock);
    clutil_kernel *kernel = program->kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    if (!kernel)
        kernel = add_kernel(program, name);
    pthread_mutex_unlock(&program->lock);
    return clu_handle_outcome(kernel, "kernel");
}

clutil_status clu_kernel_check(const clutil_kernel *kernel, const struct clu_hardware *device)
{
    if (kernel->instances[device->index].signature)
        return CLUTIL_OK;
    if (has_type(device, kernel->program->type))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s was not built for device %zu (%s)",
                           kernel->name, device->index, device->facts.name);
    const clutil_status status = fail_no_type(device, kernel->program->type);
    return clutil_fail(status, "kernel %s: %s", kernel->name, clutil_last_error());
}

const struct clu_signature *clu_kernel_signature(const clutil_kernel *kernel, size_t count)
{
    const struct clu_instance *instance = kernel->instances;
    while (!instance->signature || instance->signature->parameter_count != count)
        instance++;
    return instance->signature;
}
