#include "submission/grid-guard.h"

#include "base/numbers.h"

#include <string.h>

void clu_guard_launch(struct clu_grid_guard *guard, const char *kernel, const clutil_grid *grid)
{
    const bool has_offset = grid->offset[0] || grid->offset[1] || grid->offset[2];
    const uint64_t name = clu_hash(0, kernel, strlen(kernel)) | 1;
    const uint64_t shape = clu_hash(clu_hash(has_offset, grid->size, sizeof grid->size),
                                    grid->group, sizeof grid->group);
    guard->mixed |= guard->kernel && (guard->kernel != name || guard->grid != shape);
    guard->kernel = name;
    guard->grid = shape;
}

bool clu_grids_clash(const struct clu_grid_guard *a, const struct clu_grid_guard *b)
{
    return a->kernel && b->kernel &&
           (a->mixed || b->mixed || (a->kernel == b->kernel && a->grid != b->grid));
}
