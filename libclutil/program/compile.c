#include "program/compile.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 256 }; /* of a cl_context */

static unsigned long lines_before(const struct clu_source *source)
{
    unsigned long count = 2; /* a variant's, and the line mark */
    for (const char *at = source->prelude; at && *at; at++)
        count += *at == '\n';
    return count;
}

void clu_print_own_lines(const char *log, const struct clu_source *source,
                         struct clu_bytes *message)
{
    const char *const name = source->path ? source->path : source->name;
    const unsigned long before = lines_before(source);
    static const char place[] = "<kernel>:";
    for (const char *found = NULL; (found = strstr(log, place));) {
        char *rest = NULL;
        const unsigned long line = strtoul(found + strlen(place), &rest, 10);
        clu_bytes_add(message, log, (size_t)((line > before ? found : rest) - log));
        if (line > before)
            clu_bytes_print(message, "%s:%lu", name, line - before);
        log = rest;
    }
    clu_bytes_print(message, "%s", log);
}

/* Adds the program's build log, if the driver has one. */
static void print_log(const struct clu_unit *unit, cl_program program, struct clu_bytes *message)
{
    cl_device_id device = unit->device->id;
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        return;
    char *const log = calloc(size + 1, 1);
    if (log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) ==
                   CL_SUCCESS) {
        for (size = strlen(log); size > 0 && strchr(" \n", log[size - 1]); size--)
            log[size - 1] = '\0';
        struct clu_bytes named = {0};
        clu_flags_print_log(&unit->flags, log, &named);
        clu_print_own_lines(clu_bytes_string(&named), unit->source, message);
        clu_bytes_free(&named);
    }
    free(log);
}

static clutil_status explain(const struct clu_unit *unit, cl_int code, const char *origin,
                             const char *log)
{
    const char *const name = unit->source->name, *const device = unit->device->facts.name;
    const char *const options = unit->source->options ? unit->source->options : "";
    const char *const detail = *log ? log : "(the compiler left no log)";
    /* NVIDIA reports bad options as a failure to compile. */
    if (code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS ||
        strstr(log, "Error in processing command line"))
        return clutil_fail(CLUTIL_ERROR_BUILD, "bad build options \"%s\" for %s on %s:\n%s",
                           options, name, device, detail);
    if (code != CL_BUILD_PROGRAM_FAILURE && code != CL_INVALID_BINARY) {
        const clutil_status status = clutil_fail_cl(code, "building a program");
        return clutil_fail(status, "%s on %s: %s%s%s", name, device, clutil_last_error(),
                           *log ? "\n" : "", log);
    }
    if (origin)
        return clutil_fail(CLUTIL_ERROR_BUILD, "%s of %s does not build on %s:\n%s", origin, name,
                           device, detail);
    return clutil_fail(CLUTIL_ERROR_BUILD, "%s does not compile for %s:\n%s", name, device, detail);
}

/* Builds a program whose creation returned `code`. */
static clutil_status finish(const struct clu_unit *unit, cl_program *program, cl_int code,
                            const char *options, const char *origin)
{
    if (code == CL_SUCCESS)
        code = clBuildProgram(*program, 1, &unit->device->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return CLUTIL_OK;
    struct clu_bytes log = {0};
    if (*program) {
        print_log(unit, *program, &log);
        clReleaseProgram(*program);
        *program = NULL;
    }
    const clutil_status status = explain(unit, code, origin, clu_bytes_string(&log));
    clu_bytes_free(&log);
    return status;
}

static void log_warnings(const struct clu_unit *unit, cl_program program)
{
    struct clu_bytes log = {0};
    if (unit->settings->logger)
        print_log(unit, program, &log);
    if (log.size)
        clu_unit_log(unit, CLUTIL_LOG_INFO, "the compiler says:\n%s", log.data);
    clu_bytes_free(&log);
}

clutil_status clu_compile_source(const struct clu_unit *unit, struct clu_variant variant,
                                 cl_program *program)
{
    *program = NULL;
    struct clu_bytes options = {0};
    const bool quiet = variant.before || variant.after;
    clu_bytes_print(&options, "%s%s%s", variant.described ? CLU_DESCRIBE_OPTION : "",
                    clu_bytes_string(&unit->options), quiet ? " -w" : "");
    clutil_status status = clu_bytes_check(&options);
    if (!status) {
        const char *pieces[] = {variant.before ? variant.before : "\n", unit->text.data,
                                variant.after ? variant.after : "\n"};
        cl_int code = CL_SUCCESS;
        *program = clCreateProgramWithSource(unit->device->context, CLU_LENGTH(pieces), pieces,
                                             NULL, &code);
        status = finish(unit, program, code, options.data, NULL);
    }
    if (!status && !quiet)
        log_warnings(unit, *program);
    clu_bytes_free(&options);
    return status;
}

clutil_status clu_compile_binary(const struct clu_unit *unit, const struct clu_bytes *binary,
                                 const char *origin, cl_program *program)
{
    const unsigned char *bytes = (const unsigned char *)binary->data;
    const size_t size = binary->size;
    cl_int code = CL_INVALID_BINARY;
    *program = size == 0 ? NULL
                         : clCreateProgramWithBinary(unit->device->context, 1, &unit->device->id,
                                                     &size, &bytes, NULL, &code);
    /* Some options, such as a limit on registers, act on this last step. */
    return finish(unit, program, code, clu_bytes_string(&unit->options), origin);
}

/* A program has a place for each device of its cl_context, and was built for one of them. */
clutil_status clu_compiled_binary(cl_program program, struct clu_bytes *binary)
{
    size_t sizes[MOST_DEVICES], room = 0, own = 0;
    cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &room);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "asking for the size of a program's binary");
    const size_t count = room / sizeof *sizes;
    while (own < count && sizes[own] == 0)
        own++;
    if (own == count)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "the driver gives no binary of the program");
    char *places[MOST_DEVICES] = {0};
    char *const bytes = places[own] = calloc(sizes[own] + 1, 1);
    if (!bytes)
        return clu_fail_memory();
    code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *places, places, NULL);
    if (code != CL_SUCCESS) {
        free(bytes);
        return clutil_fail_cl(code, "asking for a program's binary");
    }
    *binary = (struct clu_bytes){.data = bytes, .size = sizes[own], .room = sizes[own] + 1};
    return CLUTIL_OK;
}
