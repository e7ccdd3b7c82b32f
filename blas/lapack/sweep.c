#include "lapack/sweep.h"

#include "gemm/workspace.h"
#include "lapack/device.h"
#include "lapack/host.h"
#include "lapack/views.h"
#include "matrix/callback.h"
#include "matrix/parallel.h"
#include "matrix/sizes.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCKS_STAGED = 2 }; /* for each worker */

enum stage { LOAD, COMPUTE, FETCH, STAGES };

struct job {
    struct clb_held block;
    struct clb_scratch scratch;
    clutil_future *futures[STAGES]; /* the last job of a band has the future for all of it */
    struct staged {
        int32_t gave_up;
        char *scalars, *block;
    } staged;
};

struct run {
    struct clb_worker_set *set;
    const struct clb_sweep *sweep;
    struct clb_workspace *workspace;
    struct job *jobs; /* in the order of the sweep */
    size_t count, loaded, issued, fetched, stored;
    struct clb_worker *failed;
};

static size_t block_of(const struct run *run, size_t job)
{
    return run->sweep->backward ? run->count - 1 - job : job;
}

/* The part of the target that a block stands for. */
static struct clb_rect rect_of(const struct run *run, size_t block)
{
    const struct clb_rect whole = clb_shape_of(&run->sweep->target);
    const size_t width = run->set->factors.width, first = block * width,
                 top = run->sweep->is_lower ? first : 0;
    return (struct clb_rect){top, first, whole.rows - top, clb_min(width, whole.columns - first)};
}

static bool returns_only_diagonal(const struct run *run)
{
    return run->sweep->factorisation && run->set->diagonal.data;
}

/* The part of it that comes back. */
static struct clb_rect fetched_rect(const struct run *run, size_t block)
{
    const struct clb_rect rect = rect_of(run, block);
    return returns_only_diagonal(run)
               ? (struct clb_rect){rect.column, rect.column, rect.columns, rect.columns}
               : rect;
}

static size_t factored_columns(const struct run *run, struct clb_rect rect)
{
    const size_t count = run->sweep->factorisation ? run->set->factors.count : 0;
    return clb_min(rect.columns, count - clb_min(count, rect.column));
}

/* ---- The loop nest --------------------------------------------------------------------------- */

static void load(const struct run *run, struct job *job, struct clb_rect rect)
{
    const struct clb_sweep *const sweep = run->sweep;
    struct clb_worker *const worker = clb_worker_set_next(run->set);
    clb_held_create(&job->block, worker, &run->set->factors, rect.column, rect.columns);
    /* On its way to another device, a buffer passes through host memory. The runtime reuses that
     * only for one that has been written all over, and page faults would take longer than the panel
     * does. */
    clutil_buffer *const buffer = job->block.panel.a.buffer;
    if (run->set->in_order && sweep->factorisation == CLB_CHOLESKY && !worker->status)
        worker->status = clutil_fill(worker->queue, buffer, 0, clutil_buffer_size(buffer),
                                     &(uint32_t){0}, sizeof(uint32_t));
    if (run->set->has_reflectors)
        clb_scratch_create(&job->scratch, worker, &run->set->factors);

    const size_t end = rect.row + rect.rows,
                 given = sweep->from_identity ? rect.row : end - sweep->zero_rows;
    const struct clb_matrix top = clb_rows(job->block.panel.a, rect.row, given),
                            bottom = clb_rows(job->block.panel.a, given, end);
    rect.rows = top.rect.rows;
    const struct clb_view source = clb_subview(sweep->target, rect);
    if (top.rect.rows > 0)
        CLB_DO(worker, load, &top, &source);
    if (bottom.rect.rows > 0)
        CLB_DO(worker, rewrite, &bottom,
               &(struct clb_rewrite){CLB_IDENTITY,
                                     .shift = sweep->from_identity ? rect.column - given : end});
}

/* In a wide matrix, one block has the last panel and some columns beyond it. */
static void factor(const struct run *run, struct job *job, struct clb_rect rect)
{
    const struct clb_step update = run->sweep->passes[0].step;
    struct clb_held *const held = &job->block;
    clb_held_equip(held, &run->set->factors, update);
    const struct clb_panel panel = clb_part_of_panel(&held->panel, 0, factored_columns(run, rect));
    const struct clb_panel beyond =
        clb_part_of_panel(&held->panel, panel.a.rect.columns, rect.columns);
    clb_factor_panel(held->worker, run->sweep->factorisation, &panel, &job->scratch);
    held->bottom = panel.a.rect.rows;
    held->has_scalars = true;
    if (beyond.a.rect.columns > 0) {
        const struct clb_panel ready = clb_held_ready(held, &run->set->factors, update, 0);
        clb_apply(held->worker, update, &ready, &beyond, &job->scratch);
    }
}

