#include "commands/grid.h"

#include "base/numbers.h"

#include <string.h>

clutil_grid clutil_grid_1d(size_t n, size_t group)
{
    return (clutil_grid){.dimensions = 1, .size = {n, 1, 1}, .group = {group}};
}

clutil_grid clutil_grid_2d(size_t width, size_t height, size_t group_width, size_t group_height)
{
    return (clutil_grid){
        .dimensions = 2, .size = {width, height, 1}, .group = {group_width, group_height}};
}

clutil_grid clutil_grid_3d(size_t width, size_t height, size_t depth, size_t group_width,
                           size_t group_height, size_t group_depth)
{
    return (clutil_grid){.dimensions = 3,
                         .size = {width, height, depth},
                         .group = {group_width, group_height, group_depth}};
}

clutil_grid clutil_grid_offset(clutil_grid grid, size_t x, size_t y, size_t z)
{
    grid.offset[0] = x;
    grid.offset[1] = y;
    grid.offset[2] = z;
    return grid;
}

static clutil_status check_group(const size_t *group, const size_t *required,
                                 const struct clu_hardware *device)
{
    if (required[0] && memcmp(group, required, 3 * sizeof *group) != 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the group is %zu x %zu x %zu, but the kernel requires %zu x %zu x %zu",
                           group[0], group[1], group[2], required[0], required[1], required[2]);
    const size_t *const most = device->max_group_extent;
    const size_t most_items =
        required[0] ? device->max_required_group : device->facts.max_group_size;
    if (group[0] <= most[0] && group[1] <= most[1] && group[2] <= most[2] &&
        group[0] * group[1] * group[2] <= most_items)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "a group of %zu x %zu x %zu is too large for %s, which takes at most %zu "
                       "work-items, within %zu x %zu x %zu",
                       group[0], group[1], group[2], device->facts.name, most_items, most[0],
                       most[1], most[2]);
}

void clu_grid_choose_group(clutil_grid *grid, size_t most)
{
    enum { ENOUGH = 64 }; /* a larger group would only coarsen the cuts of a later dimension */
    for (size_t d = 0, items = 1; !grid->group[2]; items *= grid->group[d++]) {
        grid->group[d] =
            clu_max(items >= ENOUGH ? 1 : clu_min(most, d < 2 ? SIZE_MAX : ENOUGH) / items, 1);
        while (grid->size[d] % grid->group[d] != 0)
            grid->group[d]--;
    }
}

/* Drivers count groups in 32 bits, and those of CPUs all dimensions together. Past that they abort.
 */
static clutil_status check_group_count(clutil_grid grid, const struct clu_hardware *device)
{
    if (grid.size[0] * grid.size[1] * grid.size[2] <= UINT32_MAX)
        return CLUTIL_OK;
    clu_grid_choose_group(&grid, device->facts.max_group_size);
    for (size_t d = 0, groups = 1; d < 3; d++) {
        groups =
            (device->facts.kind == CLUTIL_DEVICE_CPU ? groups : 1) * (grid.size[d] / grid.group[d]);
        if (groups > UINT32_MAX)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "the grid has %zu work-groups or more, and %s takes fewer than 2^32",
                               groups, device->facts.name);
    }
    return CLUTIL_OK;
}

clutil_status clu_grid_fit(clutil_grid *grid, const struct clu_instance *instance,
                           const struct clu_hardware *device)
{
    if (grid->dimensions < 1 || grid->dimensions > 3)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "a grid has 1, 2 or 3 dimensions, not %u",
                           grid->dimensions);
    for (size_t d = grid->dimensions; d < 3; d++) {
        grid->size[d] = 1;
        grid->group[d] = grid->offset[d] = 0;
    }
    const size_t *const required = instance->required_group;
    const bool grouped = grid->group[0] || grid->group[1] || grid->group[2];
    size_t items = 1;
    for (size_t d = 0; d < 3; d++) {
        const size_t step = clu_max(grid->group[d], 1);
        size_t end = 0;
        if (grid->size[d] > SIZE_MAX / 2)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "the grid's size overflows: it was %td, as a signed number",
                               (ptrdiff_t)grid->size[d]);
        if (__builtin_mul_overflow(clu_divide_up(grid->size[d], step), step, &grid->size[d]) ||
            __builtin_add_overflow(grid->size[d], grid->offset[d], &end) ||
            __builtin_mul_overflow(items, grid->size[d], &items))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "the grid's size overflows size_t");
        grid->group[d] = grouped ? step : required[d];
        if (!grouped && required[d] && grid->size[d] % required[d] != 0)
            return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                               "the grid's size, %zu, is not a multiple of the group that the "
                               "kernel requires, %zu; name that group to round it up",
                               grid->size[d], required[d]);
    }
    if (items == 0)
        grid->dimensions = 0;
    if (grid->group[0] && check_group(grid->group, required, device) != CLUTIL_OK)
        return clutil_last_status();
    return items <= UINT32_MAX ? CLUTIL_OK : check_group_count(*grid, device);
}

size_t clu_grid_groups(const clutil_grid *grid)
{
    enum { USUAL_GROUP = 256 };
    const size_t group = grid->group[0] * grid->group[1] * grid->group[2];
    return clu_divide_up(grid->size[0] * grid->size[1] * grid->size[2],
                         group ? group : USUAL_GROUP);
}
