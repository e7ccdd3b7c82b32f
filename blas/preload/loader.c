#include "loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { PAGE = 4096, FORKING = -1 };

/* Counts the threads that use the loader, or is FORKING. Users never wait for each other, since one
 * may be in a constructor, holding the loader's own lock. No rwlock: a child could not unlock it.
 */
static atomic_int loader_users;

void clb_loader_enter(void)
{
    for (;;) {
        int users = loader_users;
        if (users != FORKING && atomic_compare_exchange_strong(&loader_users, &users, users + 1))
            return;
        sched_yield();
    }
}

void clb_loader_leave(void)
{
    dlerror(); /* our failed searches are not the program's */
    loader_users--;
}

static void block_users(void)
{
    for (int idle = 0; !atomic_compare_exchange_strong(&loader_users, &idle, FORKING); idle = 0)
        sched_yield();
}

static void admit_users(void)
{
    loader_users = 0;
}

/* A driver's own dlopen is not counted. In a child forked in the middle of one, glibc ends the
 * process at the next. */
static bool forked_in_dlopen;

static void start_child(void)
{
#ifdef __GLIBC__
    forked_in_dlopen = _r_debug.r_state != RT_CONSISTENT;
#endif
    admit_users();
}

bool clb_loader_works(void)
{
    return !forked_in_dlopen;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(block_users, admit_users, start_child);
}

clb_function clb_loader_function(void *handle, const char *name)
{
    return (clb_function)dlsym(handle, name);
}

/* The program itself has no name, and is left out: its handle would search the drop-in too. */
static void *loaded_library(const char *path)
{
    return path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

struct search {
    uintptr_t address;
    struct clb_segment segment;
    const char *path;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct search *const search = user;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *const header = &object->dlpi_phdr[i];
        const struct clb_segment segment = {object->dlpi_addr + header->p_vaddr, header->p_memsz};
        if (header->p_type == PT_LOAD && search->address - segment.begin < segment.size) {
            search->segment = segment;
            search->path = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static struct search locate(const void *address)
{
    const uintptr_t value = (uintptr_t)address;
    struct search search = {value, {value - value % PAGE, PAGE}, NULL};
    if (!forked_in_dlopen)
        dl_iterate_phdr(match_address, &search);
    return search;
}

struct clb_segment clb_loader_segment_at(const void *address)
{
    return locate(address).segment;
}

void *clb_loader_library_at(const void *address)
{
    return loaded_library(locate(address).path);
}

void *clb_loader_open_sibling(const char *file)
{
    const char *const own = locate(&loader_users).path;
    const char *const slash = own ? strrchr(own, '/') : NULL;
    char path[PATH_MAX];
    const bool named =
        slash && snprintf(path, sizeof path, "%.*s/%s", (int)(slash - own), own, file) < PATH_MAX;
    return named ? dlopen(path, RTLD_NOW) : NULL;
}

struct pick {
    size_t skip;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct pick *const pick = user;
    if (pick->skip-- > 0)
        return 0;
    snprintf(pick->path, sizeof pick->path, "%s", object->dlpi_name);
    return 1;
}

/* One walk for each library: dlopen from inside a walk would take the loader's locks backwards. */
bool clb_loader_each_library(bool (*visit)(void *handle, void *user), void *user)
{
    struct pick pick;
    bool done = false;
    for (size_t index = 0; !done; index++) {
        pick.skip = index;
        if (!dl_iterate_phdr(copy_path, &pick))
            break;
        void *const handle = loaded_library(pick.path);
        if (handle) {
            done = visit(handle, user);
            dlclose(handle);
        }
    }
    return done;
}
