#include "gemm/elementwise.h"

#include "embedded.h"
#include "matrix/sizes.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 64, GROUPS_PER_UNIT = 32 };

/* The context frees the programs itself. */
struct programs {
    pthread_mutex_t lock;
    clutil_program *built[][2]; /* by device index, and whether for doubles */
};

static void *create_programs(clutil_context *context)
{
    struct programs *const programs =
        calloc(1, sizeof *programs + clutil_device_count(context) * sizeof *programs->built);
    if (programs && pthread_mutex_init(&programs->lock, NULL) == 0)
        return programs;
    free(programs);
    clb_fail_memory();
    return NULL;
}

static void destroy_programs(void *state)
{
    struct programs *const programs = state;
    pthread_mutex_destroy(&programs->lock);
    free(programs);
}

static clutil_kernel *kernel_for(const clutil_device *device, enum clb_precision precision,
                                 const char *name)
{
    const bool doubles = clb_is_double(precision);
    static const clutil_attachment type = {sizeof type, create_programs, destroy_programs};
    clutil_context *const context = clutil_device_context(device);
    struct programs *const programs = clutil_attached(context, &type);
    if (!programs)
        return NULL;
    const clutil_program_options options = {.size = sizeof options,
                                            .name = "elementwise",
                                            .options = doubles ? "-DREAL=double" : "-DREAL=float",
                                            .device = device,
                                            .no_division_by_zero = true};
    pthread_mutex_lock(&programs->lock);
    clutil_program **const place = &programs->built[clutil_device_index(device)][doubles];
    if (!*place)
        *place = clutil_program_build(context, clb_elementwise_cl, &options);
    clutil_kernel *const kernel = clutil_program_kernel(*place, name);
    pthread_mutex_unlock(&programs->lock);
    return kernel;
}

clutil_status clb_enqueue_scale(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *c)
{
    const clutil_device *const device = clutil_queue_device(queue);
    if (clb_require_precision(device, problem->precision))
        return clutil_last_status();
    clutil_kernel *const kernel = kernel_for(device, problem->precision, "scale");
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

clutil_status clb_enqueue_largest(clutil_queue *queue, enum clb_precision precision,
                                  clutil_buffer *elements, size_t count, clutil_buffer *words,
                                  size_t index)
{
    const clutil_device *const device = clutil_queue_device(queue);
    const clutil_device_facts *const facts = clutil_device_describe(device);
    const size_t reals = count * (clb_is_complex(precision) ? 2 : 1);
    /* A CPU reads fastest with one real to a work-item. */
    const size_t items = facts->kind == CLUTIL_DEVICE_CPU
                             ? reals
                             : clb_min(reals, facts->compute_units * GROUPS_PER_UNIT * GROUP);
    return clutil_launch(queue, kernel_for(device, precision, "largest"),
                         clutil_grid_1d(items, clb_min(GROUP, facts->max_group_size)),
                         CLUTIL_PART(elements, 0, count * clb_element_size(precision)), reals,
                         CLUTIL_PART(words, index * sizeof(uint32_t), sizeof(uint32_t)), index);
}

double clb_magnitude_of(enum clb_precision precision, uint32_t word)
{
    const uint64_t wide = (uint64_t)word << 32;
    double twice = 0;
    float single = 0;
    memcpy(&twice, &wide, sizeof twice);
    memcpy(&single, &word, sizeof single);
    const double magnitude = clb_is_double(precision) ? twice : (double)single;
    return isnan(magnitude) ? (double)INFINITY : magnitude;
}
