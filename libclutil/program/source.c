#include "program/source.h"

#include "base/critical.h"
#include "base/error.h"
#include "program/build.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int clu_file_read(const char *path, struct clu_bytes *text)
{
    CLU_NO_CANCELLATION;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (file < 0)
        return errno;
    const int error = clu_bytes_read(text, file);
    close(file);
    return error;
}

bool clu_folder_of(const char *path, char folder[static PATH_MAX])
{
    const char *const slash = strrchr(path, '/');
    char relative[PATH_MAX];
    const int length = slash ? (int)(slash - path) + 1 : 0;
    return snprintf(relative, sizeof relative, "%.*s.", length, path) < PATH_MAX &&
           realpath(relative, folder);
}

/* Why this is no kernel source, or NULL. */
static const char *objection_to(const struct clu_bytes *text)
{
    const char *const bytes = clu_bytes_string(text);
    if (strncmp(bytes, "\xFF\xFE", 2) == 0 || strncmp(bytes, "\xFE\xFF", 2) == 0)
        return "it is UTF-16; save it as UTF-8";
    if (strlen(bytes) != text->size)
        return "it has zero bytes, as UTF-16 and binary files do; save it as UTF-8";
    return NULL;
}

static const char *explain(int error)
{
    if (error == EISDIR)
        return "it is a folder";
    return error == EINVAL ? "it is not a regular file" : strerror(error);
}

char *clu_source_read(const char *path)
{
    struct clu_bytes text = {0};
    const int error = clu_file_read(path, &text);
    const char *const objection = error ? explain(error) : objection_to(&text);
    if (!objection)
        return text.data;
    if (error == ENOMEM)
        clu_fail_memory();
    else
        clutil_fail(CLUTIL_ERROR_FILE, "cannot read the kernel file \"%s\": %s", path, objection);
    clu_bytes_free(&text);
    return NULL;
}
