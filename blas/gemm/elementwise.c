#include "gemm/scale.h"

#include "embedded.h"
#include "matrix/sizes.h"

#include <pthread.h>
#include <stdlib.h>

enum { GROUP = 64 };

/* The context frees the programs itself. */
struct scalers {
    pthread_mutex_t lock;
    clutil_kernel *kernels[][2]; /* by device index, and whether for doubles */
};

static void *create_scalers(clutil_context *context)
{
    struct scalers *const scalers =
        calloc(1, sizeof *scalers + clutil_device_count(context) * sizeof *scalers->kernels);
    if (scalers && pthread_mutex_init(&scalers->lock, NULL) == 0)
        return scalers;
    free(scalers);
    clb_fail_memory();
    return NULL;
}

static void destroy_scalers(void *state)
{
    struct scalers *const scalers = state;
    pthread_mutex_destroy(&scalers->lock);
    free(scalers);
}

static clutil_kernel *scaler_for(const clutil_device *device, bool doubles)
{
    static const clutil_attachment type = {sizeof type, create_scalers, destroy_scalers};
    clutil_context *const context = clutil_device_context(device);
    struct scalers *const scalers = clutil_attached(context, &type);
    if (!scalers)
        return NULL;
    const clutil_program_options options = {.size = sizeof options,
                                            .name = "scale",
                                            .options = doubles ? "-DREAL=double" : "-DREAL=float",
                                            .device = device,
                                            .no_division_by_zero = true};
    pthread_mutex_lock(&scalers->lock);
    clutil_kernel **const place = &scalers->kernels[clutil_device_index(device)][doubles];
    if (!*place)
        *place =
            clutil_program_kernel(clutil_program_build(context, clb_scale_cl, &options), "scale");
    clutil_kernel *const kernel = *place;
    pthread_mutex_unlock(&scalers->lock);
    return kernel;
}

clutil_status clb_enqueue_scale(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *c)
{
    const clutil_device *const device = clutil_queue_device(queue);
    if (clb_require_precision(device, problem->precision))
        return clutil_last_status();
    clutil_kernel *const kernel = scaler_for(device, clb_is_double(problem->precision));
    size_t start = 0;
    clutil_buffer *const base = kernel ? clutil_buffer_base(c, device, &start) : NULL;
    if (!base)
        return clutil_last_status();

    const size_t size = problem->c.element_size;
    clutil_region region = clb_region_of(problem->c.rect, problem->c.ld, size);
    region.offset = start;
    const clutil_access elements = clutil_access_as(
        CLUTIL_REGION(base, region),
        clb_scalar_is(problem->beta, 0) ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE);
    const size_t group = clb_min(GROUP, clutil_device_describe(device)->max_group_size);
    return clutil_launch(queue, kernel, clutil_grid_2d(problem->m, problem->n, group, 1), elements,
                         start / size, problem->c.ld, problem->m,
                         clb_is_complex(problem->precision) ? 2 : 1, problem->beta.real,
                         problem->beta.imaginary);
}
