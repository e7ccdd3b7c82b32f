#include "prefault.h"

#include "equation.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older kernels refuse it */
#endif

enum {
    STEP = 2 << 20, /* a huge page; small, because other threads' mmap calls wait for a step */
    LEAST_BYTES = 16 * STEP,
};

void clb_prefault_run(struct clb_prefault *prefault)
{
    for (;;) {
        const size_t offset = atomic_fetch_add(&prefault->claimed, STEP);
        if (offset >= prefault->bytes ||
            madvise(prefault->begin + offset, STEP, MADV_POPULATE_WRITE) != 0)
            return;
    }
}

static bool is_resident(char *page)
{
    unsigned char state = 1;
    return mincore(page, 1, &state) != 0 || (state & 1);
}

size_t clb_prefault_start(struct clb_prefault *prefault, const clutil_level3_problem *problem)
{
    *prefault = (struct clb_prefault){0};
    const struct clb_view c = clb_equation_of(problem).c;
    const size_t bytes = c.rows * c.columns * clb_element_size(c.type);
    if (bytes < LEAST_BYTES || c.ld != (c.by_rows ? c.columns : c.rows) || c.triangle)
        return 0;

    const size_t skipped = -(uintptr_t)problem->c % STEP;
    const size_t steps = (bytes - skipped) / STEP;
    prefault->begin = (char *)problem->c + skipped;
    prefault->bytes = is_resident(prefault->begin + steps / 2 * STEP) ? 0 : steps * STEP;
    return prefault->bytes;
}

void clb_prefault_cancel(struct clb_prefault *prefault)
{
    prefault->claimed = prefault->bytes;
}
