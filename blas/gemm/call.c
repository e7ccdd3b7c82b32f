#include "gemm/call.h"

#include "gemm/arguments.h"
#include "gemm/merge.h"
#include "matrix/callback.h"

#include <math.h>

static clutil_status call_back(struct clb_call *call, const char *name,
                               clutil_routine_function function, const void *data)
{
    fesetenv(&call->callers_fp_state);
    const clutil_status status = clb_call_back(call->set.context, name, function, data);
    call->callers_fp_state = clb_use_default_fp_state();
    return status;
}

/* ---- The fallback ---------------------------------------------------------------------------- */

struct fallback_call {
    const clutil_gemm_options *options;
    clutil_level3_problem part;
};

static clutil_status run_fallback(clutil_queue *queue, clutil_buffer *const *buffers,
                                  const void *data)
{
    (void)queue, (void)buffers;
    const struct fallback_call *const call = data;
    const clutil_gemm_options *const options = call->options;
    if (options->level3_fallback)
        return options->level3_fallback(&call->part, options->fallback_user);
    const clutil_gemm_problem gemm = clb_level3_as_gemm(&call->part);
    return options->fallback(&gemm, options->fallback_user);
}

clutil_status clb_call_fallback(struct clb_call *call, const struct clb_problem *problem)
{
    union clb_any_scalar scalars[2];
    call->fallback_flops += clb_problem_flops(problem);
    return call_back(call, "the fallback", run_fallback,
                     &(struct fallback_call){&call->options, clb_problem_write(problem, scalars)});
}

/* Blocked matrices go block by block. They are never transposed, and their blocks match. */
static clutil_status fall_back_by_pieces(struct clb_call *call, const struct clb_problem *problem)
{
    if (problem->c.block_rows == 0)
        return clb_call_fallback(call, problem);
    const struct clb_matrix *const a = &problem->operands[CLB_SIDE_A].matrix;
    for (struct clb_piece piece = {0}; clb_matrix_next_piece(&problem->c, &piece);)
        for (struct clb_box box = {.rect = piece.rect}; box.k_begin < problem->k;
             box.k_begin += box.depth) {
            box.depth = clb_matrix_piece_at(a, 0, box.k_begin).rect.columns;
            const struct clb_problem part = clb_problem_part(problem, box);
            const clutil_status status = clb_call_fallback(call, &part);
            if (status != CLUTIL_OK)
                return status;
        }
    return CLUTIL_OK;
}

clutil_status clb_await_matrices(struct clb_call *call, const struct clb_problem *problem)
{
    clutil_access accesses[3];
    const size_t count = clb_problem_accesses(problem, accesses);
    return clb_await_host(call->set.context, accesses, count);
}

clutil_status clb_fall_back(struct clb_call *call, const struct clb_problem *problem,
                            clutil_status cause)
{
    if (!call->options.fallback && !call->options.level3_fallback)
        return cause;
    clutil_log(call->set.context, CLUTIL_LOG_INFO, "gemm: the fallback takes %zu x %zu x %zu",
               problem->m, problem->n, problem->k);
    /* This wait also clears the taint that a failed get left on C. */
    const clutil_status status = clb_await_matrices(call, problem);
    return status ? status : fall_back_by_pieces(call, problem);
}

/* ---- The call -------------------------------------------------------------------------------- */

struct progress_call {
    const struct clb_call *call;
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
    struct clb_call *const call = user;
    call_back(call, "progress", run_progress, &(struct progress_call){call, done, total});
}

static clutil_status scale(struct clb_call *call, const struct clb_problem *problem)
{
    const clutil_status status = clb_await_matrices(call, problem);
    if (status == CLUTIL_OK) {
        struct clb_merge merge;
        clb_merge_start(&merge, clutil_device_at(call->set.context, 0), problem, NULL);
        clb_merge_finish(&merge);
    }
    return status;
}

/* It may include work that a failure lost, or the unwanted half of a block. */
static double residue_flops(const struct clb_device_state *state)
{
    cl_ulong terms = 0;
    const bool is_known =
        state->residue_terms && clb_read_now(clutil_device_queue(state->device, CLUTIL_AUTO),
                                             state->residue_terms, sizeof terms, &terms);
    return is_known ? 2 * (double)terms : 0;
}

static void report(const struct clb_call *call, clutil_status status)
{
    const struct clb_device_set *const set = &call->set;
    double flops = call->fallback_flops;
    for (size_t i = 0; i < set->count; i++)
        flops += set->devices[i].stats.share;
    for (size_t i = 0; i < clutil_device_count(set->context); i++) {
        clutil_gemm_stats *const stats = &call->options.stats[i];
        *stats = i < set->count ? set->devices[i].stats : (clutil_gemm_stats){0};
        if (stats->share > 0) {
            /* Asking the device would replace a failure's message. */
            stats->residue_share =
                status ? 0 : fmin(residue_flops(&set->devices[i]), stats->share) / flops;
            stats->share /= flops;
        }
    }
}

static clutil_status perform(struct clb_call *call, clutil_context *context,
                             const struct clb_problem *problem, clb_solver solve)
{
    const clutil_status status =
        clb_device_set_init(&call->set, context, problem, call->options.stats);
    if (clb_problem_changes_nothing(problem))
        return CLUTIL_OK;
    if (clb_problem_only_scales(problem))
        return scale(call, problem);
    return status ? clb_fall_back(call, problem, status) : solve(call, problem, &call->options);
}

clutil_status clb_call_init(struct clb_call *call, clutil_context *context,
                            const clutil_gemm_options *options, bool is_gemm, const char *function)
{
    *call = (struct clb_call){.callers_fp_state = clb_use_default_fp_state()};
    if (clutil_read_options(&call->options, sizeof call->options, options, "clutil_gemm_options"))
        return clutil_last_status();
    if (call->options.stats && call->options.stats_count < clutil_device_count(context))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: stats_count is %zu, but there are %zu devices", function,
                           call->options.stats_count, clutil_device_count(context));
    if (!is_gemm && call->options.fallback && !call->options.level3_fallback)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "%s: fallback serves gemm alone, so set level3_fallback", function);

    if (call->options.largest)
        *call->options.largest = 0;
    call->progress = call->options.progress;
    call->progress_user = call->options.progress_user;
    call->options.progress = call->progress ? report_progress : NULL;
    call->options.progress_user = call;
    return CLUTIL_OK;
}

clutil_status clb_call_conclude(struct clb_call *call, clutil_status status, const char *function)
{
    if (call->options.largest && call->fallback_flops > 0)
        *call->options.largest = INFINITY;
    if (status)
        clutil_fail(status, "%s: %s", function, clutil_last_error());
    if (call->options.stats)
        report(call, status);
    return status ? status : clutil_succeed();
}

void clb_call_destroy(struct clb_call *call)
{
    clb_device_set_destroy(&call->set);
    fesetenv(&call->callers_fp_state);
}

clutil_status clb_call_run(clutil_context *context, const struct clb_problem *problem,
                           const clutil_gemm_options *options, clb_solver solve,
                           const char *function)
{
    CLB_NO_CANCELLATION;
    CLB_CLEANUP(clb_call_destroy) struct clb_call call;
    if (clb_call_init(&call, context, options, problem->routine == CLUTIL_LEVEL3_GEMM, function))
        return clutil_last_status();
    return clb_call_conclude(&call, perform(&call, context, problem, solve), function);
}
