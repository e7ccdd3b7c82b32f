/* Programs and kernels, across a context's devices. */
#ifndef CLU_PROGRAM_H
#define CLU_PROGRAM_H

#include "context.h"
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
    struct clu_instance instances[]; /* by device */
};

struct clutil_program {
    struct clu_resource resource;
    struct clu_owned owned;
    struct clu_job job;
    clutil_context *context;
    char *name;
    pthread_mutex_t lock;      /* taken alone */
    clutil_kernel *kernels;    /* those asked for so far */
    struct clu_build builds[]; /* by device */
};

#endif
