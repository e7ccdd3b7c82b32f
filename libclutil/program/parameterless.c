#include "program/parameterless.h"

#include "base/error.h"
#include "base/numbers.h"
#include "program/compile.h"
#include "program/describe.h"
#include "program/hygiene.h"

#include <string.h>

/* Macros that rewrite the parentheses after the name of a kernel without parameters. The first
 * treats every pair as a declaration. The second treats "(void)" as a declaration, and "()" as a
 * call from another kernel. */
static const char *const paddings[] = {
    "#define @pad(__list) int @spare\n",
    "#define @pad(__list) @pad_##__list\n#define @pad_void int @spare\n#define @pad_ 0\n",
};

/* Builds a twin of the program in which each such kernel has a spare one. */
static clutil_status compile_twin(const struct clu_unit *unit, const struct clu_build *build,
                                  const char *padding, cl_program *twin)
{
    struct clu_bytes macros = {0};
    clu_print_hygienic(&macros, unit, padding);
    for (size_t k = 0; k < build->kernel_count; k++) {
        const char *const name = build->kernels[k].name;
        if (build->kernels[k].parameter_count == 0)
            clu_bytes_print(&macros, "#define %s(__list) %s(" CLU_PREFIX_FORMAT "pad(__list))\n",
                            name, name, unit->key.hex);
    }
    clutil_status status = clu_bytes_check(&macros);
    if (!status)
        status = clu_compile_source(
            unit, (struct clu_variant){.before = macros.data, .described = true}, twin);
    clu_bytes_free(&macros);
    return status;
}

static clutil_status take_signature(struct clu_signature *kernel, struct clu_build *twin)
{
    for (size_t k = 0; k < twin->kernel_count; k++) {
        const struct clu_signature described = twin->kernels[k];
        if (strcmp(described.name, kernel->name) == 0) {
            twin->kernels[k] = *kernel;
            *kernel = described;
            return CLUTIL_OK;
        }
    }
    return clutil_fail(CLUTIL_ERROR_BUILD, "the compiler does not describe kernel %s",
                       kernel->name);
}

static clutil_status describe_by_twin(const struct clu_unit *unit, struct clu_build *build)
{
    struct clu_build twin = {0};
    clutil_status status = CLUTIL_ERROR_BUILD;
    for (size_t i = 0; i < CLU_LENGTH(paddings) && status == CLUTIL_ERROR_BUILD; i++)
        status = compile_twin(unit, build, paddings[i], &twin.program);
    if (status == CLUTIL_ERROR_BUILD)
        return clutil_fail(status,
                           "this driver has trouble with kernels without parameters: declare each "
                           "as name(void), or give it a parameter. %s",
                           clutil_last_error());
    if (!status)
        status = clu_describe_kernels(&twin);
    for (size_t k = 0; k < build->kernel_count && !status; k++)
        if (build->kernels[k].parameter_count > 0)
            status = take_signature(&build->kernels[k], &twin);
    clu_build_free(&twin);
    return status;
}

clutil_status clu_compile_and_describe(const struct clu_unit *unit, struct clu_build *build)
{
    clutil_status status =
        clu_compile_source(unit, (struct clu_variant){.described = true}, &build->program);
    if (!status)
        return clu_describe_kernels(build);
    if (status != CLUTIL_ERROR_BUILD || !strstr(clutil_last_error(), "ptxas"))
        return status;

    clu_unit_log(unit, CLUTIL_LOG_DEBUG, "the assembler failed; trying without descriptions");
    status = clu_compile_source(unit, (struct clu_variant){0}, &build->program);
    if (!status)
        status = clu_list_kernels(build);
    return status ? status : describe_by_twin(unit, build);
}
