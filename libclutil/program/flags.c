#include "program/flags.h"

#include "base/error.h"
#include "program/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

struct word {
    const char *start;
    size_t length; /* 0 at the end */
    bool open_quote;
};

static struct word next_word(const char **cursor)
{
    const char *const start = *cursor + strspn(*cursor, BLANKS);
    const char *end = start;
    char quote = 0;
    for (; *end && (quote || !strchr(BLANKS, *end)); end++) {
        if (*end == '\\' && end[1])
            end++;
        else if (*end == quote)
            quote = 0;
        else if (!quote && (*end == '"' || (*end == '\'' && strchr(end + 1, '\''))))
            quote = *end;
    }
    *cursor = end;
    return (struct word){start, (size_t)(end - start), quote != 0};
}

/* Whether a driver might split or unquote it. */
static bool is_awkward(const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    return path[strspn(path, plain)] != '\0';
}

static clutil_status add_folder(struct clu_flags *flags, const char *path)
{
    struct clu_folder *const folders =
        realloc(flags->folders, (flags->folder_count + 1) * sizeof *folders);
    if (!folders)
        return clu_fail_memory();
    flags->folders = folders;
    struct clu_folder *const folder = &folders[flags->folder_count];
    *folder = (struct clu_folder){.path = strdup(path), .handle = -1};
    if (!folder->path)
        return clu_fail_memory();
    flags->folder_count++;
    if (is_awkward(path))
        folder->handle = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder->handle >= 0)
        snprintf(folder->alias, sizeof folder->alias, "/proc/self/fd/%d", folder->handle);
    return CLUTIL_OK;
}

/* Like a C compiler, this passes over a folder that does not exist. */
static clutil_status add_quoted_folder(struct clu_flags *flags, struct word word)
{
    if (word.length >= PATH_MAX)
        return CLUTIL_OK;
    const char first = word.start[0];
    const size_t quoted =
        word.length > 1 && (first == '"' || first == '\'') && word.start[word.length - 1] == first;
    char path[PATH_MAX], absolute[PATH_MAX];
    size_t length = 0;
    for (size_t i = quoted; i < word.length - quoted; i++) {
        if (word.start[i] == '\\' && i + 1 < word.length - quoted)
            i++;
        path[length++] = word.start[i];
    }
    path[length] = '\0';
    if (realpath(path, absolute))
        return add_folder(flags, absolute);
    return errno == ENOMEM ? clu_fail_memory() : CLUTIL_OK;
}

static clutil_status refuse(const struct clu_source *source, const char *why)
{
    return clutil_fail(CLUTIL_ERROR_BUILD, "bad build options \"%s\" for %s: %s", source->options,
                       source->name, why);
}

static clutil_status parse_option(struct clu_flags *flags, const struct clu_source *source,
                                  struct word word, const char **cursor)
{
    if (word.length == strlen(CLU_DESCRIBE_OPTION) &&
        strncmp(word.start, CLU_DESCRIBE_OPTION, word.length) == 0)
        return CLUTIL_OK;
    const bool is_folder = strncmp(word.start, "-I", 2) == 0;
    const bool is_macro = strncmp(word.start, "-D", 2) == 0;
    flags->reads_files |= strncmp(word.start, "-i", 2) == 0;
    if ((is_folder || is_macro) && word.length == 2) {
        word = next_word(cursor);
    } else if (is_folder || is_macro) {
        word.start += 2;
        word.length -= 2;
    }
    if (word.length == 0)
        return refuse(source, is_folder ? "-I lacks a folder" : "-D lacks a name");
    if (word.open_quote)
        return refuse(source, "a quote is not closed");
    if (is_folder)
        return add_quoted_folder(flags, word);
    clu_bytes_print(&flags->plain, " %s%.*s", is_macro ? "-D" : "", (int)word.length, word.start);
    return clu_bytes_check(&flags->plain);
}

clutil_status clu_flags_parse(struct clu_flags *flags, const struct clu_source *source)
{
    *flags = (struct clu_flags){0};
    clutil_status status = CLUTIL_OK;
    char folder[PATH_MAX];
    if (source->path && clu_folder_of(source->path, folder))
        status = add_folder(flags, folder);
    const char *cursor = source->options ? source->options : "";
    for (struct word word = next_word(&cursor); word.length && !status; word = next_word(&cursor))
        status = parse_option(flags, source, word, &cursor);
    return status;
}

void clu_flags_free(struct clu_flags *flags)
{
    for (size_t i = 0; i < flags->folder_count; i++) {
        free(flags->folders[i].path);
        if (flags->folders[i].handle >= 0)
            close(flags->folders[i].handle);
    }
    free(flags->folders);
    clu_bytes_free(&flags->plain);
}

void clu_flags_print_folders(const struct clu_flags *flags, struct clu_bytes *options)
{
    for (size_t i = 0; i < flags->folder_count; i++) {
        const struct clu_folder *const folder = &flags->folders[i];
        if (folder->handle >= 0)
            clu_bytes_print(options, " -I%s", folder->alias);
        else if (!is_awkward(folder->path))
            clu_bytes_print(options, " -I%s", folder->path);
    }
}

static const struct clu_folder *alias_at(const struct clu_flags *flags, const char *text)
{
    for (size_t i = 0; i < flags->folder_count; i++) {
        const struct clu_folder *const folder = &flags->folders[i];
        const size_t length = strlen(folder->alias);
        if (length && strncmp(text, folder->alias, length) == 0 && text[length] == '/')
            return folder;
    }
    return NULL;
}

void clu_flags_print_log(const struct clu_flags *flags, const char *log, struct clu_bytes *message)
{
    while (*log) {
        const struct clu_folder *const folder = alias_at(flags, log);
        if (folder) {
            clu_bytes_print(message, "%s", folder->path);
            log += strlen(folder->alias);
        } else {
            clu_bytes_add(message, log++, 1);
        }
    }
}
