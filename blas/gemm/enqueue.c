#include "gemm/enqueue.h"

#include "backends/selection/choice.h"
#include "gemm/elementwise.h"
#include "gemm/feeder.h"
#include "matrix/callback.h"
#include "matrix/sizes.h"

enum { SCRATCH = 2, TEMPORARIES }; /* after a packed factor for each side */

struct task {
    clutil_queue *queue;
    struct clb_problem problem;
    clutil_buffer *operands[2], *c;
    const struct clb_tile_kernel *kernel;
    struct clb_box panel; /* the size of one product */
    bool may_slice;
    clutil_buffer *temporaries[TEMPORARIES];
};

/* ---- Checks ---------------------------------------------------------------------------------- */

struct place {
    clutil_buffer *whole;
    size_t offset;
};

static clutil_status locate(struct place *place, const struct task *task, clutil_buffer *buffer,
                            const struct clb_matrix *matrix, char name)
{
    if (!buffer) {
        const clutil_status status = clutil_refuse_null("buffer");
        return clutil_fail(status, "%c: %s", name, clutil_last_error());
    }
    if (clutil_buffer_context(buffer) != clutil_queue_context(task->queue))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c and the queue belong to different contexts",
                           name);
    if (clutil_buffer_size(buffer) < clb_matrix_span(matrix))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%c has %zu bytes, but its matrix needs %zu",
                           name, clutil_buffer_size(buffer), clb_matrix_span(matrix));
    place->whole = clutil_buffer_whole(buffer, &place->offset);
    if (place->offset % matrix->element_size != 0)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%c is a view whose offset is not a multiple of an element's %zu bytes",
                           name, matrix->element_size);
    return CLUTIL_OK;
}

static clutil_status check_buffers(const struct task *task, clutil_layout layout)
{
    const struct clb_problem *const problem = &task->problem;
    struct place c = {0}, operand = {0};
    if (locate(&c, task, task->c, &problem->c, 'c'))
        return clutil_last_status();
    if (clb_problem_only_scales(problem))
        return CLUTIL_OK;
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++) {
        const char name = clb_side_name(side, layout);
        if (locate(&operand, task, task->operands[side], &problem->operands[side].matrix, name))
            return clutil_last_status();
        if (operand.whole == c.whole &&
            clb_problem_overlaps(problem, side, operand.offset, c.offset))
            return clutil_fail(CLUTIL_ERROR_ARGUMENT, "c overlaps %c", name);
    }
    return CLUTIL_OK;
}

/* ---- Panels ---------------------------------------------------------------------------------- */

static struct clb_stored stored_in(clutil_buffer *buffer, const struct clb_matrix *matrix)
{
    return (struct clb_stored){buffer, matrix->rect.column * matrix->ld + matrix->rect.row,
                               matrix->ld};
}

