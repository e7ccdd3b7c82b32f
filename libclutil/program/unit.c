#include "program/unit.h"

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Raise it when an entry's layout changes, or what a signature says of a kernel. */
enum { CACHE_FORMAT = 5 };

/* Makes the compiler's log speak of the user's file and lines. */
static void print_line_mark(struct clu_bytes *text, const char *name)
{
    clu_bytes_print(text, "#line 1 \"");
    for (; *name; name++) {
        if (strchr("\"\\?", *name))
            clu_bytes_add(text, "\\", 1);
        clu_bytes_add(text, strchr("\r\n", *name) ? " " : name, 1);
    }
    clu_bytes_print(text, "\"\n");
}

static clutil_status prepare_text(struct clu_unit *unit)
{
    const struct clu_source *const source = unit->source;
    struct clu_bytes tidy = {0};
    clu_bytes_add(&tidy, source->text, strlen(source->text));
    clu_bytes_tidy(&tidy);
    clu_bytes_print(&unit->text, "%s", source->prelude ? source->prelude : "");
    print_line_mark(&unit->text, source->path ? source->path : source->name);
    clutil_status status = clu_bytes_check(&tidy);
    if (!status)
        status = clu_includes_follow(&unit->includes, tidy.data, &unit->flags, &unit->text);
    clu_bytes_free(&tidy);
    return status;
}

static clutil_status make_key(struct clu_unit *unit)
{
    const clutil_device_facts *const facts = &unit->device->facts;
    char platform_version[1024] = "";
    const cl_int code = clGetPlatformInfo(unit->device->platform, CL_PLATFORM_VERSION,
                                          sizeof platform_version - 1, platform_version, NULL);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "clGetPlatformInfo");
    struct clu_bytes record = {0};
    clu_bytes_print(&record, "%d %zu\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s", CACHE_FORMAT,
                    sizeof(size_t), facts->platform, platform_version, facts->vendor, facts->name,
                    facts->opencl_version, facts->driver_version, unit->includes.digest.hex,
                    clu_bytes_string(&unit->options), clu_bytes_string(&unit->text));
    unit->key = clu_sha256(clu_bytes_string(&record), record.size);
    const clutil_status status = clu_bytes_check(&record);
    clu_bytes_free(&record);
    return status;
}

/* NVIDIA's own cache looks at the text and the options but not at included files, so the text has
 * to change whenever they may have. */
static void stamp(struct clu_unit *unit)
{
    clu_bytes_print(&unit->text, "\n// %s\n", unit->includes.digest.hex);
    if (*unit->includes.doubt)
        clu_bytes_print(&unit->text, "// %ld %" PRId64 "\n", (long)getpid(), clu_now());
}

clutil_status clu_unit_prepare(struct clu_unit *unit, const struct clu_source *source,
                               const struct clu_hardware *device,
                               const struct clu_settings *settings)
{
    *unit = (struct clu_unit){.source = source, .device = device, .settings = settings};
    clutil_status status = clu_flags_parse(&unit->flags, source);
    if (!status)
        status = prepare_text(unit);
    if (status)
        return status;

    /* Without the index, like devices share one binary. */
    if (unit->includes.mention_device || *unit->includes.doubt)
        clu_bytes_print(&unit->options, " -D" CLU_DEVICE_MACRO "=%zu", device->index);
    clu_bytes_print(&unit->options, "%s", clu_bytes_string(&unit->flags.plain));
    status = make_key(unit);

    /* This only makes PoCL give the program another name: see toggle_serial in build.c. */
    if (device->serial > 1)
        clu_bytes_print(&unit->options, " -DCLUTIL_SERIAL_=%u", device->serial);

    /* The key has the files that were found, and so needs none of the folders searched. */
    if (unit->includes.any) {
        clu_flags_print_folders(&unit->flags, &unit->options);
        stamp(unit);
    }
    return unit->text.failed || unit->options.failed ? clu_fail_memory() : status;
}

void clu_unit_free(struct clu_unit *unit)
{
    clu_flags_free(&unit->flags);
    clu_bytes_free(&unit->text);
    clu_bytes_free(&unit->options);
}

bool clu_unit_is_current(const struct clu_unit *unit)
{
    if (!unit->includes.any)
        return true;
    struct clu_unit again;
    const bool same = !clu_unit_prepare(&again, unit->source, unit->device, unit->settings) &&
                      strcmp(again.key.hex, unit->key.hex) == 0;
    clu_unit_free(&again);
    return same;
}

void clu_unit_log(const struct clu_unit *unit, clutil_log_level level, const char *format, ...)
{
    if (!unit->settings->logger)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *const message = clu_vformat(format, arguments);
    va_end(arguments);
    if (message)
        clu_log(unit->settings, level, "%s on device %zu: %s", unit->source->name,
                unit->device->index, message);
    free(message);
}
