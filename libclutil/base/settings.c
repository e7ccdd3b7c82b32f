#include "base/settings.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* A setting's text, empty if it is not set, and where that came from. */
struct value {
    struct clu_text text;
    const char *origin;
};

static struct value from_variable(const char *name)
{
    return (struct value){clu_text_of_variable(name), name};
}

static struct value from_option(const char *option, const char *option_name, const char *variable)
{
    const struct value value = {clu_text_of(option), option_name};
    return value.text.length > 0 ? value : from_variable(variable);
}

static clutil_status refuse(struct value value, const char *advice)
{
    return clutil_fail(CLUTIL_ERROR_SETTING, "%s is \"%.*s\": %s", value.origin,
                       CLU_SHOW(value.text), advice);
}

/* Copies both, unless the first is empty: then *copy stays NULL. */
static clutil_status join(char **copy, struct clu_text first, struct clu_text second)
{
    if (first.length > 0 && asprintf(copy, "%.*s%.*s", CLU_SHOW(first), CLU_SHOW(second)) < 0) {
        *copy = NULL;
        return clu_fail_memory();
    }
    return CLUTIL_OK;
}

static clutil_status keep(char **copy, struct clu_text text, const char *suffix)
{
    return join(copy, text, clu_text_of(suffix));
}

/* Expands ~, which a shell leaves alone inside quotes. */
static clutil_status keep_path(char **path, struct value value)
{
    struct clu_text rest = value.text;
    if (!clu_text_take(&rest, "~"))
        return keep(path, rest, "");
    const struct clu_text home = clu_text_of_variable("HOME");
    if (rest.length > 0 && rest.at[0] != '/')
        return refuse(value, "only ~ and ~/ are expanded, so write the full path");
    if (home.length == 0)
        return refuse(value, "HOME is not set, so write the full path");
    return join(path, home, rest);
}

/* ---- The budget ------------------------------------------------------------------------------ */

/* The two parts stay apart so that a large count of bytes is exact. */
struct decimal {
    size_t whole;
    double fraction;
};

static bool take_decimal(struct clu_text *text, struct decimal *number)
{
    *number = (struct decimal){0};
    bool has_digits = clu_text_take_number(text, &number->whole);
    if (clu_text_take(text, ".")) {
        double place = 1;
        for (unsigned digit; clu_text_take_digit(text, &digit); has_digits = true) {
            place *= 10;
            number->fraction += digit / place;
        }
    }
    return has_digits;
}

/* The bytes in K, KB, KiB and so on, or 0 if that is no unit. */
static uint64_t unit_bytes(struct clu_text unit)
{
    static const char *const prefixes[] = {"k", "m", "g", "t"};
    for (size_t i = 0; i < CLU_LENGTH(prefixes); i++)
        if (clu_text_take(&unit, prefixes[i])) {
            clu_text_take(&unit, "i");
            clu_text_take(&unit, "b");
            return unit.length == 0 ? (uint64_t)1 << (10 * (i + 1)) : 0;
        }
    return unit.length == 0 || clu_text_is(unit, "b") || clu_text_is(unit, "bytes");
}

static clutil_status read_share(struct clu_settings *settings, struct value value,
                                struct decimal percent)
{
    settings->memory_share = ((double)percent.whole + percent.fraction) / 100;
    if (settings->memory_share <= 0 || settings->memory_share > 1)
        return refuse(value, "a share must be above 0% and at most 100%");
    return CLUTIL_OK;
}

static clutil_status read_memory(struct clu_settings *settings, struct value value)
{
    static const char advice[] = "write a size such as 512M or 2 GiB, or a share such as 80%";
    if (value.text.length == 0)
        return CLUTIL_OK;
    struct clu_text rest = value.text;
    struct decimal number;
    if (!take_decimal(&rest, &number))
        return refuse(value, advice);
    rest = clu_text_trim(rest);
    if (clu_text_is(rest, "%"))
        return read_share(settings, value, number);

    const uint64_t unit = unit_bytes(rest);
    if (unit == 0 || (unit == 1 && number.fraction > 0))
        return refuse(value, advice);
    const uint64_t extra = ((uint64_t)(2 * number.fraction * (double)unit) + 1) / 2; /* rounded */
    if (extra > SIZE_MAX || number.whole > (SIZE_MAX - extra) / unit)
        return refuse(value, "that size is too large");
    settings->memory_bytes = (size_t)(number.whole * unit + extra);
    return settings->memory_bytes > 0 ? CLUTIL_OK : refuse(value, "a budget must be above 0");
}

