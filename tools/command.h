/* What the subcommands of `clutil` share: their table entry, their options and their errors. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <clutil.h>

enum outcome { SUCCESS = 0, FAILURE = 1, BAD_USAGE = 2 };

enum option_flag {
    OPTION_DEVICES = 1 << 0,
    OPTION_SIZE = 1 << 1,
    OPTION_TYPE = 1 << 2,
    OPTION_OUTPUT = 1 << 3,
};

struct arguments {
    const char *devices, *size, *output; /* NULL if not given */
    clutil_type type;                    /* CLUTIL_UNTYPED if not given */
    char **operands;                     /* ends with NULL */
    size_t operand_count;
};

struct command {
    const char *name, *summary;
    const char *help;
    unsigned options;    /* option_flag bits */
    size_t max_operands; /* SIZE_MAX: the first operand ends the options */
    int (*run)(const struct arguments *arguments);
};

extern const struct command check_command, devices_command, gemm_command, run_command,
    solve_command, tune_command;

#define DEVICES_HELP                                                                               \
    "  -d, --devices LIST  all, gpu, cpu, an index, part of a name, !item to leave out,\n"         \
    "                      cpu/4 for sub-devices; otherwise $CLUTIL_DEVICES decides\n"

/* Parses argv, whose first word is the command's name, and runs the command. */
int command_run(const struct command *command, int argc, char **argv);

/* Each prints one line on stderr, and returns the exit status. */
int fail(const char *format, ...) CLUTIL_PRINTF(1, 2);
int bad_usage(const char *format, ...) CLUTIL_PRINTF(1, 2);
int fail_in_library(void);

/* Closes the context. Returns `outcome`, or the failure to close if there was no earlier one. */
int close_context(clutil_context *context, int outcome);

/* Shows a bar on stderr, and returns the function that moves it, or NULL if that is no terminal. */
clutil_progress begin_progress(void);
void end_progress(void);

/* Reads the value of --size, "N" or "MxNxK", as m, n and k. Returns the exit status. */
int read_size(const char *text, size_t sizes[static 3]);
/* Fails if matrices of that size exceed the host's memory. */
int require_memory(const char *text, const size_t sizes[static 3], clutil_type type);

/* As `clutil devices` shows them. */
void print_devices_of(clutil_context *context);

/* The name that --type takes, which is NumPy's. */
const char *type_label(clutil_type type);

#endif
