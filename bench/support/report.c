#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 52 };

/* So that a run that is cut short has printed all that it knew, even into a pipe. */
__attribute__((constructor)) static void print_line_by_line(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
}

void bench_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void bench_check(clutil_status status)
{
    if (status != CLUTIL_OK)
        bench_die("%s", clutil_last_error());
}

void *bench_need(void *handle)
{
    if (!handle)
        bench_die("%s", clutil_last_error());
    return handle;
}

void bench_heading(const char *title, const char *figure, const char *baseline)
{
    printf("\n%-*s %12s %12s %-8s %7s\n", LABEL_WIDTH + 2, title, figure, baseline, "", "ratio");
}

void bench_row(double figure, double baseline, const char *unit, const char *label_format, ...)
{
    char label[128];
    va_list arguments;
    va_start(arguments, label_format);
    vsnprintf(label, sizeof label, label_format, arguments);
    va_end(arguments);

    printf("  %-*s %12.3f ", LABEL_WIDTH, label, figure);
    if (baseline == 0)
        printf("%12s %s\n", "", unit);
    else
        printf("%12.3f %-8s %7.2f\n", baseline, unit, figure / baseline);
}

void bench_print_devices(clutil_context *context)
{
    for (size_t i = 0; i < clutil_device_count(context); i++) {
        const clutil_device_facts *const facts =
            clutil_device_describe(clutil_device_at(context, i));
        printf("device %zu: %s, %zu compute units\n", i, facts->name, facts->compute_units);
    }
}
