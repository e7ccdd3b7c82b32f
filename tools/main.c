#include "command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &devices_command, &check_command, &gemm_command, &solve_command,
    &tune_command,    &run_command,   NULL};

static int print_help(void)
{
    puts("Usage: clutil COMMAND [OPTION...]\n"
         "Use every OpenCL device in this machine.\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    puts("\n  --help    show this, or after a command, that command's options\n"
         "  --version show the version");
    return SUCCESS;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return bad_usage("no command given; see 'clutil --help'");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_help();
    if (strcmp(argv[1], "--version") == 0) {
        printf("clutil %s\n", clutil_version());
        return SUCCESS;
    }
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(argv[1], (*command)->name) == 0)
            return command_run(*command, argc - 1, argv + 1);
    return bad_usage("unknown %s '%s'; see 'clutil --help'",
                     argv[1][0] == '-' ? "option" : "command", argv[1]);
}

int main(int argc, char **argv)
{
    const int outcome = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && outcome == SUCCESS)
        return fail("cannot write to standard output: %s", strerror(errno));
    return outcome;
}
