/* clutil tune */
#include "command.h"

#include <clutil-blas.h>
#include <stdio.h>

static void print_candidate(const clutil_tune_result *result, void *user)
{
    const clutil_type *const type = user;
    printf("  %-10s  %-28s", type_label(*type), result->kernel);
    if (result->fault)
        printf("  rejected: %s\n", result->fault);
    else
        printf("  %10.1f%s\n", result->flops / 1e9, result->chosen ? "  chosen" : "");
    fflush(stdout);
}

static int tune_type(clutil_device *device, clutil_type type)
{
    if (clutil_gemm_tune(device, type, print_candidate, &type) == CLUTIL_OK)
        return SUCCESS;
    return fail("device %zu, %s: %s", clutil_device_index(device), type_label(type),
                clutil_last_error());
}

static int tune_device(clutil_device *device, clutil_type only)
{
    const clutil_device_facts *const facts = clutil_device_describe(device);
    printf("%zu  %s\n  %-10s  %-28s  %10s\n", clutil_device_index(device), facts->name, "type",
           "kernel", "GFLOP/s");
    fflush(stdout);
    const int outcome = tune_type(device, only ? only : CLUTIL_FLOAT);
    if (!only && facts->has_double && tune_type(device, CLUTIL_DOUBLE) != SUCCESS)
        return FAILURE;
    return outcome;
}

static int tune(const struct arguments *arguments)
{
    clutil_context *const context = clutil_open(arguments->devices);
    if (!context)
        return fail_in_library();
    int outcome = SUCCESS;
    for (size_t i = 0; i < clutil_device_count(context); i++)
        if (tune_device(clutil_device_at(context, i), arguments->type) != SUCCESS)
            outcome = FAILURE;
    return close_context(context, outcome);
}

const struct command tune_command = {
    .name = "tune",
    .summary = "find each device's fastest multiply kernel",
    .help = "Usage: clutil tune [--type TYPE] [--devices LIST]\n"
            "Time and check the kernels that suit each device, and store the winners in the\n"
            "cache folder for every later program.\n\n"
            "  -t, --type TYPE     float32, float64, complex64 or complex128; otherwise the\n"
            "                      first two\n" DEVICES_HELP,
    .options = OPTION_DEVICES | OPTION_TYPE,
    .run = tune,
};
