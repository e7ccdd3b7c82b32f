/* NVIDIA's compiler (driver 580) writes invalid PTX for a kernel without parameters when it is
 * asked to describe parameters, and so the whole program fails to build. */
#ifndef CLU_PARAMETERLESS_H
#define CLU_PARAMETERLESS_H

#include "program/unit.h"

/* Compiles the source and fills in its kernels, with parameters or without. After a failure,
 * clu_build_free frees what was filled in. */
clutil_status clu_compile_and_describe(const struct clu_unit *unit, struct clu_build *build);

#endif
