#include "backends/selection/choice.h"
#include "backends/selection/ranking.h"
#include "backends/selection/tuning-file.h"
#include "matrix/callback.h"

#include <stdlib.h>

/* About a tile of a large multiply. */
enum { CPU_EDGE = 1024, GPU_EDGE = 4096 };

struct reporter {
    clutil_context *context;
    clutil_tune_report report;
    void *user;
    const clutil_tune_result *result;
};

static clutil_status run_report(clutil_queue *queue, clutil_buffer *const *buffers,
                                const void *data)
{
    (void)queue, (void)buffers;
    const struct reporter *const reporter = data;
    reporter->report(reporter->result, reporter->user);
    return CLUTIL_OK;
}

static void report_result(const clutil_tune_result *result, void *user)
{
    struct reporter *const reporter = user;
    reporter->result = result;
    clb_call_back(reporter->context, "report", run_report, reporter);
}

clutil_status clutil_gemm_tune(clutil_device *device, clutil_type type, clutil_tune_report report,
                               void *user)
{
    CLB_NO_CANCELLATION;
    if (!device)
        return clutil_refuse_null("device");
    enum clb_precision precision = CLB_SINGLE;
    if (clb_precision_for_type("clutil_gemm_tune", type, &precision))
        return clutil_last_status();
    precision = clb_real_precision(precision); /* whose kernels the complex type runs on */

    /* If the file cannot be used, say so before the timing and not after it. */
    const char *const folder = clutil_cache_dir(clutil_device_context(device));
    struct clb_tuning tuning;
    if (clb_tuning_read(&tuning, folder))
        return clutil_last_status();
    clb_tuning_free(&tuning);

    struct clb_registry *const registry = clb_registry_for(device, precision);
    if (!registry)
        return clutil_last_status();
    const clutil_device_facts *const facts = clutil_device_describe(device);
    const size_t edge = facts->kind == CLUTIL_DEVICE_CPU ? CPU_EDGE : GPU_EDGE;
    struct reporter reporter = {clutil_device_context(device), report, user, NULL};
    char *const ranking =
        clb_rank_kernels(registry, edge, report ? report_result : NULL, &reporter);
    if (!ranking)
        return clutil_last_status();
    const clutil_status status = clb_tuning_store(folder, facts, precision, ranking);
    free(ranking);
    return status;
}
