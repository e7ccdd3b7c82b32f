#include "backends/selection/ranking.h"

#include "backends/selection/known-product.h"
#include "matrix/callback.h"

#include <stdlib.h>
#include <string.h>

enum { REPEATS = 4, CHECKED_ROWS = 8 };

struct candidate {
    const char *name;
    enum clb_accuracy accuracy;
    double flops; /* 0 if it was rejected */
    char *fault;
};

static clutil_status time_kernel(const struct clb_tile_kernel *kernel, size_t edge, double *flops)
{
    struct clb_known_product plan = {
        .kind = CLB_KNOWN_EXACT,
        .m = edge,
        .n = edge,
        .k = edge,
        .repeats = REPEATS,
    };
    if (clb_known_shrink(kernel, &plan))
        return clutil_last_status();
    plan.row_step = plan.m / CHECKED_ROWS + 1;

    double seconds = 0;
    if (clb_known_run(kernel, &plan, &seconds))
        return clutil_last_status();
    *flops = 2 * (double)plan.m * (double)plan.n * (double)plan.k / seconds;
    return CLUTIL_OK;
}

/* Fails only if the host ran out of memory, which is not the candidate's fault. */
static clutil_status try_candidate(struct candidate *candidate, struct clb_registry *registry,
                                   size_t index, size_t edge)
{
    candidate->name = clb_registry_name(registry, index);
    candidate->accuracy = clb_registry_accuracy(registry, index);
    const struct clb_tile_kernel *const kernel = clb_registry_kernel(registry, index);
    if (kernel && time_kernel(kernel, edge, &candidate->flops) == CLUTIL_OK)
        return CLUTIL_OK;
    if (clutil_last_status() == CLUTIL_ERROR_HOST_MEMORY)
        return CLUTIL_ERROR_HOST_MEMORY;

    candidate->fault = strdup(clutil_last_error());
    if (!candidate->fault)
        return clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a tuning result");
    return CLUTIL_OK;
}

static int faster_first(const void *left, const void *right)
{
    const struct candidate *const a = left, *const b = right;
    return (a->flops < b->flops) - (a->flops > b->flops);
}

static char *join_names(const struct candidate *candidates, size_t count)
{
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += strlen(candidates[i].name) + 1;
    char *const names = calloc(room, 1);
    if (!names) {
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a tuning result");
        return NULL;
    }

    char *end = names;
    for (size_t i = 0; i < count && !candidates[i].fault; i++)
        end = stpcpy(stpcpy(end, i == 0 ? "" : " "), candidates[i].name);
    return names;
}

static char *conclude(struct candidate *candidates, size_t count, clutil_tune_report report,
                      void *user)
{
    qsort(candidates, count, sizeof *candidates, faster_first);
    size_t winner = 0;
    while (winner < count && (candidates[winner].fault || candidates[winner].accuracy == CLB_TF32))
        winner++;

    for (size_t i = 0; report && i < count; i++) {
        const struct candidate *const c = &candidates[i];
        report(&(clutil_tune_result){c->name, c->flops, c->fault, i == winner}, user);
    }
    if (winner < count)
        return join_names(candidates, count);
    clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "no gemm kernel works on this device; %s: %s",
                candidates[count - 1].name, candidates[count - 1].fault);
    return NULL;
}

struct candidates {
    struct candidate *list;
    size_t count;
};

static void free_candidates(const struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        free(candidates->list[i].fault);
    free(candidates->list);
}

char *clb_rank_kernels(struct clb_registry *registry, size_t edge, clutil_tune_report report,
                       void *user)
{
    const size_t count = clb_registry_count(registry);
    struct candidate *const candidates = calloc(count, sizeof *candidates);
    if (!candidates) {
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for tuning");
        return NULL;
    }

    CLB_CLEANUP(free_candidates) const struct candidates allocated = {candidates, count};
    clutil_status status = CLUTIL_OK;
    for (size_t i = 0; i < count && status == CLUTIL_OK; i++)
        status = try_candidate(&candidates[i], registry, i, edge);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see cleanups
    return status == CLUTIL_OK ? conclude(candidates, count, report, user) : NULL;
}
