#include "submission/grid-guard.h"

#include "base/numbers.h"

#include <string.h>

static uint64_t hash_grid(const clutil_grid *grid)
{
    uint64_t hash = grid->offset[0] || grid->offset[1] || grid->offset[2] ? CLU_HASH_SPREAD : 0;
    for (size_t i = 0; i < CLU_LENGTH(grid->size); i++)
        hash = ((hash + grid->size[i]) * CLU_HASH_SPREAD + grid->group[i]) * CLU_HASH_SPREAD;
    return hash;
}

void clu_guard_launch(struct clu_grid_guard *guard, const char *kernel, const clutil_grid *grid)
{
    const uint64_t name = clu_hash(0, kernel, strlen(kernel)) | 1, shape = hash_grid(grid);
    guard->mixed |= guard->kernel && (guard->kernel != name || guard->grid != shape);
    guard->kernel = name;
    guard->grid = shape;
}

bool clu_grids_clash(const struct clu_grid_guard *a, const struct clu_grid_guard *b)
{
    return a->kernel && b->kernel &&
           (a->mixed || b->mixed || (a->kernel == b->kernel && a->grid != b->grid));
}

void clu_grid_remember(struct clu_grid_history *history, const struct clu_grid_guard *guard,
                       uint64_t next_id)
{
    /* A name's hash is always odd. */
    uint64_t *const last = &history->launches[guard->kernel / 2 % CLU_GRID_SLOTS];
    const uint64_t launch = guard->kernel ^ guard->grid;
    if (guard->mixed || (*last && *last != launch))
        history->calm_from = next_id;
    *last = launch;
}
