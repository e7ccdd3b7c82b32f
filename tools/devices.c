/* clutil devices */
#include "command.h"

#include <stdio.h>

#define GIB ((double)(1 << 30))

static void print_device(size_t index, const clutil_device_facts *facts)
{
    static const char *const kinds[] = {
        [CLUTIL_DEVICE_CPU] = "cpu",
        [CLUTIL_DEVICE_GPU] = "gpu",
        [CLUTIL_DEVICE_ACCELERATOR] = "accelerator",
    };
    printf("%zu  %s (%s)\n", index, facts->name, kinds[facts->kind]);
    printf("   platform  %s, driver %s\n", facts->platform, facts->driver_version);
    printf("   version   %s\n", facts->opencl_version);
    printf("   compute   %zu units at %zu MHz, float%s%s\n", facts->compute_units, facts->clock_mhz,
           facts->has_double ? ", double" : "", facts->has_half ? ", half" : "");
    printf("   memory    %.1f GiB%s, at most %.1f GiB in one buffer\n", (double)facts->memory / GIB,
           facts->shares_host_memory ? " shared with the host" : "",
           (double)facts->max_buffer_size / GIB);
}

void print_devices_of(clutil_context *context)
{
    for (size_t i = 0; i < clutil_device_count(context); i++)
        print_device(i, clutil_device_describe(clutil_device_at(context, i)));
}

/* $CLUTIL_DEVICES is not consulted: the indices shown are the ones to put in it. */
static int list_devices(const struct arguments *arguments)
{
    clutil_context *const context = clutil_open(arguments->devices ? arguments->devices : "all");
    if (!context)
        return fail_in_library();
    print_devices_of(context);
    return close_context(context, SUCCESS);
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the OpenCL devices",
    .help = "Usage: clutil devices [--devices LIST]\n"
            "List every OpenCL device, under the index that selects it.\n\n"
            "  -d, --devices LIST  show what this selection opens instead, numbered from 0\n",
    .options = OPTION_DEVICES,
    .run = list_devices,
};