/* ---- The rest -------------------------------------------------------------------------------- */

enum clu_trace_format clu_trace_format_of(const char *path)
{
    if (clu_text_ends_with(clu_text_of(path), ".json"))
        return CLU_TRACE_JSON;
    return clu_text_ends_with(clu_text_of(path), ".svg") ? CLU_TRACE_SVG : CLU_TRACE_UNKNOWN;
}

static clutil_status read_trace(struct clu_settings *settings, bool asked)
{
    const struct value value = from_variable("CLUTIL_TRACE");
    settings->trace = asked || value.text.length > 0;
    const clutil_status status = keep_path(&settings->trace_path, value);
    if (settings->trace_path && clu_trace_format_of(settings->trace_path) == CLU_TRACE_UNKNOWN)
        return refuse(value, "name a file that ends in .json (for Perfetto) or .svg (a picture)");
    return status;
}

static clutil_status read_cache_dir(struct clu_settings *settings, const char *option)
{
    const struct value chosen =
        from_option(option, "clutil_open_options.cache_dir", "CLUTIL_CACHE_DIR");
    if (chosen.text.length > 0)
        return keep_path(&settings->cache_dir, chosen);
    /* The XDG specification says to ignore a relative path. */
    const struct clu_text caches = clu_text_of_variable("XDG_CACHE_HOME");
    if (caches.length > 0 && caches.at[0] == '/')
        return keep(&settings->cache_dir, caches, "/clutil");
    return keep(&settings->cache_dir, clu_text_of_variable("HOME"), "/.cache/clutil");
}

static clutil_status read_check(struct clu_settings *settings, const char *option)
{
    const struct value value = from_option(option, "clutil_open_options.check", "CLUTIL_CHECK");
    settings->check_rows = clu_text_is(value.text, "rows");
    if (settings->check_rows || value.text.length == 0 || clu_text_is(value.text, "off"))
        return CLUTIL_OK;
    return refuse(value, "write rows or off");
}

static void log_to_stderr(clutil_log_level level, const char *message, void *user)
{
    (void)level;
    (void)user;
    fprintf(stderr, "clutil: %s\n", message);
}

static clutil_status read_log(struct clu_settings *settings, const clutil_open_options *options)
{
    settings->log_level = CLUTIL_LOG_DEBUG;
    if (options->logger) {
        settings->logger = options->logger;
        settings->logger_user = options->logger_user;
        return CLUTIL_OK;
    }
    const struct value value = from_variable("CLUTIL_LOG");
    if (value.text.length == 0 || clu_text_is(value.text, "off"))
        return CLUTIL_OK;
    if (clu_text_is(value.text, "info"))
        settings->log_level = CLUTIL_LOG_INFO;
    else if (!clu_text_is(value.text, "debug"))
        return refuse(value, "write info, debug or off");
    settings->logger = log_to_stderr;
    return CLUTIL_OK;
}

clutil_status clu_settings_read(struct clu_settings *settings, const clutil_open_options *options)
{
    static const clutil_open_options no_options = {.size = sizeof no_options};
    if (!options)
        options = &no_options;
    const struct value devices =
        from_option(options->devices, "the device selection", "CLUTIL_DEVICES");
    const struct value memory =
        from_option(options->memory, "clutil_open_options.memory", "CLUTIL_MEMORY");

    *settings = (struct clu_settings){.devices_origin = devices.origin};
    if (keep(&settings->devices, devices.text, "") || read_memory(settings, memory) ||
        read_trace(settings, options->trace) || read_cache_dir(settings, options->cache_dir) ||
        read_log(settings, options) || read_check(settings, options->check)) {
        clu_settings_free(settings);
        return clutil_last_status();
    }
    return CLUTIL_OK;
}

void clu_settings_free(struct clu_settings *settings)
{
    free(settings->devices);
    free(settings->cache_dir);
    free(settings->trace_path);
    *settings = (struct clu_settings){0};
}
