#include "backends/selection/tuning-file.h"

#include "backends/selection/words.h"
#include "matrix/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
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

/* "type | device | driver |", on one line whatever the driver calls itself. */
static void make_key(char key[KEY_SIZE], const clutil_device_facts *device,
                     enum clb_precision precision)
{
    snprintf(key, KEY_SIZE, "%s | %.240s | %.240s |", clb_precision_name(precision), device->name,
             device->driver_version);
    for (char *c = strpbrk(key, "\r\n"); c; c = strpbrk(c, "\r\n"))
        *c = ' ';
}

clutil_status clb_tuning_find(const struct clb_tuning *tuning, const clutil_device_facts *device,
                              enum clb_precision precision, char **ranking)
{
    char key[KEY_SIZE];
    make_key(key, device, precision);
    *ranking = NULL;
    for (size_t i = 0; i < tuning->count; i++) {
        const char *const names = clb_after_words(tuning->lines[i], key);
        if (!names)
            continue;
        *ranking = strdup(names);
        if (!*ranking)
            return clb_fail_memory();
        clb_tidy_names(*ranking);
        break;
    }
    return CLUTIL_OK;
}

/* Blank, a comment, or a type and three more fields. */
static bool is_well_formed(const char *line)
{
    const char *const start = clb_after_words(line, "");
    const char *const single = clb_after_words(line, "float |");
    const char *const fields = single ? single : clb_after_words(line, "double |");
    return *start == '\0' || *start == '#' ||
           (fields && strchr(fields, '|') != strrchr(fields, '|'));
}

void clb_tuning_log_mistakes(const struct clb_tuning *tuning, const clutil_context *context)
{
    const char *const folder = clutil_cache_dir(context);
    if (tuning->lacks_heading)
        clutil_log(context, CLUTIL_LOG_INFO,
                   "gemm goes untuned: %s/" FILE_NAME " has no version line", folder);
    for (size_t i = 0; i < tuning->count; i++)
        if (!is_well_formed(tuning->lines[i]))
            clutil_log(context, CLUTIL_LOG_INFO,
                       "%s/%s: \"%s\" is ignored, since it is not "
                       "\"float | device | driver | kernels\" or the same for double",
                       folder, FILE_NAME, tuning->lines[i]);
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

/* What Notepad and PowerShell call Unicode. Replaces the text with its UTF-8. */
static bool convert_utf16(char **text, size_t length)
{
    size_t room = 2 * length;
    char *const utf8 = calloc(room + 1, 1), *from = *text, *to = utf8;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)converter != -1;
    const bool converted = utf8 && opened && iconv(converter, &from, &length, &to, &room) == 0;
    if (opened)
        iconv_close(converter);
    free(*text);
    *text = utf8;
    return converted;
}

/* The whole file in UTF-8, from malloc. On failure, errno says why. */
static char *read_text(FILE *file)
{
    struct stat status;
    char *text = fstat(fileno(file), &status) == 0 ? calloc((size_t)status.st_size + 2, 1) : NULL;
    if (!text)
        return NULL;
    const size_t length = fread(text, 1, (size_t)status.st_size, file);
    const bool utf16 = memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0;
    if (!ferror(file) && (!utf16 || convert_utf16(&text, length)))
        return text;
    free(text);
    return NULL;
}

/* Keeps every line but the heading, and stores the heading's version, or 0 if there is none. */
static bool split_lines(struct clb_tuning *tuning, char *text, unsigned long *version)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (char *line = text; *line; line = text) {
        char *const end = line + strcspn(line, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        const char *const number = *version == 0 ? clb_after_words(line, HEADING) : NULL;
        if (number)
            *version = strtoul(number, NULL, 10);
        else if (!append(tuning, line))
            return false;
    }
    return true;
}

/* A file without a heading is damaged. It counts as empty, so that tuning replaces it. */
static clutil_status read_lines(struct clb_tuning *tuning, FILE *file, const char *path)
{
    char *const text = read_text(file);
    unsigned long version = 0;
    clutil_status status = CLUTIL_OK;
    if (!text || !split_lines(tuning, text, &version)) {
        status = fail_on("read", path);
    } else if (version > FORMAT_VERSION) {
        status = clutil_fail(CLUTIL_ERROR_FILE,
                             "%s is from a newer clutil (format %lu, and this one knows %d), so it "
                             "is left alone; remove it or set CLUTIL_CACHE_DIR to tune again",
                             path, version, FORMAT_VERSION);
    } else if (version == 0) {
        clb_tuning_free(tuning);
        tuning->lacks_heading = true;
    }
    free(text);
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
        if (!clb_after_words(old->lines[i], key))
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