static struct clb_held *loaded_by(const struct clb_worker_set *set, const struct clb_worker *worker,
                                  size_t k)
{
    return &set->held[(size_t)(worker - set->workers + 1) * clb_panel_count(&set->factors) + k];
}

/* From the worker that factored it, as long as that has it, and else from the caller's memory. */
static struct clb_held *find_panel(const struct run *run, struct clb_worker *worker, size_t k)
{
    struct clb_worker_set *const set = run->set;
    if (run->sweep->factorisation && k >= run->stored)
        return &run->jobs[k].block;
    struct clb_held *const held = set->held[k].worker ? &set->held[k] : loaded_by(set, worker, k);
    if (!held->worker)
        clb_held_create(held, worker, &set->factors, k * set->factors.width, set->factors.width);
    return held;
}

static bool reaches(enum clb_reach reach, size_t k, size_t block)
{
    return reach == CLB_BEFORE  ? k < block
           : reach == CLB_UP_TO ? k <= block
                                : reach == CLB_ALL || k >= block;
}

static bool is_sound(struct run *run)
{
    for (size_t i = 0; !run->failed && i < run->set->size; i++)
        if (run->set->workers[i].status != CLUTIL_OK)
            run->failed = &run->set->workers[i];
    return !run->failed;
}

/* Left-looking between bands, and right-looking within one. Only the data orders the commands, so a
 * panel is factored while the blocks after it still take steps from the panels before it. */
static void issue_band(struct run *run, size_t begin, size_t end)
{
    struct clb_worker_set *const set = run->set;
    const size_t panels = clb_panel_count(&set->factors);
    const struct clb_pass *const passes = run->sweep->passes;
    for (const struct clb_pass *pass = passes; pass < passes + CLB_MOST_PASSES && pass->step.kind;
         pass++)
        for (size_t turn = 0; turn < panels && is_sound(run); turn++) {
            const size_t k = clb_goes_backward(pass->step) ? panels - 1 - turn : turn;
            if (run->sweep->factorisation && begin <= k && k < end)
                factor(run, &run->jobs[k], rect_of(run, k));
            for (size_t j = begin; j < end && is_sound(run); j++) {
                struct job *const job = &run->jobs[j];
                if (!reaches(pass->reach, k, block_of(run, j)))
                    continue;
                const size_t top = pass->step.kind == CLB_DOWNDATE ? job->block.panel.first : 0;
                const struct clb_panel panel = clb_held_ready(find_panel(run, job->block.worker, k),
                                                              &set->factors, pass->step, top);
                if (is_sound(run))
                    clb_apply(job->block.worker, pass->step, &panel, &job->block.panel,
                              &job->scratch);
            }
            for (size_t i = 0; !set->keeps && i < set->size; i++)
                clb_held_release(loaded_by(set, &set->workers[i], k));
        }
}

struct band {
    struct run *run;
    size_t end;
};

static clutil_status run_band(clutil_queue *queue, clutil_buffer *const *buffers, const void *data)
{
    (void)queue, (void)buffers;
    const struct band *const band = data;
    issue_band(band->run, band->run->issued, band->end);
    return CLUTIL_OK; /* each worker has its own status */
}

/* A panel from another device frees steps of several blocks at once. The earliest goes first. */
static void compute(struct run *run, size_t end)
{
    const struct band band = {run, end};
    const clutil_task_options options = {sizeof options, .priority = (int)(run->count - end) + 1};
    if (run->set->in_order)
        clutil_task(run->set->workers->queue, "band", NULL, 0, run_band, &band, sizeof band,
                    &options);
    else
        issue_band(run, run->issued, end);
}

/* ---- The way back ---------------------------------------------------------------------------- */

