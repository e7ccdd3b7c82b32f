#include "gemm/enqueue.h"

#include "backends/operands.h"
#include "backends/selection/choice.h"
#include "gemm/elementwise.h"
#include "matrix/sizes.h"

enum { SCRATCH = 2, TEMPORARIES }; /* after a packed factor for each side */

#define LEAST_SIZE_CLASS (8 * CLB_MIB)
#define MOST_SIZE_CLASS (512 * CLB_MIB)

struct task {
    clutil_queue *queue;
    struct clb_problem problem;
    const struct clb_tile_kernel *kernel;
    struct clb_box panel; /* the size of one product */
    bool may_slice;
    bool has_plenty; /* of memory */
    clutil_buffer *temporaries[TEMPORARIES];
};

/* ---- Panels ---------------------------------------------------------------------------------- */

/* The product that a box covers, and the bytes of its temporaries. */
static struct clb_product product_of(const struct task *task, struct clb_box box,
                                     size_t bytes[TEMPORARIES])
{
    const struct clb_problem part = clb_problem_part(&task->problem, box);
    struct clb_product product = clb_problem_product(&part);
    product.a.stored = clb_stored_matrix(&part.operands[CLB_SIDE_A].matrix);
    product.b.stored = clb_stored_matrix(&part.operands[CLB_SIDE_B].matrix);
    product.c = clb_stored_matrix(&part.c);
    product.may_slice = task->may_slice;

    const struct clb_tile_kernel *const kernel = task->kernel;
    bytes[CLB_SIDE_A] = kernel->functions->packed_bytes(kernel, &product.a);
    bytes[CLB_SIDE_B] = kernel->functions->packed_bytes(kernel, &product.b);
    bytes[SCRATCH] = kernel->functions->scratch_bytes(kernel, &product);
    return product;
}

/* What the budget leaves beside the matrices' buffers. */
static size_t spare_bytes(const struct task *task)
{
    const clutil_device *const device = clutil_queue_device(task->queue);
    const struct clb_problem *const problem = &task->problem;
    clutil_buffer *wholes[] = {problem->operands[CLB_SIDE_A].matrix.buffer,
                               problem->operands[CLB_SIDE_B].matrix.buffer, problem->c.buffer};
    size_t spare = clutil_device_budget(device), offset = 0;
    for (size_t i = 0; i < 3; i++) {
        wholes[i] = clutil_buffer_whole(wholes[i], &offset);
        if (i == 0 || (wholes[i] != wholes[0] && wholes[i] != wholes[i - 1]))
            spare -= clb_min(spare, clutil_buffer_footprint(clutil_buffer_size(wholes[i])));
    }
    return spare;
}

static bool panel_fits(const struct task *task, size_t room)
{
    const size_t largest = clutil_device_describe(task->kernel->device)->max_buffer_size;
    size_t bytes[TEMPORARIES], total = 0;
    product_of(task, task->panel, bytes);
    for (size_t i = 0; i < TEMPORARIES; i++) {
        if (bytes[i] > largest)
            return false;
        if (bytes[i] != 0)
            total = clb_add(total, clutil_buffer_footprint(bytes[i]));
    }
    return total <= room;
}

/* Halves the longest edge until the temporaries fit. */
static bool choose_panel(struct task *task, size_t room)
{
    struct clb_box *const panel = &task->panel;
    *panel = (struct clb_box){{0, 0, task->problem.m, task->problem.n}, 0, task->problem.k};
    if (task->kernel->max_depth != 0)
        panel->depth =
            clb_piece_length(panel->depth, clb_divide_up(panel->depth, task->kernel->max_depth),
                             task->kernel->granule);
    task->may_slice = true;
    if (panel_fits(task, room))
        return true;
    task->may_slice = false;
    while (!panel_fits(task, room)) {
        size_t *longest = &panel->depth;
        if (panel->rect.columns > *longest)
            longest = &panel->rect.columns;
        if (panel->rect.rows > *longest)
            longest = &panel->rect.rows;
        if (*longest == 1)
            return false;
        *longest = clb_piece_length(*longest, 2, task->kernel->granule);
    }
    return true;
}

static bool is_cut(const struct task *task)
{
    return task->panel.rect.rows < task->problem.m || task->panel.rect.columns < task->problem.n ||
           task->panel.depth < task->problem.k;
}

/* ---- Commands -------------------------------------------------------------------------------- */

/* The pool reuses only blocks of the very size, and allocating takes milliseconds. So products of
 * many shapes, as in a factorisation, share a few sizes. */
