#include "command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { LINE_SIZE = 8192 };

static const struct type_names {
    clutil_type type;
    const char *names[3];
} types[] = {
    {CLUTIL_FLOAT, {"float32", "float", "s"}},
    {CLUTIL_DOUBLE, {"float64", "double", "d"}},
    {CLUTIL_COMPLEX_FLOAT, {"complex64", "complex-float", "c"}},
    {CLUTIL_COMPLEX_DOUBLE, {"complex128", "complex-double", "z"}},
};

const char *type_label(clutil_type type)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].type == type)
            return types[i].names[0];
    return clutil_type_name(type);
}

static clutil_type type_named(const char *name)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        for (size_t j = 0; j < sizeof types->names / sizeof *types->names; j++)
            if (strcasecmp(name, types[i].names[j]) == 0)
                return types[i].type;
    return CLUTIL_UNTYPED;
}

static bool parse_size(const char *text, size_t sizes[static 3])
{
    size_t count = 0;
    char *end;
    do {
        errno = 0;
        if (count == 3 || !isdigit((unsigned char)*text))
            return false;
        sizes[count] = strtoul(text, &end, 10);
        if (errno || sizes[count++] == 0)
            return false;
        text = end + 1;
    } while (*end == 'x' || *end == 'X');
    if (count == 1)
        sizes[1] = sizes[2] = sizes[0];
    return *end == '\0' && count != 2;
}

int read_size(const char *text, size_t sizes[static 3])
{
    if (parse_size(text, sizes))
        return SUCCESS;
    return bad_usage("--size is '%s', not N or MxNxK in numbers above zero", text);
}

/* Better an error now than the kernel's OOM killer later. */
int require_memory(const char *text, const size_t sizes[static 3], clutil_type type)
{
    const double m = (double)sizes[0], n = (double)sizes[1], k = (double)sizes[2];
    const double needed = (m * k + k * n + m * n) * (double)clutil_type_size(type);
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed <= memory)
        return SUCCESS;
    return fail("--size %s needs %.3g GiB, and this machine has %.3g GiB of memory", text,
                needed * 0x1p-30, memory * 0x1p-30);
}

/* File names and file contents get into messages, and must not break the line or the terminal. */
CLUTIL_PRINTF(1, 0) static void print_line(const char *format, va_list arguments)
{
    char line[LINE_SIZE];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    fprintf(stderr, "clutil: %s\n", line);
}

int fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return FAILURE;
}

int bad_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return BAD_USAGE;
}

int fail_in_library(void)
{
    return fail("%s", clutil_last_error());
}

int close_context(clutil_context *context, int outcome)
{
    return clutil_close(context) != CLUTIL_OK && outcome == SUCCESS ? fail_in_library() : outcome;
}

static void draw_bar(size_t done, size_t total, void *user)
{
    static const char bar[] = "########################################";
    const size_t width = sizeof bar - 1;
    (void)user;
    if (total > 0)
        fprintf(stderr, "\r[%-*.*s] %3zu%%", (int)width, (int)(width * done / total), bar,
                100 * done / total);
}

clutil_progress begin_progress(void)
{
    if (!isatty(STDERR_FILENO))
        return NULL;
    draw_bar(0, 1, NULL);
    return draw_bar;
}

void end_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static int take_option(const struct command *command, struct arguments *arguments, int letter)
{
    static const struct {
        enum option_flag flag;
        const char *name;
    } known[] = {
        ['d'] = {OPTION_DEVICES, "devices"},
        ['o'] = {OPTION_OUTPUT, "output"},
        ['s'] = {OPTION_SIZE, "size"},
        ['t'] = {OPTION_TYPE, "type"},
    };
    if (!(command->options & known[letter].flag))
        return bad_usage("%s takes no --%s", command->name, known[letter].name);
    if (!*optarg)
        return bad_usage("--%s needs a value", known[letter].name);

    if (letter == 'd')
        arguments->devices = optarg;
    else if (letter == 'o')
        arguments->output = optarg;
    else if (letter == 's')
        arguments->size = optarg;
    else
        arguments->type = type_named(optarg);
    if (letter == 't' && !arguments->type)
        return bad_usage("--type is '%s', not float32, float64, complex64 or complex128", optarg);
    return SUCCESS;
}

static int refuse_option(const struct command *command, const char *word)
{
    const char letter[] = {'-', (char)optopt, '\0'};
    return bad_usage("unknown option '%s'; see 'clutil %s --help'", optopt ? letter : word,
                     command->name);
}

int command_run(const struct command *command, int argc, char **argv)
{
    static const struct option options[] = {
        {"devices", required_argument, NULL, 'd'}, {"output", required_argument, NULL, 'o'},
        {"size", required_argument, NULL, 's'},    {"type", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    const char *const letters = command->max_operands == SIZE_MAX ? "+:d:o:s:t:h" : ":d:o:s:t:h";
    struct arguments arguments = {0};
    for (int letter; (letter = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (letter == 'h') {
            fputs(command->help, stdout);
            return SUCCESS;
        }
        if (letter == ':')
            return bad_usage("%s needs a value", argv[optind - 1]);
        if (letter == '?')
            return refuse_option(command, argv[optind - 1]);
        if (take_option(command, &arguments, letter) != SUCCESS)
            return BAD_USAGE;
    }
    arguments.operands = argv + optind;
    arguments.operand_count = (size_t)(argc - optind);
    if (arguments.operand_count > command->max_operands)
        return bad_usage("unexpected '%s'; see 'clutil %s --help'",
                         arguments.operands[command->max_operands], command->name);
    return command->run(&arguments);
}
