#include "program/probe.h"

#include "base/error.h"
#include "program/compile.h"
#include "program/describe.h"

#include <stdlib.h>
#include <string.h>

/* Each way of asking defines CLU_PROBE(T), which appends a struct answer to clu_out. */
struct answer {
    cl_ulong number, lanes, size;
};

_Static_assert(CLU_SIGNED == 1 && CLU_UNSIGNED == 2 && CLU_REAL == 3, "the probes spell these out");

#define ANSWER(number, lanes, size)                                                                \
    "*clu_out++ = " number "; *clu_out++ = " lanes "; *clu_out++ = " size ";"

/* Compiles for every complete type and for void, given the extensions of clang. The #undef lines
 * are for sources that say `#define double float`. */
static const char by_comparison[] =
    "#undef half\n#undef float\n#undef double\n#undef int\n#undef long\n"
    "#define CLU_IS(T, U) __builtin_types_compatible_p(T, U)\n"
    "#define CLU_LANES(T, U) (CLU_IS(T, U) + 2 * CLU_IS(T, U##2) + 4 * CLU_IS(T, U##3) + "
    "4 * CLU_IS(T, U##4) + 8 * CLU_IS(T, U##8) + 16 * CLU_IS(T, U##16))\n"
    "#ifdef cl_khr_fp16\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define CLU_HALF(T) CLU_LANES(T, half)\n"
    "#else\n"
    "#define CLU_HALF(T) CLU_IS(T, half)\n"
    "#endif\n"
    "#ifdef cl_khr_fp64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define CLU_DOUBLE(T) CLU_LANES(T, double)\n"
    "#else\n"
    "#define CLU_DOUBLE(T) 0\n"
    "#endif\n"
    "#define CLU_SIGNED(T) (CLU_IS(T, signed char) + CLU_LANES(T, char) + CLU_LANES(T, short) + "
    "CLU_LANES(T, int) + CLU_LANES(T, long))\n"
    "#define CLU_UNSIGNED(T) (CLU_LANES(T, uchar) + CLU_LANES(T, ushort) + CLU_LANES(T, uint) + "
    "CLU_LANES(T, ulong))\n"
    "#define CLU_REAL(T) (CLU_HALF(T) + CLU_LANES(T, float) + CLU_DOUBLE(T))\n"
    "#define CLU_SIZE(T) (CLU_IS(T, void) ? 0 : "
    "sizeof(*__builtin_choose_expr(CLU_IS(T, void), (char *)0, (T *)0)))\n"
    "#define CLU_PROBE(T) " ANSWER("CLU_SIGNED(T) ? 1 : CLU_UNSIGNED(T) ? 2 : CLU_REAL(T) ? 3 : 0",
                                   "CLU_SIGNED(T) + CLU_UNSIGNED(T) + CLU_REAL(T)", "CLU_SIZE(T)");

/* Plain OpenCL C, for numbers. A half survives only in a real, and -1 / 2 in no signed integer. */
static const char by_arithmetic[] =
    "#define CLU_NONZERO(T, name, value) int name = 0; { "
    "union { T clu_value; uchar clu_bytes[sizeof(T)]; } clu_both = {(T)(value)}; "
    "for (uint clu_i = 0; clu_i < sizeof(T) / vec_step(T); clu_i++) "
    "name |= clu_both.clu_bytes[clu_i]; }\n"
    "#define CLU_PROBE(T) CLU_NONZERO(T, clu_real, 0.5f) "
    "CLU_NONZERO(T, clu_unsigned, (T)(-1) / (T)(2)) " ANSWER("clu_real ? 3 : clu_unsigned ? 2 : 1",
                                                             "vec_step(T)", "sizeof(T)");

/* Plain OpenCL C, for structs and unions. */
static const char by_size[] = "#define CLU_PROBE(T) " ANSWER("0", "1", "sizeof(T)");

/* The parameters' distinct types: each is the first parameter that has it. */
struct questions {
    struct clu_parameter **parameters;
    size_t count;
};

/* The length of the type's name without a pointer's star. */
static int element_length(const struct clu_parameter *parameter)
{
    const char *const star = strrchr(parameter->type_name, '*');
    return (int)(star ? (size_t)(star - parameter->type_name) : strlen(parameter->type_name));
}

static bool hides_pointer(const struct clu_parameter *parameter)
{
    return parameter->kind != CLU_PARAMETER_VALUE && !strchr(parameter->type_name, '*');
}

static void print_probe(struct clu_bytes *text, const char *method, struct questions questions)
{
    clu_bytes_print(text, "\n\n%s\n__kernel void clu_probe(__global ulong *clu_out)\n{\n", method);
    for (size_t i = 0; i < questions.count; i++) {
        const struct clu_parameter *const parameter = questions.parameters[i];
        clu_bytes_print(text,
                        hides_pointer(parameter) ? "{ CLU_PROBE(__typeof__(*(%.*s)0)) }\n"
                                                 : "{ CLU_PROBE(%.*s) }\n",
                        element_length(parameter), parameter->type_name);
    }
    clu_bytes_print(text, "}\n");
}

