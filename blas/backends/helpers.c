#include "backends/helpers.h"

#include "embedded.h"
#include "matrix/sizes.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CPU_ORDER = 128,
    CPU_VECTOR_BYTES = 64,
    GPU_ORDER = 256,
    GPU_LANES = 32,
    GPU_ROWS = 16,
    MOST_LOCAL_BYTES = 48 << 10
};

/* The context frees the programs itself. */
struct programs {
    pthread_mutex_t lock;
    clutil_program *built[][CLB_HELPERS][CLB_PRECISIONS]; /* by device index */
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

struct clb_triangular_shape clb_triangular_shape(const clutil_device *device,
                                                 enum clb_helper helper,
                                                 enum clb_precision precision)
{
    const clutil_device_facts *const facts = clutil_device_describe(device);
    if (facts->kind == CLUTIL_DEVICE_CPU)
        return (struct clb_triangular_shape){
            CPU_ORDER, CPU_VECTOR_BYTES / clb_element_size(clb_real_precision(precision)), 0, 1};
    /* A panel of the triangle takes most of local memory. */
    size_t order = helper == CLB_SMALL_TRIANGULAR ? GPU_ORDER / 4 : GPU_ORDER;
    while (order > GPU_ROWS &&
           (order / GPU_ROWS * GPU_LANES > facts->max_group_size ||
            (order + 2 * (size_t)GPU_LANES) * GPU_ROWS * clb_element_size(precision) >
                clb_min(facts->local_memory, MOST_LOCAL_BYTES)))
        order /= 2;
    return (struct clb_triangular_shape){order, GPU_LANES, GPU_ROWS, order / GPU_ROWS * GPU_LANES};
}

struct clb_panel_shape clb_panel_shape(const clutil_device *device, enum clb_precision precision)
{
    const clutil_device_facts *const facts = clutil_device_describe(device);
    if (facts->kind == CLUTIL_DEVICE_CPU)
        return (struct clb_panel_shape){
            .threads = 1, .most_groups = 1, .leaf = 32, .cholesky_leaf = 32};
    size_t threads = 256; /* a power of 4 */
    while (threads > facts->max_group_size)
        threads /= 4;
    const bool is_wide = precision == CLB_COMPLEX_DOUBLE; /* for registers, and for local memory */
    return (struct clb_panel_shape){threads, facts->compute_units, is_wide ? 16 : 32,
                                    is_wide || facts->local_memory < MOST_LOCAL_BYTES ? 32 : 64};
}

/* Unasked, OpenCL may divide floats with an error of 2.5 units in the last place. */
static const char *division_option(const clutil_device *device)
{
    cl_device_fp_config config = 0;
    clGetDeviceInfo(clutil_device_cl_id(device), CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config,
                    NULL);
    return config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                        : "";
}

static clutil_program *build(const clutil_device *device, enum clb_helper helper,
                             enum clb_precision precision)
{
    static const struct {
        const char *name, *preamble, *source;
    } helpers[] = {[CLB_ELEMENTWISE] = {"elementwise", "", clb_elementwise_cl},
                   [CLB_TRIANGULAR] = {"triangular", "", clb_triangular_cl},
                   [CLB_SMALL_TRIANGULAR] = {"small triangular", "", clb_triangular_cl},
                   [CLB_MOVES] = {"moves", clb_number_cl, clb_moves_cl},
                   [CLB_PANELS] = {"panels", clb_number_cl, clb_panels_cl},
                   [CLB_SPINNING_PANELS] = {"spinning panels", clb_number_cl, clb_panels_cl}};
    const struct clb_triangular_shape triangle = clb_triangular_shape(device, helper, precision);
    const struct clb_panel_shape panel = clb_panel_shape(device, precision);
    char sizes[96], flags[192], *source = NULL;
    if (helper < CLB_MOVES)
        snprintf(sizes, sizeof sizes, "-DLANES=%zu -DORDER=%zu -DROWS=%zu", triangle.lanes,
                 triangle.order, triangle.rows);
    else
        snprintf(sizes, sizeof sizes, "-DTHREADS=%zu -DLEAF=%zu -DCHOLESKY_LEAF=%zu -DSPINS=%d",
                 panel.threads, panel.leaf, panel.cholesky_leaf, helper == CLB_SPINNING_PANELS);
    snprintf(flags, sizeof flags, "-w -DREAL=%s -DPARTS=%zu %s %s",
             clb_precision_name(clb_real_precision(precision)), clb_parts(precision), sizes,
             division_option(device));
    if (asprintf(&source, "%s%s", helpers[helper].preamble, helpers[helper].source) < 0) {
        clb_fail_memory();
        return clutil_null_handle("program");
    }
    const clutil_program_options options = {.size = sizeof options,
                                            .name = helpers[helper].name,
                                            .options = flags,
                                            .device = device,
                                            .no_division_by_zero = true};
    clutil_program *const program =
        clutil_program_build(clutil_device_context(device), source, &options);
    free(source);
    return program;
}

clutil_kernel *clb_helper_kernel(const clutil_device *device, enum clb_helper helper,
                                 enum clb_precision precision, const char *name)
{
    static const clutil_attachment type = {sizeof type, create_programs, destroy_programs};
    struct programs *const programs = clutil_attached(clutil_device_context(device), &type);
    if (!programs || clb_require_precision(device, precision))
        return clutil_null_handle("kernel");
    pthread_mutex_lock(&programs->lock);
    clutil_program **const place = &programs->built[clutil_device_index(device)][helper][precision];
    if (!*place)
        *place = build(device, helper, precision);
    clutil_kernel *const kernel = clutil_program_kernel(*place, name);
    pthread_mutex_unlock(&programs->lock);
    return kernel;
}
