#include "program/describe.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { TYPE_IS_PIPE = 1 << 3 }; /* CL_KERNEL_ARG_TYPE_PIPE, from OpenCL 2.0 */

static const struct scalar {
    const char *name;
    enum clu_number_kind number;
    size_t size;
} scalars[] = {
    {"char", CLU_SIGNED, 1},       {"uchar", CLU_UNSIGNED, 1},  {"unsigned char", CLU_UNSIGNED, 1},
    {"short", CLU_SIGNED, 2},      {"ushort", CLU_UNSIGNED, 2}, {"unsigned short", CLU_UNSIGNED, 2},
    {"int", CLU_SIGNED, 4},        {"uint", CLU_UNSIGNED, 4},   {"unsigned int", CLU_UNSIGNED, 4},
    {"long", CLU_SIGNED, 8},       {"ulong", CLU_UNSIGNED, 8},  {"unsigned long", CLU_UNSIGNED, 8},
    {"half", CLU_REAL, 2},         {"float", CLU_REAL, 4},      {"double", CLU_REAL, 8},
    {"void", CLU_NOT_A_NUMBER, 0},
};

static const struct width {
    const char *suffix;
    size_t lanes;
} widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Reads a name such as "uint" or "float4*". */
static bool parse_built_in(const char *name, struct clu_type *type)
{
    for (size_t s = 0; s < CLU_LENGTH(scalars); s++) {
        const char *const suffix = after(name, scalars[s].name);
        for (size_t w = 0; suffix && w < CLU_LENGTH(widths); w++) {
            const char *const end = after(suffix, widths[w].suffix);
            if (end && (!*end || strcmp(end, "*") == 0 || strcmp(end, " *") == 0)) {
                const size_t lanes = widths[w].lanes;
                *type = (struct clu_type){scalars[s].number, lanes, lanes * scalars[s].size};
                return true;
            }
        }
    }
    return false;
}

/* Clang calls such a type "struct (unnamed at FILE:1:2)", which no probe can repeat. */
static bool is_unnamed(const char *type_name)
{
    return strchr(type_name, ':') != NULL;
}

bool clu_needs_probe(const struct clu_parameter *parameter)
{
    struct clu_type type;
    return parameter->kind != CLU_PARAMETER_OPAQUE && parameter->kind != CLU_PARAMETER_SAMPLER &&
           !parameter->image_dimensions && !is_unnamed(parameter->type_name) &&
           !parse_built_in(parameter->type_name, &type);
}

/* A fact about a parameter, or with CL_KERNEL_FUNCTION_NAME the kernel's name. */
static cl_int ask(cl_kernel kernel, cl_uint index, cl_uint fact, size_t room, void *answer,
                  size_t *size)
{
    return fact == CL_KERNEL_FUNCTION_NAME
               ? clGetKernelInfo(kernel, fact, room, answer, size)
               : clGetKernelArgInfo(kernel, index, fact, room, answer, size);
}

static cl_int ask_string(cl_kernel kernel, cl_uint index, cl_uint fact, char **answer)
{
    size_t size = 0;
    const cl_int code = ask(kernel, index, fact, 0, NULL, &size);
    if (code != CL_SUCCESS)
        return code;
    *answer = calloc(size + 1, 1);
    return *answer ? ask(kernel, index, fact, size, *answer, NULL) : CL_OUT_OF_HOST_MEMORY;
}

static bool is_opaque(const char *type_name)
{
    const bool is_image = after(type_name, "image1d_") || after(type_name, "image2d_") ||
                          after(type_name, "image3d_");
    return (is_image && !strchr(type_name, '*')) || strcmp(type_name, "queue_t") == 0;
}

static cl_int describe_parameter(cl_kernel kernel, cl_uint index, struct clu_parameter *parameter)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    cl_int code = ask_string(kernel, index, CL_KERNEL_ARG_NAME, &parameter->name);
    if (!code)
        code = ask_string(kernel, index, CL_KERNEL_ARG_TYPE_NAME, &parameter->type_name);
    if (!code)
        code = ask(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    if (!code)
        code = ask(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL);
    if (!code)
        code =
            ask(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
    if (code)
        return code;

    parameter->type = (struct clu_type){.lanes = 1};
    const bool built_in = parse_built_in(parameter->type_name, &parameter->type);
    const bool image = !built_in && !strchr(parameter->type_name, '*') &&
                       space == CL_KERNEL_ARG_ADDRESS_GLOBAL && access != CL_KERNEL_ARG_ACCESS_NONE;
    parameter->image_dimensions = strcmp(parameter->type_name, "image2d_t") == 0   ? 2
                                  : strcmp(parameter->type_name, "image3d_t") == 0 ? 3
                                                                                   : 0;
    if (parameter->image_dimensions) {
        parameter->kind = CLU_PARAMETER_BUFFER;
        parameter->read_only = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
        parameter->write_only = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    } else if (strcmp(parameter->type_name, "sampler_t") == 0) {
        parameter->kind = CLU_PARAMETER_SAMPLER;
    } else if (image || qualifiers & TYPE_IS_PIPE || is_opaque(parameter->type_name)) {
        parameter->kind = CLU_PARAMETER_OPAQUE;
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        parameter->kind = CLU_PARAMETER_VALUE;
    } else {
        parameter->kind =
            space == CL_KERNEL_ARG_ADDRESS_LOCAL ? CLU_PARAMETER_LOCAL : CLU_PARAMETER_BUFFER;
        parameter->constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
        parameter->read_only = parameter->constant || qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    }
    return CL_SUCCESS;
}

typedef cl_int (*kernel_reader)(cl_kernel kernel, struct clu_signature *signature);

static cl_int list_kernel(cl_kernel kernel, struct clu_signature *signature)
{
    cl_uint count = 0;
    cl_int code = ask_string(kernel, 0, CL_KERNEL_FUNCTION_NAME, &signature->name);
    if (!code)
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (code || count == 0)
        return code;
    signature->parameters = calloc(count, sizeof *signature->parameters);
    if (!signature->parameters)
        return CL_OUT_OF_HOST_MEMORY;
    signature->parameter_count = count;
    return CL_SUCCESS;
}

static cl_int describe_kernel(cl_kernel kernel, struct clu_signature *signature)
{
    cl_int code = list_kernel(kernel, signature);
    for (cl_uint i = 0; i < signature->parameter_count && !code; i++)
        code = describe_parameter(kernel, i, &signature->parameters[i]);
    return code;
}

static cl_int read_kernels(struct clu_build *build, cl_uint count, kernel_reader reader)
{
    cl_kernel *const kernels = calloc(count, sizeof *kernels);
    build->kernels = calloc(count, sizeof *build->kernels);
    cl_int code = kernels && build->kernels
                      ? clCreateKernelsInProgram(build->program, count, kernels, NULL)
                      : CL_OUT_OF_HOST_MEMORY;
    build->kernel_count = code ? 0 : count;
    for (size_t i = 0; i < build->kernel_count; i++) {
        if (!code)
            code = reader(kernels[i], &build->kernels[i]);
        clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return code;
}

static clutil_status read_program(struct clu_build *build, kernel_reader reader)
{
    cl_uint count = 0;
    cl_int code = clCreateKernelsInProgram(build->program, 0, NULL, &count);
    if (!code && count > 0)
        code = read_kernels(build, count, reader);
    return clu_check_cl(code, "asking what a program's kernels take");
}

clutil_status clu_describe_kernels(struct clu_build *build)
{
    return read_program(build, describe_kernel);
}

clutil_status clu_list_kernels(struct clu_build *build)
{
    return read_program(build, list_kernel);
}
