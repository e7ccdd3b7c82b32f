#include "commands/rows.h"

#include "base/numbers.h"
#include "commands/reduction.h"

static size_t group_of(const clutil_grid *grid)
{
    return clu_max(grid->group[grid->dimensions - 1], 1);
}

struct clu_ids clu_all_ids(const clutil_grid *grid)
{
    const size_t axis = grid->dimensions - 1;
    return (struct clu_ids){grid->offset[axis],
                            grid->offset[axis] + clu_round_up(grid->size[axis], group_of(grid))};
}

clutil_region clu_split_range(const clutil_split_access *split)
{
    const bool whole = split->size == SIZE_MAX && split->buffer;
    return clu_row(split->offset, whole ? split->buffer->size : split->size);
}

/* ---- Checking ---- */

static clutil_status check_rows(const clutil_arg *arg, bool writes, const clutil_grid *grid)
{
    const clutil_split_access *const split = &arg->as.split;
    const size_t bytes = clu_split_range(split).width, row = split->by.rows.size;
    if (row == 0 || bytes % row != 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "a row size of %zu bytes does not divide the %zu bytes that there are",
                           row, bytes);
    if (writes && split->by.rows.halo > 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "it has a halo but is written, so neighbours would write the same rows; "
                           "if it is only read, make it const or mark it CLUTIL_READ");
    if (arg->kind == CLUTIL_ARG_GROUP_ROWS && !grid->group[0] && !grid->group[1] && !grid->group[2])
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "CLUTIL_GROUP_ROWS needs a grid that names its group");
    return CLUTIL_OK;
}

clutil_status clu_split_check(const clutil_arg *arg, const struct clu_parameter *parameter,
                              const clutil_grid *grid, bool on_host)
{
    const clutil_split_access *const split = &arg->as.split;
    if (parameter->image_dimensions)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "it takes a whole image, which has no rows");
    if (parameter->kind != CLU_PARAMETER_BUFFER)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "it is no buffer, so it has no rows and no reduction");
    if (!split->buffer && !split->host)
        return clutil_refuse_null(on_host ? "host pointer" : "buffer");
    if (!split->buffer != on_host)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           on_host ? "clutil_parallel_launch has rows and reductions only for host "
                                     "arrays; launch on the context's queue for those of a buffer"
                                   : "it was given host memory, which is for "
                                     "clutil_parallel_launch, or for clutil_buffer_from_host");
    if (split->offset == SIZE_MAX)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "it was given a region with gaps, and not a range");
    const clutil_region range = clu_split_range(split);
    if (clu_region_check(&range, on_host ? SIZE_MAX - (uintptr_t)split->host : split->buffer->size,
                         on_host ? "the host's memory" : "the buffer"))
        return clutil_last_status();
    if (clu_arg_reduces(arg))
        return clu_reduction_check(arg, parameter);
    if (arg->kind == CLUTIL_ARG_MAPPED)
        return split->by.mapper.function ? CLUTIL_OK : clutil_refuse_null("range mapper");
    return check_rows(arg, clu_arg_writes(arg, parameter), grid);
}

/* A grid may be rounded up, by its author too, or be longer than some of its buffers. */
clutil_status clu_check_row_count(const struct clu_call *call)
{
    enum { MOST_PADDING = 1024, MOST_IDS_FOR_A_ROW = 4 };
    const size_t ids = call->grid.size[call->grid.dimensions - 1];
    size_t rows = 0;
    for (const clutil_arg *arg = call->args; arg < call->args + call->count; arg++) {
        if (arg->kind == CLUTIL_ARG_ROWS)
            rows =
                clu_max(rows, clu_split_range(&arg->as.split).width / arg->as.split.by.rows.size);
        else if (clu_arg_splits(arg) && !clu_arg_reduces(arg))
            return CLUTIL_OK;
    }
    if (rows == 0 || ids <= MOST_PADDING || (ids - MOST_PADDING) / MOST_IDS_FOR_A_ROW <= rows)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "kernel %s: the grid's last dimension has %zu work-items, but its buffers "
                       "have %zu rows at most; a row is what one id in that dimension touches",
                       call->label, ids, rows);
}

/* ---- From ids to bytes ---- */

static clutil_access access_to(const clutil_split_access *split, clutil_region region)
{
    /* An offset that overflows is left as it is, for the check of the access to refuse. */
    region.offset += region.offset <= SIZE_MAX - split->offset ? split->offset : 0;
    return (clutil_access){split->buffer, split->host, split->mode, true, region};
}