static size_t size_class(size_t bytes)
{
    size_t size = LEAST_SIZE_CLASS;
    while (size < bytes)
        size *= 2;
    return bytes == 0 || size > MOST_SIZE_CLASS ? bytes : size;
}

static clutil_status multiply_box(struct task *task, struct clb_box box)
{
    size_t bytes[TEMPORARIES];
    struct clb_product product = product_of(task, box, bytes);
    clutil_buffer **const uses[] = {&product.a.packed, &product.b.packed, &product.scratch};
    for (size_t i = 0; i < TEMPORARIES; i++) {
        if (clb_reserve(clutil_queue_context(task->queue), &task->temporaries[i],
                        task->has_plenty ? size_class(bytes[i]) : bytes[i]))
            return clutil_last_status();
        *uses[i] = bytes[i] != 0 ? task->temporaries[i] : NULL;
    }

    /* Boxes go down C's columns, so a packed factor is often still there from the one before. */
    const bool has_a = box.rect.column != 0 && task->panel.rect.rows == task->problem.m;
    const bool has_b = box.rect.row != 0;
    const struct clb_tile_kernel *const kernel = task->kernel;
    if ((product.a.packed && !has_a && kernel->functions->pack(kernel, task->queue, &product.a)) ||
        (product.b.packed && !has_b && kernel->functions->pack(kernel, task->queue, &product.b)))
        return clutil_last_status();
    return kernel->functions->multiply(kernel, task->queue, &product);
}

static clutil_status multiply_panels(struct task *task)
{
    const struct clb_problem *const problem = &task->problem;
    const struct clb_box panel = task->panel;
    for (size_t k = 0; k < problem->k; k += panel.depth)
        for (size_t column = 0; column < problem->n; column += panel.rect.columns)
            for (size_t row = 0; row < problem->m; row += panel.rect.rows) {
                const struct clb_rect rect = {row, column,
                                              clb_min(panel.rect.rows, problem->m - row),
                                              clb_min(panel.rect.columns, problem->n - column)};
                const struct clb_box box = {rect, k, clb_min(panel.depth, problem->k - k)};
                const clutil_status status = multiply_box(task, box);
                if (status != CLUTIL_OK)
                    return status;
            }
    return CLUTIL_OK;
}

static clutil_status enqueue_nothing(const clutil_foreign_call *call, void *data)
{
    (void)call;
    (void)data;
    return CLUTIL_OK;
}

clutil_status clb_enqueue_join(clutil_queue *queue, const struct clb_matrix *c)
{
    const clutil_access access = clb_matrix_access(c, CLUTIL_ACCESS_READ);
    return clutil_foreign(queue, "gemm", &access, 1, enqueue_nothing, NULL, 0);
}

static clutil_status multiply(struct task *task)
{
    const struct clb_problem *const problem = &task->problem;
    const struct clb_shape shape = {problem->m, problem->n, problem->k,
                                    !clb_scalar_is(problem->beta, 0)};
    const size_t spare = spare_bytes(task);
    clutil_device *const device = clutil_queue_device(task->queue);
    task->kernel = clb_residue_kernel_for(device, problem->precision, shape, spare, true);
    if (!task->kernel)
        task->kernel = clb_whole_kernel_for(device, problem->precision, shape);
    if (!task->kernel)
        return clutil_last_status();
    /* Half of what is spare leaves room for the next multiply to be issued while this one runs. */
    const bool fits = choose_panel(task, spare / 2) || choose_panel(task, spare);
    if (!fits || (is_cut(task) && clb_problem_needs_more_than(&task->problem, spare)))
        return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                           "a, b and c leave %zu bytes of the device's budget, which is too little "
                           "to work in: see CLUTIL_MEMORY",
                           spare);
    task->has_plenty =
        spare >= 128 * LEAST_SIZE_CLASS && !is_cut(task) && panel_fits(task, spare / 8) &&
        clutil_device_describe(task->kernel->device)->max_buffer_size >= MOST_SIZE_CLASS;
    /* The kernels take a real beta. */
    if (task->problem.beta.imaginary != 0) {
        if (clb_enqueue_merge(task->queue, &task->problem, NULL))
            return clutil_last_status();
        task->problem.beta = CLB_ONE;
    }
    const clutil_status status = multiply_panels(task);
    clb_release(task->temporaries, TEMPORARIES);
    if (status ||
        (task->panel.rect.rows == task->problem.m && task->panel.rect.columns == task->problem.n))
        return status;
    return clb_enqueue_join(task->queue, &task->problem.c);
}

clutil_status clb_enqueue_product(clutil_queue *queue, const struct clb_problem *problem)
{
    return multiply(&(struct task){.queue = queue, .problem = *problem});
}
