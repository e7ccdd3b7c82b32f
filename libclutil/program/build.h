/* From source text to a program on one device, through the disk cache. Safe on several threads. */
#ifndef CLU_BUILD_H
#define CLU_BUILD_H

#include "device/hardware.h"
#include "program/sha256.h"
#include "program/signature.h"

struct clu_source {
    const char *text;
    const char *prelude;         /* whole lines before it, which messages do not count; or NULL */
    const char *path;            /* of the file that it came from, or NULL */
    const char *name;            /* for messages */
    const char *options;         /* or NULL */
    clutil_binary_filter filter; /* or NULL */
    void *filter_user;
    bool no_division_by_zero;
};

struct clu_build {
    cl_program program;
    struct clu_digest key; /* of all that decided it */
    struct clu_signature *kernels;
    size_t kernel_count;
};

/* A kernel file's text, from malloc; NULL on failure. */
char *clu_source_read(const char *path);

/* On failure the build is all zeros. */
clutil_status clu_build_create(struct clu_build *build, const struct clu_source *source,
                               const struct clu_hardware *device,
                               const struct clu_settings *settings);
/* Takes a build of all zeros too. */
void clu_build_free(struct clu_build *build);

#endif
