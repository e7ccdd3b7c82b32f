/* Asks the driver what a program's kernels take. */
#ifndef CLU_DESCRIBE_H
#define CLU_DESCRIBE_H

#include "program/build.h"

/* Fills in the kernels of a build from source, and the types that OpenCL C has built in. After a
 * failure, clu_build_free frees what was filled in. */
clutil_status clu_describe_kernels(struct clu_build *build);

/* The same for any build, with only the names of the kernels and the count of their parameters. */
clutil_status clu_list_kernels(struct clu_build *build);

/* Whether the parameter's type is one that only the compiler knows. */
bool clu_needs_probe(const struct clu_parameter *parameter);

#endif
