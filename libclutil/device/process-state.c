#include "device/process-state.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HWLOC_PLUGINS "HWLOC_PLUGINS_PATH"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the next three */
static struct sigaction pocl_sigfpe;
static bool sigfpe_noted, sigfpe_given;

static pthread_once_t counted = PTHREAD_ONCE_INIT;
static size_t program_libraries; /* how many were loaded before any driver */

struct search {
    uintptr_t address;
    size_t libraries_before;
    const char *path;
};

static int match_library(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size;
    struct search *const search = user;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            search->path = library->dlpi_name;
            return 1;
        }
    }
    search->libraries_before++;
    return 0;
}

static void count_libraries(void)
{
    struct search nowhere = {0};
    dl_iterate_phdr(match_library, &nowhere);
    program_libraries = nowhere.libraries_before;
}

/* Another thread of the program may set a handler during a compile, and that one must stay. LLVM
 * counts as a driver's even if OpenGL loaded it earlier. */
static bool belongs_to_driver(const struct sigaction *action)
{
    struct search search = {.address = (uintptr_t)action->sa_handler};
    return dl_iterate_phdr(match_library, &search) &&
           (search.libraries_before >= program_libraries || strstr(search.path, "libLLVM"));
}

void clu_process_state_save(struct clu_process_state *saved)
{
    pthread_once(&counted, count_libraries);
    *saved = (struct clu_process_state){.hwloc_plugins = getenv(HWLOC_PLUGINS)};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &saved->actions[number]);
    sigaltstack(NULL, &saved->stack);
}

static void restore_action(int number, const struct sigaction *saved)
{
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0 || now.sa_handler == saved->sa_handler ||
        !belongs_to_driver(&now))
        return;
    if (number != SIGFPE || !sigfpe_given || now.sa_handler != pocl_sigfpe.sa_handler)
        sigaction(number, saved, NULL);
}

static void restore_variable(const char *name, const char *saved)
{
    const char *const now = getenv(name);
    if (now && !saved)
        unsetenv(name);
    else if (now && now != saved)
        setenv(name, saved, 1);
}

void clu_process_state_restore(const struct clu_process_state *saved)
{
    pthread_mutex_lock(&lock);
    for (int number = 1; number < NSIG; number++)
        restore_action(number, &saved->actions[number]);
    restore_variable(HWLOC_PLUGINS, saved->hwloc_plugins);
    pthread_mutex_unlock(&lock);

    stack_t now;
    if (sigaltstack(NULL, &now) == 0 && now.ss_sp != saved->stack.ss_sp)
        sigaltstack(&saved->stack, NULL);
}

void clu_note_driver_sigfpe(void)
{
    struct sigaction now;
    if (sigaction(SIGFPE, NULL, &now) != 0)
        return;
    struct search search = {.address = (uintptr_t)now.sa_handler};
    if (!dl_iterate_phdr(match_library, &search) || !strstr(search.path, "libpocl"))
        return;
    pthread_mutex_lock(&lock);
    pocl_sigfpe = now;
    sigfpe_noted = true;
    pthread_mutex_unlock(&lock);
}

void clu_give_driver_sigfpe(void)
{
    pthread_mutex_lock(&lock);
    if (sigfpe_noted && !sigfpe_given)
        sigfpe_given = sigaction(SIGFPE, &pocl_sigfpe, NULL) == 0;
    pthread_mutex_unlock(&lock);
}