/* The product that a box covers, and the bytes of its temporaries. */
static struct clb_product product_of(const struct task *task, struct clb_box box,
                                     size_t bytes[TEMPORARIES])
{
    const struct clb_problem part = clb_problem_part(&task->problem, box);
    struct clb_product product = clb_problem_product(&part);
    product.a.stored = stored_in(task->operands[CLB_SIDE_A], &part.operands[CLB_SIDE_A].matrix);
    product.b.stored = stored_in(task->operands[CLB_SIDE_B], &part.operands[CLB_SIDE_B].matrix);
    product.c = stored_in(task->c, &part.c);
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
    clutil_buffer *wholes[] = {task->operands[CLB_SIDE_A], task->operands[CLB_SIDE_B], task->c};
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

static clutil_status multiply_box(struct task *task, struct clb_box box)
{
    size_t bytes[TEMPORARIES];
    struct clb_product product = product_of(task, box, bytes);
    clutil_buffer **const uses[] = {&product.a.packed, &product.b.packed, &product.scratch};
    for (size_t i = 0; i < TEMPORARIES; i++) {
        if (clb_reserve(clutil_queue_context(task->queue), &task->temporaries[i], bytes[i]))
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

/* A last command that reads all of C, so that its future covers every panel. */
static clutil_status join_panels(const struct task *task)
{
    const struct clb_matrix *const c = &task->problem.c;
    if (task->panel.rect.rows == task->problem.m && task->panel.rect.columns == task->problem.n)
        return CLUTIL_OK;
    const clutil_access access =
        CLUTIL_READ(CLUTIL_REGION(task->c, clb_region_of(c->rect, c->ld, c->element_size)));
    return clutil_foreign(task->queue, "gemm", &access, 1, enqueue_nothing, NULL, 0);
}

static clutil_status multiply(struct task *task)
{
    task->kernel = clb_whole_kernel_for(clutil_queue_device(task->queue), task->problem.precision,
                                        task->problem.m, task->problem.n, task->problem.k);
    if (!task->kernel)
        return clutil_last_status();
    /* Half of what is spare leaves room for the next multiply to be issued while this one runs. */
    const size_t spare = spare_bytes(task);
    const bool fits = choose_panel(task, spare / 2) || choose_panel(task, spare);
    if (!fits || (is_cut(task) && clb_problem_needs_more_than(&task->problem, spare)))
        return clutil_fail(CLUTIL_ERROR_DEVICE_MEMORY,
                           "a, b and c leave %zu bytes of the device's budget, which is too little "
                           "to work in: see CLUTIL_MEMORY",
                           spare);
    /* The kernels take a real beta. */
    if (task->problem.beta.imaginary != 0) {
        if (clb_enqueue_scale(task->queue, &task->problem, task->c))
            return clutil_last_status();
        task->problem.beta = CLB_ONE;
    }
    const clutil_status status = multiply_panels(task);
    clb_release(task->temporaries, TEMPORARIES);
    return status ? status : join_panels(task);
}

/* ---- The call, as a routine: a graph chooses its device and its buffers later --------------- */

struct call {
    struct clb_problem problem;
    clutil_layout layout;
};

enum { ACCESS_C, ACCESS_OPERANDS, ACCESSES = ACCESS_OPERANDS + 2 };

static clutil_status run(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    const struct call *const call = data;
    if (clb_problem_only_scales(&call->problem))
        return clb_enqueue_scale(queue, &call->problem, buffers[ACCESS_C]);
    struct task task = {.queue = queue,
                        .problem = call->problem,
                        .operands = {buffers[ACCESS_OPERANDS], buffers[ACCESS_OPERANDS + 1]},
                        .c = buffers[ACCESS_C]};
    return check_buffers(&task, call->layout) ? clutil_last_status() : multiply(&task);
}

static bool has_precision(const clutil_device *device, const void *data)
{
    const struct call *const call = data;
    return clutil_device_describe(device)->has_double || !clb_is_double(call->problem.precision);
}

static bool any_device_has_precision(clutil_context *context, const struct call *call)
{
    for (size_t i = 0; i < clutil_device_count(context); i++)
        if (has_precision(clutil_device_at(context, i), call))
            return true;
    return false;
}

static clutil_access access_to(clutil_buffer *buffer, const struct clb_matrix *matrix,
                               clutil_access_mode mode)
{
    const clutil_region region = clb_region_of(matrix->rect, matrix->ld, matrix->element_size);
    return clutil_access_as(CLUTIL_REGION(buffer, region), mode);
}

static clutil_status issue(const struct task *task, clutil_layout layout)
{
    const struct clb_problem *const problem = &task->problem;
    const bool unread = clb_scalar_is(problem->beta, 0);
    clutil_access accesses[ACCESSES] = {access_to(
        task->c, &problem->c, unread ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE)};
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++)
        accesses[ACCESS_OPERANDS + side] =
            access_to(task->operands[side], &problem->operands[side].matrix, CLUTIL_ACCESS_READ);
    const struct call call = {*problem, layout};
    const clutil_task_options options = {sizeof options,
                                         .operations = 2.0 * (double)problem->m *
                                                       (double)problem->n * (double)problem->k,
                                         .can_run = has_precision};
    clutil_context *const context = clutil_queue_context(task->queue);
    if (!any_device_has_precision(context, &call))
        return clb_require_precision(clutil_device_at(context, 0), problem->precision);
    return clutil_task(task->queue, "gemm", accesses,
                       clb_problem_only_scales(problem) ? ACCESS_OPERANDS : ACCESSES, run, &call,
                       sizeof call, &options);
}

clutil_status clb_enqueue(clutil_queue *queue, const clutil_gemm_problem *given, clutil_buffer *a,
                          clutil_buffer *b, clutil_buffer *c, const char *function)
{
    CLB_NO_CANCELLATION;
    if (!queue)
        return clutil_refuse_null("queue");
    const bool swapped = given->layout == CLUTIL_ROW_MAJOR;
    struct task task = {.queue = queue, .operands = {swapped ? b : a, swapped ? a : b}, .c = c};
    if (clb_problem_read(&task.problem, given, &(struct clb_names){function, "trans_a", "m"}))
        return CLUTIL_ERROR_ARGUMENT;
    if (task.problem.m == 0 || task.problem.n == 0)
        return clutil_succeed();

    clutil_status status = check_buffers(&task, given->layout);
    if (status == CLUTIL_OK && !clb_problem_changes_nothing(&task.problem))
        status = issue(&task, given->layout);
    return status ? clutil_fail(status, "%s: %s", function, clutil_last_error()) : clutil_succeed();
}
