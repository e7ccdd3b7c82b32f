#include "settings.h"

#include "fingerprint.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\n\v\f\r"

enum { MESSAGE_SIZE = 1024 };

static struct clb_settings settings;
static atomic_bool settings_read;

void clb_explain(const char *format, ...)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&said))
        return;
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fprintf(stderr, "clutil: using the host's BLAS: %s\n", cause);
}

static void read_offload_min(const char *text)
{
    char *end;
    errno = 0;
    settings.offload_min = strtoul(text, &end, 10);
    settings.rule = CLB_BY_SIZE;
    if (*text < '0' || *text > '9' || *end || errno) {
        clb_explain("CLUTIL_OFFLOAD_MIN is \"%s\", not a whole number such as 0 or 2048", text);
        settings.rule = CLB_NEVER;
    }
}

/* strcasecmp follows the locale, and in Turkish I is not the capital of i. */
static bool is_word(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++)
        if (*text != *lower_case && *text != *lower_case - 'a' + 'A')
            return false;
    return *text == '\0';
}

static void read_log(const char *text)
{
    settings.log = is_word(text, "info") || is_word(text, "debug");
    if (!settings.log && !is_word(text, "off")) {
        clb_explain("CLUTIL_LOG is \"%s\", not info, debug or off", text);
        settings.rule = CLB_NEVER;
    }
}

static size_t count_cores(void)
{
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

/* As the runtime reads its variables: without the blanks around them, and empty means unset. */
static void read_variable(const char *name, void (*read_value)(const char *text))
{
    const char *text = secure_getenv(name);
    if (!text)
        return;
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    char value[MESSAGE_SIZE / 2];
    snprintf(value, sizeof value, "%.*s", (int)length, text);
    if (length > 0)
        read_value(value);
}

static void read_settings(void)
{
    const int saved_errno = errno;
    read_variable("CLUTIL_OFFLOAD_MIN", read_offload_min);
    read_variable("CLUTIL_LOG", read_log);
    settings.cores = count_cores();
    settings.devices_fingerprint = clb_devices_fingerprint();
    settings_read = true;
    errno = saved_errno;
}

const struct clb_settings *clb_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!settings_read)
        pthread_once(&once, read_settings);
    return &settings;
}
