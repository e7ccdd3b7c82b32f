/* The calls to the driver's compiler. A program is NULL after a failure. */
#ifndef CLU_COMPILE_H
#define CLU_COMPILE_H

#include "program/unit.h"

struct clu_variant {
    const char *before, *after; /* the unit's text, or NULL; either turns warnings off */
    bool described;             /* the driver can tell what the kernels take */
};

clutil_status clu_compile_source(const struct clu_unit *unit, struct clu_variant variant,
                                 cl_program *program);

/* `origin` is for messages: "the cached binary". */
clutil_status clu_compile_binary(const struct clu_unit *unit, const struct clu_bytes *binary,
                                 const char *origin, cl_program *program);

/* `binary` starts empty. */
clutil_status clu_compiled_binary(cl_program program, struct clu_bytes *binary);

/* NVIDIA's logs ignore line marks. This adds one with the program's own name and lines. */
void clu_print_own_lines(const char *log, const struct clu_source *source,
                         struct clu_bytes *message);

#endif
