#include "backends/selection/tuning-file.h"

#include "backends/operands.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "gemm-tuning.txt"
#define HEADING "clutil gemm tuning "
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FORMAT_VERSION = 1, KEY_SIZE = 512 };

static clutil_status fail_on(const char *action, const char *path)
{
    return clutil_fail(errno == ENOMEM ? CLUTIL_ERROR_HOST_MEMORY : CLUTIL_ERROR_FILE,
                       "cannot %s %s: %s", action, path, strerror(errno));
}

static clutil_status path_in(char path[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
        return CLUTIL_OK;
    errno = ENAMETOOLONG;
    return fail_on("keep tuning in", folder);
}

/* What follows `prefix`, or NULL if the text starts otherwise. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* "type | device | driver |", on one line whatever the driver calls itself. */
static void make_key(char key[KEY_SIZE], const clutil_device_facts *device,
                     enum clb_precision precision)
{
    snprintf(key, KEY_SIZE, "%s | %.240s | %.240s |", clb_precision_name(precision), device->name,
             device->driver_version);
    for (char *c = strpbrk(key, "\r\n"); c; c = strpbrk(c, "\r\n"))
        *c = ' ';
}

const char *clb_tuning_find(const struct clb_tuning *tuning, const clutil_device_facts *device,
                            enum clb_precision precision)
{
    char key[KEY_SIZE];
    make_key(key, device, precision);
    for (size_t i = 0; i < tuning->count; i++) {
        const char *const ranking = after(tuning->lines[i], key);
        if (ranking)
            return ranking + strspn(ranking, " ");
    }
    return NULL;
}

/* ---- Reading --------------------------------------------------------------------------------- */

void clb_tuning_free(struct clb_tuning *tuning)
{
    for (size_t i = 0; i < tuning->count; i++)
        free(tuning->lines[i]);
    free(tuning->lines);
    *tuning = (struct clb_tuning){0};
}

static bool append(struct clb_tuning *tuning, const char *line)
{
    char **const lines = realloc(tuning->lines, (tuning->count + 1) * sizeof *lines);
    if (!lines)
        return false;
    tuning->lines = lines;
    lines[tuning->count] = strdup(line);
    if (!lines[tuning->count])
        return false;
    tuning->count++;
    return true;
}

/* 0 if the line is no heading. */
static unsigned long version_of(const char *line)
{
    const char *const unmarked = after(line, BYTE_ORDER_MARK);
    const char *const number = after(unmarked ? unmarked : line, HEADING);
    return number ? strtoul(number, NULL, 10) : 0;
}

/* A file without a heading is damaged. It counts as empty, so that tuning replaces it. */
static clutil_status read_lines(struct clb_tuning *tuning, FILE *file, const char *path)
{
    char *line = NULL;
    size_t room = 0;
    errno = 0;
    const unsigned long version = getline(&line, &room, file) < 0 ? 0 : version_of(line);
    bool kept = true;
    while (version == FORMAT_VERSION && kept && getline(&line, &room, file) >= 0) {
        line[strcspn(line, "\r\n")] = '\0';
        kept = append(tuning, line);
    }

    clutil_status status = CLUTIL_OK;
    if (!kept || ferror(file) || errno == ENOMEM)
        status = fail_on("read", path);
    else if (version > FORMAT_VERSION)
        status = clutil_fail(CLUTIL_ERROR_FILE,
                             "%s is from a newer clutil (format %lu, and this one knows %d), so it "
                             "is left alone; remove it or set CLUTIL_CACHE_DIR to tune again",
                             path, version, FORMAT_VERSION);
    free(line);
    return status;
}

clutil_status clb_tuning_read(struct clb_tuning *tuning, const char *folder)
{
    *tuning = (struct clb_tuning){0};
    if (!folder)
        return clutil_succeed();
    char path[PATH_MAX];
    if (path_in(path, folder, FILE_NAME))
        return clutil_last_status();
    FILE *const file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? clutil_succeed() : fail_on("read", path);

    const clutil_status status = read_lines(tuning, file, path);
    fclose(file);
    if (status == CLUTIL_OK)
        return clutil_succeed();
    clb_tuning_free(tuning);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Closes the descriptor. On failure, errno says why. */
static bool write_lines(int descriptor, const struct clb_tuning *old, const char *key,
                        const char *ranking)
{
    fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH); /* a folder may be shared */
    bool written = dprintf(descriptor, HEADING "%d\n", FORMAT_VERSION) >= 0;
    for (size_t i = 0; i < old->count && written; i++)
        if (!after(old->lines[i], key))
            written = dprintf(descriptor, "%s\n", old->lines[i]) >= 0;
    written = written && dprintf(descriptor, "%s %s\n", key, ranking) >= 0;
    return close(descriptor) == 0 && written;
}

static clutil_status replace_file(const char *folder, const struct clb_tuning *old, const char *key,
                                  const char *ranking)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (path_in(path, folder, FILE_NAME) || path_in(draft, folder, FILE_NAME ".XXXXXX"))
        return clutil_last_status();
    const int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return fail_on("write", path);
    if (write_lines(descriptor, old, key, ranking) && rename(draft, path) == 0)
        return clutil_succeed();

    const clutil_status status = fail_on("write", path);
    unlink(draft);
    return status;
}

static clutil_status make_folders(const char *folder)
{
    char path[PATH_MAX];
    if (path_in(path, folder, ""))
        return clutil_last_status();
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
            return fail_on("make the folder", path);
        *slash = '/';
    }
    return CLUTIL_OK;
}

clutil_status clb_tuning_store(const char *folder, const clutil_device_facts *device,
                               enum clb_precision precision, const char *ranking)
{
    if (!folder)
        return clutil_fail(CLUTIL_ERROR_FILE,
                           "there is no cache folder to keep tuning in: set CLUTIL_CACHE_DIR");
    if (make_folders(folder))
        return clutil_last_status();

    /* Two that tune at once must not lose each other's line. Where the file system has no locks,
     * the rename still keeps the file whole. */
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return fail_on("open", folder);
    while (flock(lock, LOCK_EX) != 0 && errno == EINTR)
        continue;

    char key[KEY_SIZE];
    make_key(key, device, precision);
    struct clb_tuning old;
    clutil_status status = clb_tuning_read(&old, folder);
    if (status == CLUTIL_OK)
        status = replace_file(folder, &old, key, ranking);
    clb_tuning_free(&old);
    close(lock);
    return status;
}
