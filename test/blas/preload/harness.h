/* What the drop-in's suites share. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "host.h"
#include "support/support.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

size_t clutil_offloaded_calls(void);

/* From where `make check` builds it, or else from the loader's path. */
static inline struct test_host *load_host(const char *width)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "test/blas/preload/.libs/libhost%s.so", width);
    const char *const file = access(path, R_OK) == 0 ? path : strrchr(path, '/') + 1;
    void *const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library != NULL, "%s", dlerror());
    return dlsym(library, "test_host");
}

static FILE *captured;

static inline void capture_stderr(void)
{
    captured = tmpfile();
    ck_assert(captured && dup2(fileno(captured), STDERR_FILENO) >= 0);
}

static inline const char *said(void)
{
    static char text[4096];
    const ssize_t length = pread(fileno(captured), text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static inline void offload_everything(void)
{
    setenv("CLUTIL_OFFLOAD_MIN", "0", 1);
}

static inline void assert_child_succeeds(pid_t child)
{
    int status = -1;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);
    ck_assert_int_eq(status, 0);
}

#endif
