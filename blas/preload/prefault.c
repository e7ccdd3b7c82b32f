#include "prefault.h"

#include <signal.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older kernels refuse it */
#endif

enum {
    STEP = 2 << 20, /* a huge page; small, because other threads' mmap calls wait for a step */
    LEAST_BYTES = 16 * STEP,
    CORES_PER_THREAD = 4, /* the rest are busy staging the inputs */
};

static void *populate(void *user)
{
    struct clb_prefault *const prefault = user;
    for (;;) {
        const size_t offset = atomic_fetch_add(&prefault->claimed, STEP);
        if (offset >= prefault->bytes ||
            madvise(prefault->begin + offset, STEP, MADV_POPULATE_WRITE) != 0)
            return NULL;
    }
}

static bool is_resident(char *page)
{
    unsigned char state = 1;
    return mincore(page, 1, &state) != 0 || (state & 1);
}

void clb_prefault_start(struct clb_prefault *prefault, const clutil_gemm_problem *problem,
                        size_t cores)
{
    *prefault = (struct clb_prefault){0};
    const size_t line = problem->layout == CLUTIL_ROW_MAJOR ? problem->n : problem->m;
    const size_t bytes = problem->m * problem->n * clb_element_size(problem->type);
    if (bytes < LEAST_BYTES || problem->ldc != line || problem->triangle)
        return;

    const size_t skipped = -(uintptr_t)problem->c % STEP;
    const size_t steps = (bytes - skipped) / STEP;
    prefault->begin = (char *)problem->c + skipped;
    prefault->bytes = steps * STEP;
    if (is_resident(prefault->begin + steps / 2 * STEP))
        return;

    sigset_t all, before; /* the program's signals are for the program's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (prefault->thread_count < CLB_PREFAULT_THREADS &&
           prefault->thread_count * CORES_PER_THREAD < cores &&
           pthread_create(&prefault->threads[prefault->thread_count], NULL, populate, prefault) ==
               0)
        prefault->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void clb_prefault_stop(struct clb_prefault *prefault)
{
    prefault->claimed = prefault->bytes;
    for (size_t i = 0; i < prefault->thread_count; i++)
        pthread_join(prefault->threads[i], NULL);
}
