#include "program/probe.h"

#include "base/error.h"
#include "program/compile.h"
#include "program/describe.h"
#include "program/hygiene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each method defines @probe(T), which appends a struct answer to @out. For the @, see hygiene.h.
 */
struct answer {
    cl_ulong number, lanes, size;
};

_Static_assert(CLU_SIGNED == 1 && CLU_UNSIGNED == 2 && CLU_REAL == 3, "the probes spell these out");

#define ANSWER(number, lanes, size) "*@out++ = " number "; *@out++ = " lanes "; *@out++ = " size ";"

/* T's lanes if it is this scalar or one of its vectors, and otherwise 0. */
#define LANES(scalar)                                                                              \
    "@is(T, " #scalar ") + 2 * @is(T, " #scalar "2) + 4 * @is(T, " #scalar "3) + "                 \
    "4 * @is(T, " #scalar "4) + 8 * @is(T, " #scalar "8) + 16 * @is(T, " #scalar "16)"

/* Compiles for every complete type and for void, given the extensions of clang. */
/* clang-format off */
static const char by_comparison[] =
    "#define @is(T, U) __builtin_types_compatible_p(T, U)\n"
    "#ifdef cl_khr_fp16\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define @half(T) " LANES(half) "\n"
    "#else\n"
    "#define @half(T) @is(T, half)\n"
    "#endif\n"
    "#ifdef cl_khr_fp64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define @double(T) " LANES(double) "\n"
    "#else\n"
    "#define @double(T) 0\n"
    "#endif\n"
    "#define @signed(T) (@is(T, signed char) + "
        LANES(char) " + " LANES(short) " + " LANES(int) " + " LANES(long) ")\n"
    "#define @unsigned(T) ("
        LANES(uchar) " + " LANES(ushort) " + " LANES(uint) " + " LANES(ulong) ")\n"
    "#define @real(T) (@half(T) + " LANES(float) " + @double(T))\n"
    "#define @size(T) (@is(T, void) ? 0 : "
        "sizeof(*__builtin_choose_expr(@is(T, void), (char *)0, (T *)0)))\n"
    "#define @probe(T) " ANSWER("@signed(T) ? 1 : @unsigned(T) ? 2 : @real(T) ? 3 : 0",
                                "@signed(T) + @unsigned(T) + @real(T)", "@size(T)");
/* clang-format on */

/* Plain OpenCL C, for numbers. Only a real keeps 0.5, and only a signed integer rounds -1 / 2 to 0.
 */
static const char by_arithmetic[] =
    "#define @nonzero(T, name, value) int name = 0; { "
    "union { T @value; uchar @bytes[sizeof(T)]; } @both = {(T)(value)}; "
    "for (uint @i = 0; @i < sizeof(T) / vec_step(T); @i++) name |= @both.@bytes[@i]; }\n"
    "#define @probe(T) @nonzero(T, @real, 0.5f) @nonzero(T, @unsigned, (T)(-1) / (T)(2)) " ANSWER(
        "@real ? 3 : @unsigned ? 2 : 1", "vec_step(T)", "sizeof(T)");

/* Plain OpenCL C, for structs and unions. */
static const char by_size[] = "#define @probe(T) " ANSWER("0", "1", "sizeof(T)");

/* The parameters' distinct types: each is the first parameter that has it. */
struct questions {
    struct clu_parameter **parameters;
    size_t count;
};

/* The length of the type's name without a final star. */
static int element_length(const struct clu_parameter *parameter)
{
    const size_t length = strlen(parameter->type_name);
    return (int)(length - (length > 0 && parameter->type_name[length - 1] == '*'));
}

/* A pointer whose name does not end in a star, because it is a typedef. */
static bool hides_pointer(const struct clu_parameter *parameter)
{
    return parameter->kind != CLU_PARAMETER_VALUE &&
           !parameter->type_name[element_length(parameter)];
}

/* The type to measure. Clang reports unsigned long long as "ulong long", and a pointer to an array
 * as "float[4]*". */
static void print_type(struct clu_bytes *code, const struct clu_parameter *parameter)
{
    const char *const name = parameter->type_name;
    const int length = element_length(parameter);
    if (hides_pointer(parameter))
        clu_bytes_print(code, "__typeof__(*(%s)0)", name);
    else if (strncmp(name, "ulong long", strlen("ulong long")) == 0)
        clu_bytes_print(code, "unsigned long long");
    else
        clu_bytes_print(code, strchr(name, '[') ? "__typeof__(%.*s)" : "%.*s", length, name);
}

static void print_probe(struct clu_bytes *text, const struct clu_unit *unit, const char *method,
                        struct questions questions)
{
    struct clu_bytes code = {0};
    clu_bytes_print(&code, "%s\n__kernel void @run(__global ulong *@out)\n{\n", method);
    for (size_t i = 0; i < questions.count; i++) {
        clu_bytes_print(&code, "{ @probe(");
        print_type(&code, questions.parameters[i]);
        clu_bytes_print(&code, ") }\n");
    }
    clu_bytes_print(&code, "}\n");
    clu_bytes_print(text, "\n\n");
    clu_print_hygienic(text, unit, clu_bytes_string(&code));
    text->failed |= code.failed;
    clu_bytes_free(&code);
}

static cl_int run(const struct clu_unit *unit, cl_program program, void *answers, size_t size)
{
    const struct clu_hardware *const device = unit->device;
    char name[32];
    snprintf(name, sizeof name, CLU_PREFIX_FORMAT "run", unit->key.hex);
    const size_t one = 1;
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &code);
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
    const cl_int code = run(unit, program, answers, questions.count * sizeof *answers);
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
    print_probe(&text, unit, method, questions);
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
