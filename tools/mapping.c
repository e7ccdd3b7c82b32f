#include "mapping.h"

#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MAPPINGS = 8 };

static const struct mapping *_Atomic live[MOST_MAPPINGS]; /* for the signal handler */

static void say(const char *text)
{
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

/* SIGBUS is how a mapping reports that its file was cut short, or that its disk failed. */
static void die_tidily(int number, siginfo_t *details, void *unused)
{
    (void)unused;
    const char *culprit = NULL;
    for (size_t i = 0; i < MOST_MAPPINGS; i++) {
        const struct mapping *const mapping = live[i];
        if (mapping && mapping->draft)
            unlink(mapping->draft);
        if (mapping && number == SIGBUS &&
            (uintptr_t)details->si_addr - (uintptr_t)mapping->bytes < mapping->size)
            culprit = mapping->path;
    }
    if (culprit) {
        say("clutil: "), say(culprit), say(": it was truncated while in use, or its disk failed\n");
        _exit(FAILURE);
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* Drivers install handlers of their own, so this is repeated for every mapping. */
static void watch(const struct mapping *mapping)
{
    static const int fatal[] = {SIGBUS, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    const struct sigaction action = {.sa_sigaction = die_tidily, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a size limit is an error like a full disk */

    for (size_t i = 0; i < MOST_MAPPINGS; i++)
        if (!live[i]) {
            live[i] = mapping;
            break;
        }
}

static int fail_on(const struct mapping *mapping, const char *action)
{
    return fail("%s: cannot %s: %s", mapping->path, action, strerror(errno));
}

static int map(struct mapping *mapping, int file, size_t size, int protection)
{
    void *const bytes = mmap(NULL, size, protection, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return fail_on(mapping, "map it");
    mapping->bytes = bytes;
    mapping->size = size;
    return SUCCESS;
}

static int map_input(struct mapping *mapping, int file)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return fail_on(mapping, "read it");
    if (!S_ISREG(status.st_mode))
        return fail("%s: it is not a regular file", mapping->path);
    if (status.st_size == 0)
        return fail("%s: it is empty", mapping->path);
    return map(mapping, file, (size_t)status.st_size, PROT_READ);
}

int mapping_open(struct mapping *mapping, const char *path)
{
    mapping->path = path;
    watch(mapping);
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang us */
    if (file < 0)
        return fail_on(mapping, "open it");
    const int outcome = map_input(mapping, file);
    close(file);
    return outcome;
}

/* The output replaces what a link points to, and keeps that file's permissions. */
static int find_destination(struct mapping *mapping, mode_t *mode)
{
    struct stat status;
    if (stat(mapping->path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return fail("%s: it is not a regular file", mapping->path);
        if (access(mapping->path, W_OK) != 0)
            return fail_on(mapping, "write it");
        *mode = status.st_mode & ACCESSPERMS;
        mapping->destination = realpath(mapping->path, NULL);
    } else {
        if (errno != ENOENT)
            return fail_on(mapping, "write it");
        const mode_t mask = umask(0);
        umask(mask);
        *mode = DEFFILEMODE & ~mask;
        mapping->destination = strdup(mapping->path);
    }
    return mapping->destination ? SUCCESS : fail_on(mapping, "write it");
}

static int open_draft(struct mapping *mapping)
{
    const char *const slash = strrchr(mapping->destination, '/');
    const int folder_length = slash ? (int)(slash + 1 - mapping->destination) : 0;
    char *draft;
    if (asprintf(&draft, "%.*s.clutil-XXXXXX", folder_length, mapping->destination) < 0)
        return -1;
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        free(draft);
    else
        mapping->draft = draft;
    return file;
}

static int map_draft(struct mapping *mapping, int file, size_t size)
{
    errno = size > PTRDIFF_MAX ? EFBIG : posix_fallocate(file, 0, (off_t)size);
    if (errno)
        return fail("%s: cannot reserve %zu bytes: %s", mapping->path, size, strerror(errno));
    return map(mapping, file, size, PROT_READ | PROT_WRITE);
}

int mapping_create(struct mapping *mapping, const char *path, size_t size)
{
    mode_t mode = 0;
    mapping->path = path;
    watch(mapping);
    if (find_destination(mapping, &mode) != SUCCESS)
        return FAILURE;
    const int file = open_draft(mapping);
    if (file < 0)
        return fail_on(mapping, "write it");
    fchmod(file, mode); /* some file systems have no permissions to set */
    const int outcome = map_draft(mapping, file, size);
    close(file);
    return outcome;
}

static void forget_draft(struct mapping *mapping)
{
    char *const draft = mapping->draft;
    mapping->draft = NULL;
    free(draft);
}

static void remove_draft(struct mapping *mapping)
{
    if (mapping->draft)
        unlink(mapping->draft);
    forget_draft(mapping);
}

int mapping_publish(struct mapping *mapping)
{
    if (msync(mapping->bytes, mapping->size, MS_SYNC) != 0 ||
        rename(mapping->draft, mapping->destination) != 0)
        return fail_on(mapping, "write it");
    forget_draft(mapping);
    return SUCCESS;
}

int mapping_scratch(struct mapping *mapping, const char *path, size_t size)
{
    const int outcome = mapping_create(mapping, path, size);
    remove_draft(mapping);
    return outcome;
}

void mapping_release(struct mapping *mapping)
{
    remove_draft(mapping);
    for (size_t i = 0; i < MOST_MAPPINGS; i++)
        if (live[i] == mapping)
            live[i] = NULL;
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->size);
    free(mapping->destination);
}
