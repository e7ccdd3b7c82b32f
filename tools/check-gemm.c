/* Checks of the multiply, on one device and on all. */
#include "checks.h"
#include "gemm.h"
#include "verify.h"

#include <stdio.h>
#include <stdlib.h>

static clutil_status enqueue(clutil_queue *queue, const clutil_gemm_problem *p,
                             clutil_buffer *const tensors[static 3])
{
    if (clutil_tensor_put(queue, tensors[0], p->a) || clutil_tensor_put(queue, tensors[1], p->b) ||
        clutil_tensor_put(queue, tensors[2], p->c) ||
        clutil_matmul(queue, tensors[0], tensors[1], tensors[2]))
        return clutil_last_status();
    return clutil_tensor_get(queue, tensors[2], p->c);
}

static clutil_status multiply_on_device(const struct subject *subject, const clutil_gemm_problem *p)
{
    const char *const kernel = clutil_gemm_prepare(subject->device, p->type);
    if (!kernel)
        return clutil_last_status();
    snprintf(subject->note, NOTE_SIZE, "%zux%zux%zu, %s", p->m, p->n, p->k, kernel);

    clutil_context *const context = subject->context;
    clutil_buffer *const tensors[] = {
        clutil_tensor_create(context, p->type, CLUTIL_SHAPE(p->m, p->k)),
        clutil_tensor_create(context, p->type, CLUTIL_SHAPE(p->k, p->n)),
        clutil_tensor_create(context, p->type, CLUTIL_SHAPE(p->m, p->n)),
    };
    const clutil_status status =
        check_finish(context, enqueue(clutil_device_queue(subject->device, 0), p, tensors));
    for (size_t i = 0; i < 3; i++)
        clutil_buffer_release(tensors[i]);
    return status;
}

/* The others cover for a device that fails, so its failure shows only in the stats. */
static clutil_status multiply_on_all(const struct subject *subject, const clutil_gemm_problem *p)
{
    const size_t count = clutil_device_count(subject->context);
    clutil_gemm_stats *const stats = calloc(count, sizeof *stats);
    if (!stats)
        return check_fail_memory();
    snprintf(subject->note, NOTE_SIZE, "%zux%zux%zu", p->m, p->n, p->k);
    const clutil_gemm_options options = {
        .size = sizeof options, .stats = stats, .stats_count = count};
    clutil_status status = clutil_gemm(subject->context, p, &options);
    for (size_t i = 0; i < count && status == CLUTIL_OK; i++)
        if (stats[i].failure != CLUTIL_OK)
            status = clutil_fail(stats[i].failure, "device %zu dropped out: %s", i,
                                 clutil_status_text(stats[i].failure));
    free(stats);
    return status;
}

clutil_status check_gemm(const struct subject *subject)
{
    clutil_gemm_problem problem =
        gemm_product(subject->type, subject->size[0], subject->size[1], subject->size[2]);
    clutil_status status = verify_allocate(&problem);
    if (status == CLUTIL_OK)
        status = (subject->device ? multiply_on_device : multiply_on_all)(subject, &problem);
    struct verdict verdict;
    if (status == CLUTIL_OK)
        status = verify_result(&problem, &verdict);
    verify_free(&problem);
    return status;
}
