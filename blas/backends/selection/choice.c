#include "backends/selection/choice.h"

#include "backends/operands.h"
#include "backends/selection/tuning-file.h"
#include "backends/selection/words.h"
#include "matrix/callback.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const mode_names[] = {
    [CLUTIL_GEMM_AUTO] = "auto",
    [CLUTIL_GEMM_STRICT] = "strict",
    [CLUTIL_GEMM_CLBLAST] = "clblast",
    [CLUTIL_GEMM_TF32] = "tf32",
};

enum { MODES = sizeof mode_names / sizeof mode_names[0] };

struct choice {
    struct clb_tuning tuning; /* read once, so that like devices choose alike */
    pthread_mutex_t lock;     /* for all below */
    bool has_mode;
    clutil_gemm_mode mode;
    size_t registry_count;
    struct clb_registry *registries[]; /* by device, then precision; made on demand */
};

static void *create_choice(clutil_context *context)
{
    CLB_NO_CANCELLATION;
    const size_t count = clutil_device_count(context) * CLB_PRECISIONS;
    struct choice *const choice = calloc(1, sizeof *choice + count * sizeof choice->registries[0]);
    if (!choice || pthread_mutex_init(&choice->lock, NULL) != 0) {
        free(choice);
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a context's gemm kernels");
        return NULL;
    }
    choice->registry_count = count;
    if (clb_tuning_read(&choice->tuning, clutil_cache_dir(context)))
        clutil_log(context, CLUTIL_LOG_INFO, "gemm goes untuned: %s", clutil_last_error());
    else
        clb_tuning_log_mistakes(&choice->tuning, context);
    return choice;
}

static void destroy_choice(void *state)
{
    struct choice *const choice = state;
    for (size_t i = 0; i < choice->registry_count; i++)
        clb_registry_destroy(choice->registries[i]);
    clb_tuning_free(&choice->tuning);
    pthread_mutex_destroy(&choice->lock);
    free(choice);
}

static struct choice *choice_of(clutil_context *context)
{
    static const clutil_attachment type = {sizeof type, create_choice, destroy_choice};
    return clutil_attached(context, &type);
}

/* ---- The mode -------------------------------------------------------------------------------- */

static clutil_status read_mode_variable(clutil_gemm_mode *mode)
{
    const char *const value = getenv("CLUTIL_GEMM");
    const char *const rest = clb_after_words(value ? value : "", "");
    *mode = CLUTIL_GEMM_AUTO;
    if (*rest == '\0')
        return CLUTIL_OK;
    for (size_t i = 0; i < MODES; i++) {
        const char *const end = clb_after_words(rest, mode_names[i]);
        if (end && *end == '\0') {
            *mode = (clutil_gemm_mode)i;
            return CLUTIL_OK;
        }
    }
    return clutil_fail(CLUTIL_ERROR_SETTING,
                       "CLUTIL_GEMM is \"%s\", and must be auto, strict, clblast or tf32", value);
}

static clutil_status current_mode(clutil_context *context, clutil_gemm_mode *mode)
{
    struct choice *const choice = choice_of(context);
    if (!choice)
        return clutil_last_status();
    pthread_mutex_lock(&choice->lock);
    const clutil_status status = choice->has_mode ? CLUTIL_OK : read_mode_variable(&choice->mode);
    choice->has_mode = status == CLUTIL_OK;
    *mode = choice->mode;
    pthread_mutex_unlock(&choice->lock);
    return status;
}

const char *clb_mode_name(clutil_context *context)
{
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    return current_mode(context, &mode) ? "" : mode_names[mode];
}

clutil_status clutil_gemm_set_mode(clutil_context *context, clutil_gemm_mode mode)
{
    if (!context)
        return clutil_refuse_null("context");
    if ((size_t)mode >= MODES)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%d is not a clutil_gemm_mode", (int)mode);
    struct choice *const choice = choice_of(context);
    if (!choice)
        return clutil_last_status();

    pthread_mutex_lock(&choice->lock);
    choice->has_mode = true;
    choice->mode = mode;
    pthread_mutex_unlock(&choice->lock);
    return clutil_succeed();
}

/* ---- The kernel ------------------------------------------------------------------------------ */

static struct clb_registry *create_registry(const struct choice *choice, clutil_device *device,
                                            enum clb_precision precision)
{
    struct clb_traits traits;
    char *ranking = NULL;
    if (clb_require_precision(device, precision) || clb_traits_read(&traits, device) ||
        clb_tuning_find(&choice->tuning, clutil_device_describe(device),
                        clb_real_precision(precision), &ranking))
        return NULL;
    struct clb_registry *const registry =
        clb_registry_create(device, precision, &traits, clb_built_in_configs(), ranking);
    free(ranking);
    return registry;
}

struct clb_registry *clb_registry_for(clutil_device *device, enum clb_precision precision)
{
    if (!device) {
        clutil_refuse_null("device");
        return NULL;
    }
    struct choice *const choice = choice_of(clutil_device_context(device));
    if (!choice)
        return NULL;

    struct clb_registry **const place =
        &choice->registries[clutil_device_index(device) * CLB_PRECISIONS + precision];
    pthread_mutex_lock(&choice->lock);
    if (!*place)
        *place = create_registry(choice, device, precision);
    struct clb_registry *const registry = *place;
    pthread_mutex_unlock(&choice->lock);
    return registry;
}

const struct clb_tile_kernel *clb_tile_kernel_for(clutil_device *device,
                                                  enum clb_precision precision, size_t m, size_t n,
                                                  size_t k)
{
    struct clb_registry *const registry = clb_registry_for(device, precision);
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    if (!registry || current_mode(clutil_device_context(device), &mode))
        return NULL;
    const struct clb_tile_kernel *const kernel = clb_registry_pick(registry, mode, k);
    return !kernel || clb_registry_ready_for(registry, kernel, (double)m * (double)n * (double)k)
               ? NULL
               : kernel;
}

const struct clb_tile_kernel *clb_whole_kernel_for(clutil_device *device,
                                                   enum clb_precision precision, size_t m, size_t n,
                                                   size_t k)
{
    struct clb_registry *const registry = clb_registry_for(device, precision);
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    if (!registry || current_mode(clutil_device_context(device), &mode))
        return NULL;
    const struct clb_tile_kernel *const direct = clb_registry_pick_direct(registry, mode, m, n, k);
    return direct ? direct : clb_tile_kernel_for(device, precision, m, n, k);
}

const char *clutil_gemm_prepare(clutil_device *device, clutil_type type)
{
    CLB_NO_CANCELLATION;
    enum clb_precision precision = CLB_SINGLE;
    if (clb_precision_for_type("clutil_gemm_prepare", type, &precision))
        return NULL;
    /* On a CPU the self-test for large products takes seconds, so it waits for the first. */
    const size_t edge =
        device && clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU ? 0 : SIZE_MAX;
    const struct clb_tile_kernel *const kernel =
        clb_tile_kernel_for(device, precision, edge, edge, SIZE_MAX);
    return kernel ? kernel->name : NULL;
}
