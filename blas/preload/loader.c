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
static atomic_int fork_gate;

void clb_loader_enter(void)
{
    for (;;) {
        int users = fork_gate;
        if (users != FORKING && atomic_compare_exchange_strong(&fork_gate, &users, users + 1))
            return;
        sched_yield();
    }
}

void clb_loader_leave(void)
{
    dlerror(); /* our failed searches are not the program's */
    fork_gate--;
}

static void close_gate(void)
{
    for (int idle = 0; !atomic_compare_exchange_strong(&fork_gate, &idle, FORKING); idle = 0)
        sched_yield();
}

static void open_gate(void)
{
    fork_gate = 0;
}

/* The gate cannot cover a driver's own dlopen. In a child forked in the middle of one, glibc ends
 * the process at the next. */
static bool torn;

static void start_child(void)
{
#ifdef __GLIBC__
    torn = _r_debug.r_state != RT_CONSISTENT;
#endif
    open_gate();
}

bool clb_loader_works(void)
{
    return !torn;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(close_gate, open_gate, start_child);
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
    if (!torn)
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
    const char *const own = locate(&fork_gate).path;
    const char *const slash = own ? strrchr(own, '/') : NULL;
    char path[PATH_MAX];
    void *handle = NULL;
    if (slash && snprintf(path, sizeof path, "%.*s/%s", (int)(slash - own), own, file) < PATH_MAX)
        handle = dlopen(path, RTLD_NOW);
    return handle ? handle : dlopen(file, RTLD_NOW);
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
