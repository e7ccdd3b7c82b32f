#include "program/build.h"

#include "base/error.h"
#include "program/compile.h"
#include "program/describe.h"
#include "program/probe.h"

#include <stdlib.h>

clutil_status clu_build_create(struct clu_build *build, const struct clu_source *source,
                               const struct clu_hardware *device,
                               const struct clu_settings *settings)
{
    *build = (struct clu_build){0};
    struct clu_unit unit;
    clutil_status status = clu_unit_prepare(&unit, source, device, settings);
    if (!status)
        status = clu_compile_source(&unit, NULL, &build->program);
    if (!status)
        status = clu_describe_kernels(build);
    if (!status)
        clu_probe_types(&unit, build);
    if (status)
        clu_build_free(build);
    clu_unit_free(&unit);
    return status;
}

void clu_build_free(struct clu_build *build)
{
    for (size_t k = 0; k < build->kernel_count; k++) {
        const struct clu_signature *const kernel = &build->kernels[k];
        for (size_t p = 0; p < kernel->parameter_count; p++) {
            free(kernel->parameters[p].name);
            free(kernel->parameters[p].type_name);
        }
        free(kernel->parameters);
        free(kernel->name);
    }
    free(build->kernels);
    if (build->program)
        clReleaseProgram(build->program);
    *build = (struct clu_build){0};
}
