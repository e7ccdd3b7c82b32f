/* Programs and kernels, across a context's devices. */
#ifndef CLU_PROGRAM_H
#define CLU_PROGRAM_H

#include "device/model.h"
#include "handles/context.h"
#include "program/build.h"

/* A kernel on one device. */
struct clu_instance {
    const struct clu_signature *signature; /* NULL if the program lacks it there */
    cl_kernel kernel;
    pthread_mutex_t lock; /* a cl_kernel holds one set of arguments */
    size_t required_group[3];
    size_t local_memory; /* that it declares itself */
};

struct clutil_kernel {
    clutil_kernel *next;
    clutil_program *program;
    const char *name;
    clu_work work;                   /* in the performance model */
    struct clu_wrapped *wrappers;    /* those asked for so far; under the program's lock */
    struct clu_instance instances[]; /* by device */
};

struct clutil_program {
    struct clu_resource resource;
    struct clu_owned owned;
    struct clu_job job;
    clutil_context *context;
    struct clu_source source;     /* it owns the strings, to build wrappers from */
    struct clu_variant *variants; /* the builds with wrappers */
    clutil_type type;             /* T, if it was made from a template */
    pthread_mutex_t lock;         /* taken alone */
    clutil_kernel *kernels;       /* those asked for so far */
    struct clu_build builds[];    /* by device */
};

/* Builds for the device `only`, or with NULL for all that have the type. The caller has its one
 * reference, and the context does not own it. NULL on failure. */
clutil_program *clu_program_create(clutil_context *context, const struct clu_source *source,
                                   const clutil_device *only, clutil_type type);

/* For a program that no command or context has. */
void clu_program_free(clutil_program *program);

/* The extension that arithmetic in a type needs, or NULL. */
const char *clu_type_extension(clutil_type type);

static inline clutil_status clu_kernel_check_context(const clutil_kernel *kernel,
                                                     const clutil_context *context)
{
    return kernel->program->context == context
               ? CLUTIL_OK
               : clutil_fail(CLUTIL_ERROR_ARGUMENT, "kernel %s belongs to another context",
                             kernel->name);
}

/* Refuses a device that the kernel was not built for. */
clutil_status clu_kernel_check(const clutil_kernel *kernel, const struct clu_hardware *device);

static inline const struct clu_signature *clu_signature_on(const clutil_kernel *kernel,
                                                           const clutil_device *device)
{
    return kernel->instances[device->hardware->index].signature;
}

/* Its signature on the first device where it takes this many arguments, which must exist. */
const struct clu_signature *clu_kernel_signature(const clutil_kernel *kernel, size_t count);

#endif
