/* A problem is halved until what is left on its diagonal is small. So nearly all of the arithmetic
 * goes to a few large gemms. */
#include "level3/buffers.h"

#include "backends/helpers.h"
#include "gemm/elementwise.h"
#include "gemm/enqueue.h"
#include "level3/blocks.h"
#include "level3/triangular.h"
#include "matrix/callback.h"
#include "matrix/sizes.h"

/* A symmetric block up to this order is treated as a dense one, in a temporary. */
enum { CPU_DENSE_ORDER = 256, GPU_DENSE_ORDER = 2048, TEMPORARIES_IN_BUDGET = 16 };

static size_t base_order(const clutil_device *device, const struct clb_problem *problem)
{
    if (clb_is_in_place(problem->routine))
        return clb_triangular_shape(device, CLB_TRIANGULAR, problem->precision).order;
    size_t order = clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU ? CPU_DENSE_ORDER
                                                                             : GPU_DENSE_ORDER;
    while (order > 1 && order * order * problem->c.element_size >
                            clutil_device_budget(device) / TEMPORARIES_IN_BUDGET)
        order /= 2;
    return order;
}

/* symm and hemm: write out the square factor, and multiply by that. */
static clutil_status multiply_mirrored(clutil_queue *queue, const struct clb_problem *problem,
                                       const struct clb_matrix *dense)
{
    struct clb_problem gemm = *problem;
    gemm.operands[problem->square.side].matrix = *dense;
    const clutil_status status = clb_enqueue_mirror(queue, problem, dense->buffer);
    return status ? status : clb_enqueue_product(queue, &gemm);
}

/* The updates: make both triangles, and merge one. */
static clutil_status update_triangle(clutil_queue *queue, const struct clb_problem *problem,
                                     const struct clb_matrix *dense)
{
    struct clb_problem gemm = *problem;
    gemm.c = *dense;
    gemm.triangle = CLB_WHOLE;
    gemm.beta = CLB_ZERO;
    const struct clb_problem second = clb_second_product(&gemm);
    if (clb_enqueue_product(queue, &gemm) ||
        (clb_is_rank_2k(problem->routine) && clb_enqueue_product(queue, &second)))
        return clutil_last_status();
    return clb_enqueue_merge(queue, problem, dense->buffer);
}

static clutil_status enqueue_base(clutil_queue *queue, const struct clb_problem *problem)
{
    if (clb_is_in_place(problem->routine))
        return clb_enqueue_triangular(queue, problem);
    const bool mirrors = clb_has_square(problem->routine);
    struct clb_matrix dense = clb_dense_like(
        mirrors ? &problem->operands[problem->square.side].matrix : &problem->c, NULL);
    dense.buffer = clutil_buffer_create(clutil_queue_context(queue), clb_matrix_bytes(&dense));
    if (!dense.buffer)
        return clutil_last_status();
    const clutil_status status =
        (mirrors ? multiply_mirrored : update_triangle)(queue, problem, &dense);
    clutil_buffer_release(dense.buffer);
    return status;
}

static clutil_status enqueue_part(const struct clb_problem *problem, void *queue)
{
    if (problem->routine == CLUTIL_LEVEL3_GEMM && problem->triangle == CLB_WHOLE)
        return clb_enqueue_product(queue, problem);
    const size_t base = base_order(clutil_queue_device(queue), problem);
    if (clb_along(problem) <= base)
        return enqueue_base(queue, problem);

    const size_t half = clb_round_up(clb_divide_up(clb_along(problem), 2), base);
    const struct clb_blocking halves = {
        half, problem->triangle == CLB_WHOLE ? clb_across(problem) : half, 1};
    clutil_status status = CLUTIL_OK;
    for (struct clb_block block = {0}; !status && clb_next_block(problem, halves, &block);)
        status = clb_for_each_part(problem, block.rect, problem->k, enqueue_part, queue);
    return status;
}

clutil_status clb_enqueue_parts(clutil_queue *queue, const struct clb_problem *problem)
{
    return enqueue_part(problem, queue);
}

/* ---- The task: a graph chooses its device and its buffers later ------------------------------ */

static clutil_status run(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    struct clb_problem problem = *(const struct clb_problem *)data;
    problem.c.buffer = *buffers;
    for (enum clb_side side = CLB_SIDE_A; side <= CLB_SIDE_B; side++)
        problem.operands[side].matrix.buffer =
            clb_problem_has_input(&problem, side) ? *++buffers : problem.c.buffer;
    if (clb_check_places(&problem, queue))
        return clutil_last_status();
    if (clb_problem_only_scales(&problem))
        return clb_enqueue_merge(queue, &problem, NULL);
    const clutil_status status = enqueue_part(&problem, queue);
    if (status || problem.routine == CLUTIL_LEVEL3_GEMM ||
        clb_along(&problem) <= base_order(clutil_queue_device(queue), &problem))
        return status;
    return clb_enqueue_join(queue, &problem.c);
}

static bool has_precision(const clutil_device *device, const void *data)
{
    const struct clb_problem *const problem = data;
    return clutil_device_describe(device)->has_double || !clb_is_double(problem->precision);
}

static bool any_device_has_precision(clutil_context *context, const struct clb_problem *problem)
{
    for (size_t i = 0; i < clutil_device_count(context); i++)
        if (has_precision(clutil_device_at(context, i), problem))
            return true;
    return false;
}

clutil_status clb_enqueue_task(clutil_queue *queue, const struct clb_problem *problem,
                               const clutil_device *owner)
{
    static const char *const labels[] = {"gemm",  "symm",  "hemm", "syrk", "herk",
                                         "syr2k", "her2k", "trmm", "trsm"};
    clutil_context *const context = clutil_queue_context(queue);
    if (!any_device_has_precision(context, problem))
        return clb_require_precision(clutil_device_at(context, 0), problem->precision);

    clutil_access accesses[3];
    const size_t count = clb_problem_accesses(problem, accesses);
    const clutil_task_options options = {sizeof options, clb_problem_flops(problem), owner,
                                         .can_run = has_precision};
    return clutil_task(queue, labels[problem->routine], accesses, count, run, problem,
                       sizeof *problem, &options);
}

clutil_status clb_enqueue(const struct clb_arguments *arguments)
{
    CLB_NO_CANCELLATION;
    if (!arguments->queue)
        return clutil_refuse_null("queue");
    struct clb_problem problem;
    clutil_status status = clb_problem_read(&problem, arguments);
    if (status != CLUTIL_OK)
        return status;
    if (!clb_problem_changes_nothing(&problem))
        status = clb_enqueue_task(arguments->queue, &problem, NULL);
    return status ? clutil_fail(status, "%s: %s", arguments->function, clutil_last_error())
                  : clutil_succeed();
}