static clutil_status fetch(struct run *run, struct job *job, struct clb_rect rect)
{
    struct clb_worker *const worker = job->block.worker;
    const struct clb_panel *const panel = &job->block.panel;
    const size_t width = run->set->factors.width * panel->a.element_size,
                 slot = width * (panel->a.rect.rows + 1);
    char *const area =
        clb_workspace_staging(run->workspace, clutil_device_index(worker->state->device),
                              clb_min(BLOCKS_STAGED, run->count) * slot);
    if (!area)
        return clutil_last_status();
    job->staged.block = area + worker->fetched++ % clb_min(BLOCKS_STAGED, run->count) * slot;
    job->staged.scalars = job->staged.block + slot - width;

    const struct clb_matrix block = clb_rows(panel->a, rect.row, rect.row + rect.rows);
    const struct clb_matrix scalars = clb_columns(panel->scalars, 0, factored_columns(run, rect));
    const struct clb_view view = clb_subview(run->sweep->target, rect);
    if (clb_fetch(worker, &block, &view, job->staged.block) ||
        (scalars.buffer && clb_fetch(worker, &scalars, &(struct clb_view){0}, job->staged.scalars)))
        return clutil_last_status();
    return clb_fetch_verdict(worker, &job->scratch, &job->staged.gave_up);
}

/* COMPUTE is for the band that ends with this job. */
static void issue(struct run *run, size_t index, enum stage stage)
{
    struct job *const job = &run->jobs[index];
    const bool on_host = !run->set->workers->queue;
    clutil_future *const future = job->futures[stage] =
        on_host ? NULL : clutil_future_begin(run->set->call->set.context);
    if (!on_host && !future) {
        run->set->workers->status = clutil_last_status();
        return;
    }
    if (stage == LOAD)
        load(run, job, rect_of(run, block_of(run, index)));
    else if (stage == COMPUTE)
        compute(run, index + 1);
    else if (!on_host)
        job->block.worker->status = fetch(run, job, fetched_rect(run, block_of(run, index)));
    if (future) {
        clutil_future_end(future);
        clutil_future_handle_failure(future);
    }
}

static void issue_ahead(struct run *run)
{
    const struct clb_worker_set *const set = run->set;
    const size_t room = set->band + (set->keeps ? CLB_BLOCKS_AHEAD : 1) * set->size;
    while (is_sound(run)) {
        const struct clb_worker *const next =
            run->fetched < run->issued ? run->jobs[run->fetched].block.worker : NULL;
        const size_t band_end = clb_min(run->issued + set->band, run->count);
        if (next && next->fetched - next->stored < BLOCKS_STAGED) {
            issue(run, run->fetched++, FETCH);
        } else if (run->issued < band_end && band_end <= run->loaded) {
            issue(run, band_end - 1, COMPUTE);
            run->issued = band_end;
        } else if (run->loaded < clb_min(run->stored + room, run->count)) {
            issue(run, run->loaded++, LOAD);
        } else {
            return;
        }
    }
}

static void end_job(struct job *job)
{
    for (enum stage stage = LOAD; stage < STAGES; stage++)
        if (job->futures[stage]) {
            clutil_future_wait(job->futures[stage]);
            clutil_future_release(job->futures[stage]);
        }
    clb_held_release(&job->block);
    clb_scratch_release(&job->scratch);
    *job = (struct job){0};
}

static void report(struct run *run, struct clb_worker *worker, struct clb_rect rect)
{
    struct clb_worker_set *const set = run->set;
    if (worker->state) {
        clutil_gemm_stats *const stats = &worker->state->stats;
        stats->tiles++;
        stats->bytes_from_device += rect.rows * rect.columns * clb_element_size(worker->precision);
        stats->kernel = worker->state->kernel->name;
        worker->stored++;
    }
    set->columns_done += rect.columns;
    if (set->call->options.progress)
        set->call->options.progress(set->columns_done, set->columns,
                                    set->call->options.progress_user);
}

static void store_diagonal(const struct clb_matrix *diagonal, struct clb_rect square,
                           const char *staged)
{
    const size_t size = diagonal->element_size;
    for (size_t i = 0; i < square.rows; i++)
        memcpy(diagonal->data + (square.row + i) * size, staged + i * (square.rows + 1) * size,
               size);
}

