/* What a failure leaves undone is a few smaller multiplies, and each is solved like the first: by
 * the devices that remain, or else by the caller's fallback. */
#include "gemm/solve.h"

#include "gemm/merge.h"
#include "gemm/pipeline.h"
#include "matrix/callback.h"
#include "matrix/fp-state.h"
#include "matrix/sizes.h"

#include <math.h>
#include <stdlib.h>

struct call {
    struct clb_device_set set;
    clutil_gemm_options options;
    clutil_progress progress; /* the caller's; options.progress leads to it */
    void *progress_user;
    fenv_t callers_fp_state; /* in which its callbacks run */
    double fallback_flops;   /* of the work that no device did */
};

static clutil_status solve(struct call *call, const struct clb_problem *problem,
                           const clutil_gemm_options *reporting);

static clutil_status call_back(struct call *call, const char *name,
                               clutil_routine_function function, const void *data)
{
    fesetenv(&call->callers_fp_state);
    const clutil_status status = clb_call_back(call->set.context, name, function, data);
    call->callers_fp_state = clb_use_default_fp_state();
    return status;
}

/* ---- The fallback ---------------------------------------------------------------------------- */

union any_scalar {
    float floats[2];
    double doubles[2];
};

static union any_scalar write_scalar(struct clb_scalar scalar, enum clb_precision precision)
{
    if (clb_is_double(precision))
        return (union any_scalar){.doubles = {scalar.real, scalar.imaginary}};
    return (union any_scalar){.floats = {(float)scalar.real, (float)scalar.imaginary}};
}

static clutil_transpose transpose_of(const struct clb_input *operand)
{
    if (operand->conjugated)
        return CLUTIL_CONJ_TRANS;
    return operand->transposed ? CLUTIL_TRANS : CLUTIL_NO_TRANS;
}

struct fallback_call {
    const clutil_gemm_options *options;
    const clutil_gemm_problem *part;
};

static clutil_status run_fallback(clutil_queue *queue, clutil_buffer *const *buffers,
                                  const void *data)
{
    (void)queue, (void)buffers;
    const struct fallback_call *const call = data;
    return call->options->fallback(call->part, call->options->fallback_user);
}

/* Each of the problem's matrices is one piece. */
static clutil_status call_fallback(struct call *call, const struct clb_problem *problem)
{
    const union any_scalar alpha = write_scalar(problem->alpha, problem->precision);
    const union any_scalar beta = write_scalar(problem->beta, problem->precision);
    const struct clb_piece a = clb_matrix_piece_at(&problem->operands[CLB_SIDE_A].matrix, 0, 0);
    const struct clb_piece b = clb_matrix_piece_at(&problem->operands[CLB_SIDE_B].matrix, 0, 0);
    const struct clb_piece c = clb_matrix_piece_at(&problem->c, 0, 0);
    const clutil_gemm_problem part = {
        .size = sizeof part,
        .type = problem->type,
        .layout = CLUTIL_COL_MAJOR,
        .trans_a = transpose_of(&problem->operands[CLB_SIDE_A]),
        .trans_b = transpose_of(&problem->operands[CLB_SIDE_B]),
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .alpha = &alpha,
        .beta = &beta,
        .a = a.data,
        .b = b.data,
        .c = c.data,
        .lda = a.ld,
        .ldb = b.ld,
        .ldc = c.ld,
        .triangle = problem->triangle,
    };
    call->fallback_flops += 2 * (double)part.m * (double)part.n * (double)part.k;
    return call_back(call, "the fallback", run_fallback,
                     &(struct fallback_call){&call->options, &part});
}

/* Blocked matrices go block by block. They are never transposed, and their blocks match. */
static clutil_status fall_back_by_pieces(struct call *call, const struct clb_problem *problem)
{
    if (problem->c.block_rows == 0)
        return call_fallback(call, problem);
    const struct clb_matrix *const a = &problem->operands[CLB_SIDE_A].matrix;
    for (struct clb_piece piece = {0}; clb_matrix_next_piece(&problem->c, &piece);)
        for (struct clb_box box = {.rect = piece.rect}; box.k_begin < problem->k;
             box.k_begin += box.depth) {
            box.depth = clb_matrix_piece_at(a, 0, box.k_begin).rect.columns;
            const struct clb_problem part = clb_problem_part(problem, box);
            const clutil_status status = call_fallback(call, &part);
            if (status != CLUTIL_OK)
                return status;
        }
    return CLUTIL_OK;
}

