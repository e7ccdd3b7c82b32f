#include "program/includes.h"

#include "base/error.h"
#include "base/numbers.h"
#include "program/directives.h"
#include "program/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct walk {
    struct clu_includes *includes;
    const struct clu_flags *flags;
    struct clu_bytes paths;  /* of the files found so far, each followed by a 0 */
    struct clu_bytes record; /* what the digest is taken of */
};

static void doubt(struct walk *walk, const char *why, const char *name, size_t length)
{
    snprintf(walk->includes->doubt, sizeof walk->includes->doubt, "%s%.*s", why, (int)length, name);
}

static void note_words(struct walk *walk, const char *text)
{
    static const char *const changing[] = {"__has_include", "__DATE__", "__TIME"};
    for (size_t i = 0; i < CLU_LENGTH(changing); i++)
        if (strstr(text, changing[i]))
            doubt(walk, "it uses ", changing[i], strlen(changing[i]));
    walk->includes->mention_device |= strstr(text, CLU_DEVICE_MACRO) != NULL;
}

/* Gives each file one spelling of its folder, so that a cycle through ".." ends. */
static bool locate(const char *folder, struct clu_include include, char path[static PATH_MAX])
{
    char joined[PATH_MAX], parent[PATH_MAX];
    struct stat facts;
    return snprintf(joined, sizeof joined, "%s/%.*s", include.name[0] == '/' ? "" : folder,
                    (int)include.length, include.name) < PATH_MAX &&
           stat(joined, &facts) == 0 && !S_ISDIR(facts.st_mode) && clu_folder_of(joined, parent) &&
           snprintf(path, PATH_MAX, "%s%s", parent, strrchr(joined, '/')) < PATH_MAX;
}

static void remember(struct walk *walk, const char *path)
{
    clu_bytes_print(&walk->record, "found %s\n", path);
    for (size_t at = 0; at < walk->paths.size; at += strlen(walk->paths.data + at) + 1)
        if (strcmp(walk->paths.data + at, path) == 0)
            return;
    clu_bytes_add(&walk->paths, path, strlen(path) + 1);
}

/* Finds the first file of that name: on the include path, and then in the working directory. */
static bool find_first(struct walk *walk, struct clu_include include, char path[static PATH_MAX])
{
    for (size_t i = 0; i < walk->flags->folder_count; i++)
        if (locate(walk->flags->folders[i].path, include, path))
            return true;
    return locate(".", include, path);
}

static void note_unresolved(struct walk *walk, struct clu_include include)
{
    if (include.name)
        doubt(walk, "it includes a file that was not found: ", include.name, include.length);
    else
        doubt(walk, "it has an #include that only the compiler can resolve", "", 0);
}

/* The driver decides where the working directory comes in the search, so both answers count. */
static void follow_nested(struct walk *walk, const char *folder, struct clu_include include)
{
    char path[PATH_MAX];
    if (!include.name) {
        note_unresolved(walk, include);
    } else if (include.name[-1] == '"' && locate(folder, include, path)) {
        remember(walk, path);
    } else {
        if (locate(".", include, path))
            remember(walk, path);
        if (find_first(walk, include, path))
            remember(walk, path);
        else
            note_unresolved(walk, include);
    }
}

/* `path` lies in walk->paths, and may move as soon as another file is found. */
static void visit(struct walk *walk, const char *path)
{
    struct clu_bytes text = {0};
    char folder[PATH_MAX];
    const int error = clu_file_read(path, &text);
    clu_bytes_tidy(&text);
    if (error == ENOMEM || text.failed) {
        walk->record.failed = true;
    } else if (error || strlen(clu_bytes_string(&text)) != text.size ||
               !clu_folder_of(path, folder)) {
        doubt(walk, "it includes a file that cannot be read as text: ", path, strlen(path));
    } else {
        const char *cursor = clu_bytes_string(&text);
        clu_bytes_print(&walk->record, "holds %s\n", clu_sha256(cursor, text.size).hex);
        note_words(walk, cursor);
        for (struct clu_include include; clu_next_include(&cursor, &include);)
            follow_nested(walk, folder, include);
    }
    clu_bytes_free(&text);
}

static void pin(struct walk *walk, const char *source, struct clu_bytes *pinned)
{
    const char *cursor = source, *copied = source;
    for (struct clu_include include; clu_next_include(&cursor, &include);) {
        char path[PATH_MAX];
        walk->includes->any = true;
        if (!include.name || !find_first(walk, include, path) || strpbrk(path, "\"\\\r\n")) {
            follow_nested(walk, ".", include);
            continue;
        }
        remember(walk, path);
        clu_bytes_add(pinned, copied, (size_t)(include.name - 1 - copied));
        clu_bytes_print(pinned, "\"%s\"", path);
        copied = include.name + include.length + 1;
    }
    clu_bytes_add(pinned, copied, strlen(copied));
}

clutil_status clu_includes_follow(struct clu_includes *includes, const char *source,
                                  const struct clu_flags *flags, struct clu_bytes *pinned)
{
    *includes = (struct clu_includes){.any = flags->reads_files};
    struct walk walk = {.includes = includes, .flags = flags};
    if (flags->reads_files)
        doubt(&walk, "an option names files to include", "", 0);
    note_words(&walk, clu_bytes_string(&flags->plain));
    note_words(&walk, source);
    pin(&walk, source, pinned);
    for (size_t at = 0; at < walk.paths.size; at += strlen(walk.paths.data + at) + 1)
        visit(&walk, walk.paths.data + at);
    includes->digest = clu_sha256(clu_bytes_string(&walk.record), walk.record.size);
    const bool failed = walk.paths.failed || walk.record.failed || pinned->failed;
    clu_bytes_free(&walk.paths);
    clu_bytes_free(&walk.record);
    return failed ? clu_fail_memory() : CLUTIL_OK;
}
