/* clutil run */
#include "command.h"

#include <clutil-blas.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DROP_IN "libclutil-preload.so"

static bool holds_drop_in(const char *folder, char path[static PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/" DROP_IN, folder) < PATH_MAX && access(path, R_OK) == 0;
}

/* Beside the libclutil-blas in use, so that a build tree and a moved installation work too. */
static bool find_drop_in(char path[static PATH_MAX])
{
    Dl_info library;
    char resolved[PATH_MAX];
    if (dladdr((const void *)clutil_gemm, &library) && realpath(library.dli_fname, resolved) &&
        holds_drop_in(dirname(resolved), path))
        return true;
    return holds_drop_in(LIBDIR, path);
}

/* Adds to a colon-separated list, at its end: a sanitizer's library insists on coming first. */
static bool append(const char *variable, const char *item)
{
    const char *const before = getenv(variable);
    char *list;
    if (!before || !*before)
        return setenv(variable, item, 1) == 0;
    if (asprintf(&list, "%s:%s", before, item) < 0)
        return false;
    const bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set;
}

/* LD_PRELOAD splits at spaces too, and has no way to quote them. */
static bool preload(char *path)
{
    if (!strchr(path, ' '))
        return append("LD_PRELOAD", path);
    return append("LD_LIBRARY_PATH", dirname(path)) && append("LD_PRELOAD", DROP_IN);
}

static int run(const struct arguments *arguments)
{
    char path[PATH_MAX];
    if (arguments->operand_count == 0)
        return bad_usage("run needs a program; see 'clutil run --help'");
    if (!find_drop_in(path))
        return fail("cannot find %s", path);
    if (strchr(path, ':'))
        return fail("%s cannot be preloaded, because its path has a colon", path);
    if (!preload(path) || (arguments->devices && setenv("CLUTIL_DEVICES", arguments->devices, 1)))
        return fail("cannot set the environment: %s", strerror(errno));
    execvp(arguments->operands[0], arguments->operands);
    return fail("cannot run %s: %s", arguments->operands[0], strerror(errno));
}

const struct command run_command = {
    .name = "run",
    .summary = "run a program with its large BLAS and LAPACK calls on the devices",
    .help = "Usage: clutil run [--devices LIST] [--] PROGRAM [ARGUMENT...]\n"
            "Run PROGRAM with the drop-in preloaded. Its BLAS and LAPACK calls go to the\n"
            "devices where that is faster. CLUTIL_LOG=info tells at exit how many did.\n"
            "\n" DEVICES_HELP,
    .options = OPTION_DEVICES,
    .max_operands = SIZE_MAX,
    .run = run,
};