static clutil_access access_to_rows(const clutil_split_access *split, size_t begin, size_t end)
{
    const size_t row = split->by.rows.size;
    return access_to(split, clu_row(begin * row, (end - begin) * row));
}

static size_t periodic_accesses(const clutil_split_access *split, struct clu_ids ids, size_t rows,
                                clutil_access accesses[static 2])
{
    const size_t halo = split->by.rows.halo, count = ids.end - ids.begin;
    if (halo >= rows || count + 2 * halo >= rows) {
        accesses[0] = access_to_rows(split, 0, rows);
        return 1;
    }
    const size_t begin = (ids.begin + rows - halo) % rows, end = begin + count + 2 * halo;
    accesses[0] = access_to_rows(split, begin, clu_min(end, rows));
    if (end > rows)
        accesses[1] = access_to_rows(split, 0, end - rows);
    return 1 + (end > rows);
}

static size_t row_accesses(const clutil_arg *arg, const clutil_grid *grid, struct clu_ids ids,
                           size_t padding_begin, clutil_access accesses[static 2])
{
    const clutil_split_access *const split = &arg->as.split;
    const size_t rows = clu_split_range(split).width / split->by.rows.size;
    const size_t halo = clu_min(split->by.rows.halo, SIZE_MAX / 4);
    if (arg->kind == CLUTIL_ARG_PERIODIC_ROWS && halo > 0)
        return periodic_accesses(split, ids, rows, accesses);
    if (arg->kind == CLUTIL_ARG_GROUP_ROWS) {
        const size_t origin = clu_all_ids(grid).begin, group = group_of(grid);
        ids = (struct clu_ids){(ids.begin - origin) / group, (ids.end - origin) / group};
        padding_begin = ids.end;
    }
    const size_t end = clu_min(clu_min(ids.end, rows) + halo, rows);
    accesses[0] = access_to_rows(split, clu_min(ids.begin - clu_min(halo, ids.begin), end), end);
    /* Work-items that only round the grid up may write their rows, or leave them. */
    if (split->mode == CLUTIL_ACCESS_OVERWRITE && end > padding_begin)
        accesses[0].mode = CLUTIL_ACCESS_READ_WRITE;
    return 1;
}

size_t clu_accesses_of(const clutil_arg *arg, const clutil_grid *grid, struct clu_ids ids,
                       clutil_access accesses[static 2])
{
    if (!clu_arg_splits(arg)) {
        accesses[0] = arg->as.access;
        return 1;
    }
    const clutil_split_access *const split = &arg->as.split;
    const size_t axis = grid->dimensions - 1, padding_begin = grid->offset[axis] + grid->size[axis];
    if (clu_arg_reduces(arg) || ids.begin == ids.end)
        accesses[0] =
            access_to(split, clu_row(0, ids.begin < ids.end ? clu_split_range(split).width : 0));
    else if (arg->kind == CLUTIL_ARG_MAPPED)
        accesses[0] =
            access_to(split, split->by.mapper.function(ids.begin, clu_min(ids.end, padding_begin),
                                                       split->by.mapper.user));
    else
        return row_accesses(arg, grid, ids, padding_begin, accesses);
    return 1;
}

clutil_access clu_whole_access(const struct clu_call *call, size_t index)
{
    const clutil_arg *const arg = &call->args[index];
    if (!clu_arg_splits(arg))
        return arg->as.access;
    clutil_access accesses[2];
    if (clu_accesses_of(arg, &call->grid, clu_all_ids(&call->grid), accesses) == 2)
        accesses->region = clu_split_range(&arg->as.split);
    return accesses[0];
}

void clu_lower(struct clu_lowered *lowered, const struct clu_call *call, struct clu_ids ids)
{
    lowered->call = *call;
    lowered->call.args = lowered->args;
    for (size_t i = 0; i < call->count; i++) {
        lowered->args[i] = call->args[i];
        if (!clu_arg_splits(&call->args[i]))
            continue;
        clutil_access accesses[2];
        if (clu_accesses_of(&call->args[i], &call->grid, ids, accesses) == 2)
            lowered->args[call->count + lowered->call.extra_count++] =
                clutil_arg_access(CLUTIL_READ(accesses[1]));
        lowered->args[i] = clutil_arg_access(accesses[0]);
    }
}