static void store_oldest(struct run *run)
{
    struct clb_worker_set *const set = run->set;
    struct job *const job = &run->jobs[run->stored];
    struct clb_worker *const worker = job->block.worker;
    const struct clb_rect rect = fetched_rect(run, block_of(run, run->stored));
    const struct clb_view target = clb_subview(run->sweep->target, rect);
    const size_t factored = factored_columns(run, rect);
    const char *scalars = job->block.panel.scalars.data;
    if (worker->queue) { // NOLINT(*NullDereference): a job is loaded before it is stored
        worker->status = clutil_future_wait(job->futures[FETCH]);
        if (!worker->status && job->staged.gave_up)
            worker->status =
                clutil_fail(CLUTIL_ERROR_DRIVER, "the work-groups of a panel did not run together");
        if (!is_sound(run))
            return;
        if (returns_only_diagonal(run))
            store_diagonal(&set->diagonal, rect, job->staged.block);
        else
            clb_store_staged(
                set->call->set.context, &target, job->staged.block, run->sweep->is_lower,
                set->keeps && run->stored + 1 < run->count ? CLB_SOME_THREADS : CLB_ALL_THREADS);
        scalars = job->staged.scalars;
    } else {
        clb_store(worker, &target, clb_rows(job->block.panel.a, rect.row, rect.row + rect.rows),
                  run->sweep->is_lower);
    }
    const struct clb_matrix *const all = &set->factors.scalars;
    if (all->data && factored > 0)
        memcpy(all->data + rect.column * all->element_size, scalars, factored * all->element_size);

    if (set->keeps && factored > 0) {
        set->held[run->stored] = job->block;
        job->block = (struct clb_held){0};
    }
    end_job(job);
    run->stored++;
    report(run, worker, rect);
    if (run->sweep->factorisation == CLB_CHOLESKY &&
        clb_find_on_diagonal(worker->precision, &target, rect.columns, CLB_NOT_POSITIVE))
        run->stored = run->count;
}

/* Twice while the devices work on the last blocks, if they have all of L themselves. */
static void swap_early(const struct run *run)
{
    struct clb_worker_set *const set = run->set;
    const size_t left = run->count - run->stored;
    if (run->sweep->factorisation == CLB_LU && !set->diagonal.data && set->held[0].worker &&
        (left == 5 || left == 2))
        clb_swap_stored(set->call->set.context, &set->factors,
                        clb_min(run->stored * set->factors.width, set->factors.count),
                        CLB_SOME_THREADS);
}

/* Work is still in flight after a failure, or if a callback threw. */
static void end_run(struct run *run)
{
    for (size_t i = 0; run->jobs && i < run->count; i++)
        end_job(&run->jobs[i]);
    free(run->jobs);
    clb_workspace_leave(run->workspace);
}

/* Goes on from job `*stored` until a worker fails. */
static clutil_status run_jobs(struct clb_worker_set *set, const struct clb_sweep *sweep,
                              size_t *stored, struct clb_worker **failed)
{
    struct clb_workspace *const workspace = clb_workspace_enter(set->call->set.context);
    if (!workspace)
        return clutil_last_status();
    const size_t count = clb_divide_up(clb_shape_of(&sweep->target).columns, set->factors.width);
    CLB_CLEANUP(end_run)
    struct run run = {set,
                      sweep,
                      workspace,
                      calloc(count, sizeof *run.jobs),
                      count,
                      .loaded = *stored,
                      .issued = *stored,
                      .fetched = *stored,
                      .stored = *stored};
    if (!run.jobs)
        return clb_fail_memory();
    while (run.stored < count && is_sound(&run)) {
        issue_ahead(&run);
        swap_early(&run);
        if (is_sound(&run))
            store_oldest(&run);
    }
    *stored = run.stored;
    *failed = run.failed; // NOLINT(*unix.Malloc): it does not see cleanups
    return CLUTIL_OK;
}

clutil_status clb_sweep(struct clb_worker_set *set, const struct clb_sweep *sweep)
{
    for (size_t stored = 0;;) {
        struct clb_worker *failed = NULL;
        clutil_status status = set->workers ? CLUTIL_OK : clb_worker_set_choose(set);
        set->needs_copy = set->diagonal.data && !set->keeps;
        if (!status && !set->needs_copy)
            status = run_jobs(set, sweep, &stored, &failed);
        if (status || !failed)
            return status;
        status = clb_worker_set_recover(set, failed, failed->status);
        set->needs_copy = set->diagonal.data;
        if (status || set->needs_copy)
            return status;
    }
}
