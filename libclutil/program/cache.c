#include "program/cache.h"

#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".program"
#define DRAFT_SUFFIX ".draft"

/* The lock's holder may be stopped in a debugger. */
#define LONGEST_WAIT (30 * CLU_SECOND)
#define POLL_PERIOD (5 * CLU_MILLISECOND)
#define UNUSED_LIFE ((time_t)30 * 24 * 60 * 60)

static void note(const struct clu_cache *cache, const char *trouble, int error)
{
    clu_unit_log(cache->unit, CLUTIL_LOG_INFO, "not cached: %s %s%s%s", trouble,
                 cache->unit->settings->cache_dir, error ? ": " : "", error ? strerror(error) : "");
}

/* Returns -1 with errno set if the folder neither exists nor can be made. */
static int open_folder(const char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    const int folder = open(path, flags);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    int error = 0;
    char part[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        error = mkdir(part, S_IRWXU) == 0 ? 0 : errno;
    }
    errno = error;
    return error && error != EEXIST ? -1 : open(path, flags);
}

/* An entry is code that this process will run. */
static bool is_private(int folder)
{
    struct stat facts;
    return fstat(folder, &facts) == 0 && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

/* Why this unit goes without the cache, or NULL. */
static const char *obstacle_for(const struct clu_unit *unit)
{
    if (!unit->settings->cache_dir)
        return "there is no cache folder";
    if (unit->device->quirks.shuns_binaries)
        return "POCL_KERNEL_CACHE is off";
    return *unit->includes.doubt ? unit->includes.doubt : NULL;
}

void clu_cache_open(struct clu_cache *cache, const struct clu_unit *unit)
{
    *cache = (struct clu_cache){.unit = unit, .folder = -1, .draft = -1};
    snprintf(cache->entry_name, sizeof cache->entry_name, "%s" ENTRY_SUFFIX, unit->key.hex);
    snprintf(cache->draft_name, sizeof cache->draft_name, "%s" DRAFT_SUFFIX, unit->key.hex);
    const char *const obstacle = obstacle_for(unit);
    if (obstacle) {
        clu_unit_log(unit, CLUTIL_LOG_INFO, "not cached: %s", obstacle);
        return;
    }
    const int folder = open_folder(unit->settings->cache_dir);
    if (folder < 0) {
        note(cache, "cannot open", errno);
    } else if (is_private(folder)) {
        cache->folder = folder;
    } else {
        note(cache, "another user owns or can write to", 0);
        close(folder);
    }
}

static void unlock(int draft)
{
    flock(draft, LOCK_UN); /* closing is not enough if the process has forked */
    close(draft);
}

void clu_cache_close(struct clu_cache *cache)
{
    if (cache->draft >= 0) {
        unlinkat(cache->folder, cache->draft_name, 0);
        unlock(cache->draft);
    }
    if (cache->folder >= 0)
        close(cache->folder);
}

bool clu_cache_read(const struct clu_cache *cache, struct clu_bytes *entry)
{
    if (cache->folder < 0)
        return false;
    const int file = openat(cache->folder, cache->entry_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    const bool whole = clu_bytes_read(entry, file) == 0;
    futimens(file, NULL); /* marks it as in use */
    close(file);
    return whole;
}

static bool has_name(int file, int folder, const char *name)
{
    struct stat held, named;
    return fstat(file, &held) == 0 && fstatat(folder, name, &named, 0) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Returns the locked draft, or -1 with errno set: EWOULDBLOCK if it is another's. */
static int lock(int folder, const char *name, int flags)
{
    const int draft =
        openat(folder, name, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (draft < 0)
        return -1;
    const int error = flock(draft, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    /* The last holder may have renamed or removed it since it was opened. */
    if (!error && has_name(draft, folder, name))
        return draft;
    unlock(draft);
    errno = error ? error : EWOULDBLOCK;
    return -1;
}

bool clu_cache_claim(struct clu_cache *cache)
{
    if (cache->folder < 0)
        return false;
    const clu_time deadline = clu_now() + LONGEST_WAIT;
    do {
        cache->draft = lock(cache->folder, cache->draft_name, O_CREAT);
        if (cache->draft >= 0)
            return true;
        if (errno != EWOULDBLOCK) {
            note(cache, "cannot write to", errno);
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = POLL_PERIOD}, NULL);
    } while (clu_now() < deadline);
    note(cache, "gave up waiting for another build of it in", 0);
    return false;
}

/* The folder may hold other files too, which are not the cache's to remove. */
static void sweep_file(int folder, const char *name)
{
    const size_t digits = strspn(name, "0123456789abcdef");
    if (digits != sizeof(struct clu_digest) - 1)
        return;
    struct stat facts;
    if (strcmp(name + digits, DRAFT_SUFFIX) == 0) {
        const int draft = lock(folder, name, 0);
        if (draft >= 0) {
            unlinkat(folder, name, 0);
            unlock(draft);
        }
    } else if (strcmp(name + digits, ENTRY_SUFFIX) == 0 && fstatat(folder, name, &facts, 0) == 0 &&
               time(NULL) - facts.st_mtime > UNUSED_LIFE) {
        unlinkat(folder, name, 0);
    }
}

static void sweep(int folder)
{
    const int handle = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle < 0)
        return;
    DIR *const listing = fdopendir(handle);
    if (!listing) {
        close(handle);
        return;
    }
    for (const struct dirent *file = readdir(listing); file; file = readdir(listing))
        sweep_file(folder, file->d_name);
    closedir(listing);
}

static bool write_all(int file, const struct clu_bytes *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        const ssize_t count = write(file, bytes->data + done, bytes->size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

/* There is no fsync: after a power cut, the checksum tells. */
void clu_cache_write(struct clu_cache *cache, const struct clu_bytes *entry)
{
    if (ftruncate(cache->draft, 0) == 0 && write_all(cache->draft, entry) &&
        renameat(cache->folder, cache->draft_name, cache->folder, cache->entry_name) == 0) {
        unlock(cache->draft);
        cache->draft = -1;
        clu_unit_log(cache->unit, CLUTIL_LOG_DEBUG, "stored as %s", cache->entry_name);
    } else {
        note(cache, "cannot write to", errno);
    }
    sweep(cache->folder);
}