static cl_int run(const struct clu_hardware *device, cl_program program, void *answers, size_t size)
{
    const size_t one = 1;
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, "clu_probe", &code);
    cl_mem out =
        code ? NULL : clCreateBuffer(device->context, CL_MEM_WRITE_ONLY, size, NULL, &code);
    cl_command_queue queue =
        code ? NULL : clCreateCommandQueue(device->context, device->id, 0, &code);
    cl_event ran = NULL;
    if (!code)
        code = clSetKernelArg(kernel, 0, sizeof out, &out);
    if (!code)
        code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, &ran);
    if (!code)
        code = clFlush(queue);
    /* The read alone would not tell of a kernel that failed. */
    if (!code)
        code = clWaitForEvents(1, &ran);
    if (!code)
        code = clEnqueueReadBuffer(queue, out, CL_TRUE, 0, size, answers, 0, NULL, NULL);
    if (ran)
        clReleaseEvent(ran);
    if (queue) {
        clFinish(queue);
        clReleaseCommandQueue(queue);
    }
    if (out)
        clReleaseMemObject(out);
    if (kernel)
        clReleaseKernel(kernel);
    return code;
}

static clutil_status collect(const struct clu_unit *unit, cl_program program,
                             struct questions questions)
{
    struct answer *const answers = calloc(questions.count, sizeof *answers);
    if (!answers)
        return clu_fail_memory();
    const cl_int code = run(unit->device, program, answers, questions.count * sizeof *answers);
    for (size_t i = 0; i < questions.count && !code; i++)
        questions.parameters[i]->type = (struct clu_type){
            .number = (enum clu_number_kind)answers[i].number,
            .lanes = answers[i].lanes ? (size_t)answers[i].lanes : 1,
            .size = (size_t)answers[i].size,
        };
    free(answers);
    return clu_check_cl(code, "finding out the types of the kernels' parameters");
}

static clutil_status ask(const struct clu_unit *unit, const char *method,
                         struct questions questions)
{
    struct clu_bytes text = {0};
    cl_program program = NULL;
    print_probe(&text, method, questions);
    clutil_status status = clu_bytes_check(&text);
    if (!status)
        status = clu_compile_source(unit, (struct clu_variant){.after = text.data}, &program);
    if (!status) {
        status = collect(unit, program, questions);
        clReleaseProgram(program);
    }
    clu_bytes_free(&text);
    clu_unit_log(unit, CLUTIL_LOG_DEBUG, "probe of %zu types: %s", questions.count,
                 status ? clutil_last_error() : "done");
    return status;
}

/* One compile as a rule. If that fails, an odd type must not spoil the answers for the rest. */
static clutil_status answer_all(const struct clu_unit *unit, struct questions questions)
{
    clutil_status status = ask(unit, by_comparison, questions);
    if (status != CLUTIL_ERROR_BUILD)
        return status;
    for (size_t i = 0; i < questions.count; i++) {
        const struct questions one = {&questions.parameters[i], 1};
        status = questions.count > 1 ? ask(unit, by_comparison, one) : CLUTIL_ERROR_BUILD;
        if (status == CLUTIL_ERROR_BUILD) {
            status = ask(unit, by_size, one);
            if (!status)
                status = ask(unit, by_arithmetic, one);
        }
        if (status && status != CLUTIL_ERROR_BUILD)
            return status;
    }
    return CLUTIL_OK;
}

static const struct clu_parameter *find(struct questions questions,
                                        const struct clu_parameter *parameter)
{
    const int length = element_length(parameter);
    for (size_t i = 0; i < questions.count; i++) {
        const struct clu_parameter *const other = questions.parameters[i];
        if (element_length(other) == length &&
            strncmp(other->type_name, parameter->type_name, (size_t)length) == 0)
            return other;
    }
    return NULL;
}

/* Before the probe this lists the types, and after it this spreads the answers. */
static void match(struct clu_build *build, struct questions *questions)
{
    for (size_t k = 0; k < build->kernel_count; k++) {
        for (size_t p = 0; p < build->kernels[k].parameter_count; p++) {
            struct clu_parameter *const parameter = &build->kernels[k].parameters[p];
            if (!clu_needs_probe(parameter))
                continue;
            const struct clu_parameter *const first = find(*questions, parameter);
            if (first)
                parameter->type = first->type;
            else
                questions->parameters[questions->count++] = parameter;
        }
    }
}

clutil_status clu_probe_types(const struct clu_unit *unit, struct clu_build *build)
{
    size_t most = 0;
    for (size_t k = 0; k < build->kernel_count; k++)
        most += build->kernels[k].parameter_count;
    if (most == 0)
        return CLUTIL_OK;
    struct questions questions = {.parameters = calloc(most, sizeof *questions.parameters)};
    if (!questions.parameters)
        return clu_fail_memory();
    match(build, &questions);
    const clutil_status status = questions.count > 0 ? answer_all(unit, questions) : CLUTIL_OK;
    match(build, &questions);
    free(questions.parameters);
    return status;
}