static clutil_status await_matrices(struct call *call, const struct clb_problem *problem)
{
    const bool reads_c = !clb_scalar_is(problem->beta, 0);
    clutil_access accesses[3] = {clb_matrix_access(&problem->c, reads_c ? CLUTIL_ACCESS_READ_WRITE
                                                                        : CLUTIL_ACCESS_OVERWRITE)};
    size_t count = 1;
    for (size_t side = 0; side < 2 && !clb_problem_only_scales(problem); side++)
        accesses[count++] = clb_matrix_access(&problem->operands[side].matrix, CLUTIL_ACCESS_READ);
    return clb_await_host(call->set.context, accesses, count);
}

static clutil_status fall_back(struct call *call, const struct clb_problem *problem)
{
    clutil_log(call->set.context, CLUTIL_LOG_INFO, "gemm: the fallback takes %zu x %zu x %zu",
               problem->m, problem->n, problem->k);
    /* This wait also clears the taint that a failed get left on C. */
    const clutil_status status = await_matrices(call, problem);
    return status ? status : fall_back_by_pieces(call, problem);
}

/* ---- What a failure left --------------------------------------------------------------------- */

struct unfinished {
    const struct clb_plan *plan;
    struct clb_outcome outcome;
};

static size_t *slices_done(const struct unfinished *unfinished, size_t row, size_t column)
{
    return &unfinished->outcome.slices_done[clb_plan_tile_number(
        unfinished->plan, (struct clb_job){{row, column}, 0})];
}

/* Whether these tiles of a column have each this many slices done, and may share a box. */
static bool have_equal_progress(const struct unfinished *unfinished, size_t row, size_t rows,
                                size_t column, size_t done)
{
    const struct clb_plan *const plan = unfinished->plan;
    if (row + rows > plan->tiles[0] || column >= plan->tiles[1])
        return false;
    for (size_t i = row; i < row + rows; i++)
        if (!clb_plan_has_tile(plan, i, column) || *slices_done(unfinished, i, column) != done ||
            (plan->triangle != CLB_WHOLE && i == column))
            return false;
    return true;
}

/* Marks as done the largest block of tiles with equal progress from this corner, and returns the
 * work that remains in it. */
static struct clb_box claim_block(struct unfinished *unfinished, size_t row, size_t column)
{
    const struct clb_plan *const plan = unfinished->plan;
    const size_t done = *slices_done(unfinished, row, column);
    size_t rows = 1, columns = 1;
    if (have_equal_progress(unfinished, row, 1, column, done)) {
        while (have_equal_progress(unfinished, row + rows, 1, column, done))
            rows++;
        while (have_equal_progress(unfinished, row, rows, column + columns, done))
            columns++;
    }
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < rows; i++)
            *slices_done(unfinished, row + i, column + j) = plan->slices;
    unfinished->outcome.jobs_done += rows * columns * (plan->slices - done);

    struct clb_box box = clb_plan_job_box(plan, (struct clb_job){{row, column}, done});
    box.rect.rows = clb_min(rows * plan->tile[0], plan->extent[0] - box.rect.row);
    box.rect.columns = clb_min(columns * plan->tile[1], plan->extent[1] - box.rect.column);
    box.depth = plan->k - box.k_begin;
    return box;
}

static clutil_status solve_unfinished(struct call *call, const struct clb_problem *problem,
                                      struct unfinished *unfinished,
                                      const clutil_gemm_options *reporting)
{
    const struct clb_plan *const plan = unfinished->plan;
    for (size_t column = 0; column < plan->tiles[1]; column++)
        for (size_t row = 0; row < plan->tiles[0]; row++) {
            if (!clb_plan_has_tile(plan, row, column) ||
                *slices_done(unfinished, row, column) == plan->slices)
                continue;
            const struct clb_problem part =
                clb_problem_part(problem, claim_block(unfinished, row, column));
            const clutil_status status = solve(call, &part, &(clutil_gemm_options){0});
            if (status != CLUTIL_OK)
                return status;
            if (reporting->progress)
                reporting->progress(unfinished->outcome.jobs_done, plan->jobs,
                                    reporting->progress_user);
        }
    return CLUTIL_OK;
}

/* ---- The call -------------------------------------------------------------------------------- */

struct progress_call {
    const struct call *call;
    size_t done, total;
};

