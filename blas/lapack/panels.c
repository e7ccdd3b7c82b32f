#include "lapack/panels.h"

#include "lapack/views.h"
#include "matrix/parallel.h"
#include "matrix/sizes.h"

#include <stdlib.h>

enum { LINE = 32, CACHE_SETS = 512, STRIP = 64 };

/* Columns are aligned, and do not all fall into one set of a cache. */
size_t clb_leading_dimension(const struct clb_factors *factors)
{
    const size_t ld = clb_round_up(clb_shape_of(&factors->a).rows, LINE);
    return ld % CACHE_SETS == 0 ? ld + LINE : ld;
}

/* It has room for a whole panel's width, so that the pool has few sizes to keep. */
static struct clb_matrix allocate(struct clb_worker *worker, const struct clb_factors *factors,
                                  size_t rows, size_t ld, size_t element_size)
{
    struct clb_matrix matrix = {
        .element_size = element_size, .rect = {0, 0, rows, factors->width}, .ld = ld};
    CLB_DO(worker, allocate, &matrix);
    return matrix;
}

static struct clb_matrix allocate_square(struct clb_worker *worker,
                                         const struct clb_factors *factors)
{
    return allocate(worker, factors, factors->width, factors->width,
                    clb_element_size(factors->precision));
}

static void release(const struct clb_matrix *matrix)
{
    clb_release(&matrix->buffer, 1);
    free(matrix->data);
}

void clb_held_create(struct clb_held *held, struct clb_worker *worker,
                     const struct clb_factors *factors, size_t first, size_t columns)
{
    const struct clb_matrix a =
        allocate(worker, factors, clb_shape_of(&factors->a).rows, clb_leading_dimension(factors),
                 clb_element_size(factors->precision));
    *held = (struct clb_held){{first, .a = clb_columns(a, 0, columns)}, .worker = worker};
}

void clb_held_equip(struct clb_held *held, const struct clb_factors *factors, struct clb_step step)
{
    struct clb_panel *const panel = &held->panel;
    if (factors->scalars.data && panel->scalars.ld == 0)
        panel->scalars = allocate(held->worker, factors, 1, 1, factors->scalars.element_size);
    if (step.kind == CLB_REFLECT && panel->v.ld == 0) {
        panel->v =
            allocate(held->worker, factors, panel->a.rect.rows, panel->a.ld, panel->a.element_size);
        panel->inverse_t = allocate_square(held->worker, factors);
    }
}

void clb_held_release(struct clb_held *held)
{
    release(&held->panel.a);
    release(&held->panel.scalars);
    release(&held->panel.v);
    release(&held->panel.inverse_t);
    *held = (struct clb_held){0};
}

static void load_rows(struct clb_worker *worker, const struct clb_panel *panel,
                      const struct clb_factors *factors, size_t top, size_t bottom)
{
    if (top >= bottom)
        return;
    const struct clb_matrix to = clb_rows(panel->a, top, bottom);
    const struct clb_view from = clb_subview(
        factors->a, (struct clb_rect){top, panel->first, bottom - top, to.rect.columns});
    CLB_DO(worker, load, &to, &from);
}

struct clb_panel clb_held_ready(struct clb_held *held, const struct clb_factors *factors,
                                struct clb_step step, size_t top)
{
    const size_t first = held->panel.first, end = clb_min(first + factors->width, factors->count);
    clb_held_equip(held, factors, step);
    const struct clb_panel panel = clb_part_of_panel(&held->panel, 0, end - first);
    if (step.kind != CLB_SWAP) {
        const size_t bottom = step.triangle == CLUTIL_UPPER ? end : panel.a.rect.rows;
        top = step.triangle == CLUTIL_UPPER ? 0 : clb_max(top, first);
        if (held->top == held->bottom)
            held->top = held->bottom = top;
        load_rows(held->worker, &panel, factors, top, held->top);
        load_rows(held->worker, &panel, factors, held->bottom, bottom);
        held->top = clb_min(held->top, top);
        held->bottom = clb_max(held->bottom, bottom);
    }
    if (factors->scalars.data && !held->has_scalars)
        CLB_DO(held->worker, load, &panel.scalars,
               &(struct clb_view){.stored = clb_columns(factors->scalars, first, end)});
    held->has_scalars = true;
    if (step.kind == CLB_REFLECT && !held->has_reflectors) {
        clb_form_reflectors(held->worker, &panel);
        held->has_reflectors = true;
    }
    return panel;
}

struct swaps {
    const struct clb_factors *factors;
    size_t begin, end; /* of the pivots */
    bool backward;
};

static void swap_strip(size_t index, const void *user)
{
    const struct swaps *const swaps = user;
    const struct clb_factors *const factors = swaps->factors;
    const size_t strips = clb_divide_up(factors->width, STRIP);
    const size_t next_panel = (index / strips + 1) * factors->width,
                 first = next_panel - factors->width + index % strips * STRIP;
    const struct clb_view strip =
        clb_subview(factors->a, (struct clb_rect){0, first, clb_shape_of(&factors->a).rows,
                                                  clb_min(STRIP, next_panel - first)});
    const size_t begin = clb_max(swaps->begin, next_panel);
    clb_swap_rows(&strip, (const int *)(const void *)factors->scalars.data + begin, begin,
                  swaps->end, swaps->backward);
}

void clb_swap_stored(clutil_context *context, struct clb_factors *factors, size_t end,
                     size_t threads)
{
    const struct swaps swaps = {factors, clb_min(end, factors->swapped),
                                clb_max(end, factors->swapped), end < factors->swapped};
    if (end != factors->swapped)
        clb_in_parallel(context, "swap rows", threads,
                        (swaps.end - 1) / factors->width * clb_divide_up(factors->width, STRIP),
                        swap_strip, &swaps);
    factors->swapped = end;
}

void clb_scratch_create(struct clb_scratch *scratch, struct clb_worker *worker,
                        const struct clb_factors *factors)
{
    *scratch = (struct clb_scratch){.product = allocate_square(worker, factors)};
}

void clb_scratch_release(struct clb_scratch *scratch)
{
    release(&scratch->product);
    clb_release((clutil_buffer *[]){scratch->meeting, scratch->positions}, 2);
    *scratch = (struct clb_scratch){0};
}