static clutil_status run_progress(clutil_queue *queue, clutil_buffer *const *buffers,
                                  const void *data)
{
    (void)queue, (void)buffers;
    const struct progress_call *const progress = data;
    progress->call->progress(progress->done, progress->total, progress->call->progress_user);
    return CLUTIL_OK;
}

static void report_progress(size_t done, size_t total, void *user)
{
    struct call *const call = user;
    call_back(call, "progress", run_progress, &(struct progress_call){call, done, total});
}

static void free_unfinished(const struct unfinished *unfinished)
{
    free(unfinished->outcome.slices_done);
}

static clutil_status solve(struct call *call, const struct clb_problem *problem,
                           const clutil_gemm_options *reporting)
{
    struct clb_plan plan;
    if (!clb_device_set_plan(&call->set, problem, &plan))
        return call->options.fallback ? fall_back(call, problem) : clb_device_set_fail(&call->set);

    /* The runtime orders puts and gets. Merges name no accesses, so they need this wait. */
    if (!clb_scalar_is(problem->beta, 0) || problem->triangle != CLB_WHOLE) {
        const clutil_status status = await_matrices(call, problem);
        if (status != CLUTIL_OK)
            return status;
    }

    CLB_CLEANUP(free_unfinished)
    struct unfinished unfinished = {.plan = &plan,
                                    .outcome.slices_done =
                                        calloc(plan.tiles[0] * plan.tiles[1], sizeof(size_t))};
    clutil_status status =
        unfinished.outcome.slices_done
            ? clb_pipeline_run(&call->set, problem, &plan, reporting, &unfinished.outcome)
            : clb_fail_memory();
    if (status != CLUTIL_OK && call->options.fallback)
        status = fall_back(call, problem);
    else if (status == CLUTIL_OK)
        status = solve_unfinished(call, problem, &unfinished, reporting);
    return status;
}

static clutil_status scale(struct call *call, const struct clb_problem *problem)
{
    const clutil_status status = await_matrices(call, problem);
    if (status == CLUTIL_OK) {
        struct clb_merge merge;
        clb_merge_start(&merge, clutil_device_at(call->set.context, 0), problem, NULL);
        clb_merge_finish(&merge);
    }
    return status;
}

static void report(const struct call *call)
{
    const struct clb_device_set *const set = &call->set;
    double flops = call->fallback_flops;
    for (size_t i = 0; i < set->count; i++)
        flops += set->devices[i].stats.share;
    for (size_t i = 0; i < clutil_device_count(set->context); i++) {
        clutil_gemm_stats *const stats = &call->options.stats[i];
        *stats = i < set->count ? set->devices[i].stats : (clutil_gemm_stats){0};
        if (flops > 0)
            stats->share /= flops;
    }
}

static clutil_status perform(struct call *call, clutil_context *context,
                             const struct clb_problem *problem)
{
    const clutil_status status = clb_device_set_init(&call->set, context, problem);
    if (clb_problem_changes_nothing(problem))
        return CLUTIL_OK;
    if (clb_problem_only_scales(problem))
        return scale(call, problem);
    if (status != CLUTIL_OK)
        return call->options.fallback ? fall_back(call, problem) : status;
    return solve(call, problem, &call->options);
}

static void end_call(struct call *call)
{
    clb_device_set_destroy(&call->set);
    fesetenv(&call->callers_fp_state);
}

clutil_status clb_solve(clutil_context *context, const struct clb_problem *problem,
                        const clutil_gemm_options *options, const char *function)
{
    CLB_NO_CANCELLATION;
    CLB_CLEANUP(end_call) struct call call = {.callers_fp_state = clb_use_default_fp_state()};
    if (clutil_read_options(&call.options, sizeof call.options, options, "clutil_gemm_options"))
        return clutil_last_status();
    if (call.options.stats && call.options.stats_count < clutil_device_count(context))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: stats_count is %zu, but there are %zu devices", function,
                           call.options.stats_count, clutil_device_count(context));

    if (call.options.largest)
        *call.options.largest = 0;
    call.progress = call.options.progress;
    call.progress_user = call.options.progress_user;
    call.options.progress = call.progress ? report_progress : NULL;
    call.options.progress_user = &call;
    const clutil_status status = perform(&call, context, problem);
    if (call.options.largest && call.fallback_flops > 0)
        *call.options.largest = INFINITY;
    if (call.options.stats)
        report(&call);
    return status ? clutil_fail(status, "%s: %s", function, clutil_last_error()) : clutil_succeed();
}
