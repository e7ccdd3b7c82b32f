#include "backends/selection/choice.h"

#include "backends/operands.h"
#include "backends/selection/ranking.h"
#include "backends/selection/residues.h"
#include "backends/selection/tuning-file.h"
#include "backends/selection/words.h"
#include "matrix/callback.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const mode_names[] = {
    [CLUTIL_GEMM_AUTO] = "auto",       [CLUTIL_GEMM_STRICT] = "strict",
    [CLUTIL_GEMM_CLBLAST] = "clblast", [CLUTIL_GEMM_TF32] = "tf32",
    [CLUTIL_GEMM_RESIDUE] = "residue",
};

enum { MODES = sizeof mode_names / sizeof mode_names[0] };

/* A product of LARGE_EDGE cubed repays timing the kernels on a smaller one. */
enum { LARGE_EDGE = 4096, TIMED_EDGE = 2048 };

#define LEAST_RESIDUE_ROOM (16 * CLB_MIB) /* for a few blocks */

struct slot {
    struct clb_registry *registry; /* made on demand */
    bool is_unmeasured;            /* CLBlast leads only because nothing else has been timed */
    /* Then large products get an order of their own, so that small ones keep their bits. */
    char *ranking;
    struct clb_registry *measured;
    double gain; /* of residues; 0 until it is known */
};

struct choice {
    struct clb_tuning tuning;  /* read once, so that like devices choose alike */
    pthread_mutex_t measuring; /* for the slots' `ranking`, `measured` and gain */
    pthread_mutex_t lock;      /* for all else below */
    bool has_mode;
    clutil_gemm_mode mode;
    size_t slot_count;
    struct slot slots[]; /* by device, then precision */
};

static void *create_choice(clutil_context *context)
{
    CLB_NO_CANCELLATION;
    const size_t count = clutil_device_count(context) * CLB_PRECISIONS;
    struct choice *const choice = calloc(1, sizeof *choice + count * sizeof choice->slots[0]);
    if (!choice || pthread_mutex_init(&choice->lock, NULL) != 0) {
        free(choice);
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a context's gemm kernels");
        return NULL;
    }
    choice->measuring = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    choice->slot_count = count;
    if (clb_tuning_read(&choice->tuning, clutil_cache_dir(context)))
        clutil_log(context, CLUTIL_LOG_INFO, "gemm goes untuned: %s", clutil_last_error());
    else
        clb_tuning_log_mistakes(&choice->tuning, context);
    return choice;
}

static void destroy_choice(void *state)
{
    struct choice *const choice = state;
    for (size_t i = 0; i < choice->slot_count; i++) {
        clb_registry_destroy(choice->slots[i].registry);
        clb_registry_destroy(choice->slots[i].measured);
        free(choice->slots[i].ranking);
    }
    pthread_mutex_destroy(&choice->measuring);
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
                       "CLUTIL_GEMM is \"%s\", and must be auto, strict, clblast, tf32 or residue",
                       value);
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

static struct clb_registry *create_registry(clutil_device *device, enum clb_precision precision,
                                            const char *ranking)
{
    struct clb_traits traits;
    return clb_traits_read(&traits, device)
               ? NULL
               : clb_registry_create(device, precision, &traits, clb_built_in_configs(), ranking);
}

static struct slot *slot_of(struct choice *choice, const clutil_device *device,
                            enum clb_precision precision)
{
    return &choice->slots[clutil_device_index(device) * CLB_PRECISIONS + precision];
}

struct clb_registry *clb_registry_for(clutil_device *device, enum clb_precision precision)
{
    if (!device) {
        clutil_refuse_null("device");
        return NULL;
    }
    struct choice *const choice = choice_of(clutil_device_context(device));
    if (!choice || clb_require_precision(device, precision))
        return NULL;

    struct slot *const slot = slot_of(choice, device, precision);
    char *ranking = NULL;
    pthread_mutex_lock(&choice->lock);
    if (!slot->registry && !clb_tuning_find(&choice->tuning, clutil_device_describe(device),
                                            clb_real_precision(precision), &ranking)) {
        slot->registry = create_registry(device, precision, ranking);
        slot->is_unmeasured = slot->registry && !ranking &&
                              strcmp(clb_registry_name(slot->registry, 0), "clblast") == 0;
    }
    struct clb_registry *const registry = slot->registry;
    pthread_mutex_unlock(&choice->lock);
    free(ranking);
    return registry;
}

/* Like devices share one measurement, so that they choose alike. */
static clutil_device *first_like(const clutil_device *device)
{
    clutil_context *const context = clutil_device_context(device);
    const char *const name = clutil_device_describe(device)->name;
    size_t first = 0;
    while (strcmp(clutil_device_describe(clutil_device_at(context, first))->name, name) != 0)
        first++;
    return clutil_device_at(context, first);
}

/* NULL on failure. */
static const char *measure_ranking(struct choice *choice, clutil_device *device,
                                   enum clb_precision real)
{
    clutil_context *const context = clutil_device_context(device);
    const clutil_device_facts *const facts = clutil_device_describe(device);
    char **const ranking = &slot_of(choice, first_like(device), real)->ranking;
    struct clb_registry *const registry = clb_registry_for(device, real);
    if (*ranking || !registry || !(*ranking = clb_rank_kernels(registry, TIMED_EDGE, NULL, NULL)))
        return *ranking;

    clutil_log(context, CLUTIL_LOG_INFO, "device %zu: gemm kernels for %s, the fastest first: %s",
               clutil_device_index(device), clb_precision_name(real), *ranking);
    /* One name is no comparison, and a file in another form is for its owner to replace. */
    if (strchr(*ranking, ' ') && !choice->tuning.lacks_heading &&
        clb_tuning_store(clutil_cache_dir(context), facts, real, *ranking))
        clutil_log(context, CLUTIL_LOG_INFO, "that order is not kept: %s", clutil_last_error());
    return *ranking;
}

/* Stores the mode too. NULL on failure. */
static struct clb_registry *registry_for_volume(clutil_device *device, enum clb_precision precision,
                                                double volume, clutil_gemm_mode *mode)
{
    struct clb_registry *const registry = clb_registry_for(device, precision);
    if (!registry || current_mode(clutil_device_context(device), mode))
        return NULL;
    struct choice *const choice = choice_of(clutil_device_context(device));
    struct slot *const slot = slot_of(choice, device, precision);
    if (!slot->is_unmeasured || volume < (double)LARGE_EDGE * LARGE_EDGE * LARGE_EDGE ||
        *mode == CLUTIL_GEMM_STRICT || *mode == CLUTIL_GEMM_CLBLAST)
        return registry;

    pthread_mutex_lock(&choice->measuring);
    if (!slot->measured)
        slot->measured = create_registry(
            device, precision, measure_ranking(choice, device, clb_real_precision(precision)));
    struct clb_registry *const measured = slot->measured;
    pthread_mutex_unlock(&choice->measuring);
    return measured;
}

static const struct clb_tile_kernel *
ready_kernel(struct clb_registry *registry, clutil_gemm_mode mode, size_t depth, double volume)
{
    const struct clb_tile_kernel *const kernel =
        registry ? clb_registry_pick(registry, mode, depth) : NULL;
    return !kernel || clb_registry_ready_for(registry, kernel, volume) ? NULL : kernel;
}

const struct clb_tile_kernel *clb_tile_kernel_for(clutil_device *device,
                                                  enum clb_precision precision, size_t m, size_t n,
                                                  size_t k)
{
    const double volume = (double)m * (double)n * (double)k;
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    struct clb_registry *const registry = registry_for_volume(device, precision, volume, &mode);
    return ready_kernel(registry, mode, k, volume);
}

const struct clb_tile_kernel *
clb_whole_kernel_for(clutil_device *device, enum clb_precision precision, struct clb_shape shape)
{
    const double volume = (double)shape.m * (double)shape.n * (double)shape.k;
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    struct clb_registry *const registry = registry_for_volume(device, precision, volume, &mode);
    const struct clb_tile_kernel *const direct =
        registry ? clb_registry_pick_direct(registry, mode, shape) : NULL;
    return direct ? direct : ready_kernel(registry, mode, shape.k, volume);
}

static double residue_gain(clutil_device *device, enum clb_precision precision)
{
    struct choice *const choice = choice_of(clutil_device_context(device));
    struct clb_registry *const registry = clb_registry_for(device, precision);
    struct slot *const slot = slot_of(choice, device, precision);
    pthread_mutex_lock(&choice->measuring);
    if (slot->gain == 0 && registry)
        slot->gain = clb_residue_gain(registry, device, precision);
    const double gain = slot->gain;
    pthread_mutex_unlock(&choice->measuring);
    return gain;
}

const struct clb_tile_kernel *clb_residue_kernel_for(clutil_device *device,
                                                     enum clb_precision precision,
                                                     struct clb_shape shape, size_t room,
                                                     bool is_compute_bound)
{
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    struct clb_registry *const registry = registry_for_volume(device, precision, 0, &mode);
    if (!registry || room < LEAST_RESIDUE_ROOM ||
        !clb_registry_allows_residues(registry, mode, shape.k))
        return NULL;
    const struct clb_residue_pair pair = clb_registry_residue_pair(registry);
    /* Measuring takes a compile, so it waits for a product that could gain. */
    const bool pays = mode == CLUTIL_GEMM_RESIDUE ||
                      (is_compute_bound &&
                       clb_residues_pay(pair, device, precision, shape, room,
                                        clb_guess_residue_gain(pair, precision)) &&
                       clb_residues_pay(pair, device, precision, shape, room,
                                        residue_gain(first_like(device), precision)));
    return pays ? clb_registry_pick_residues(registry) : NULL;
}

const char *clutil_gemm_prepare(clutil_device *device, clutil_type type)
{
    CLB_NO_CANCELLATION;
    enum clb_precision precision = CLB_SINGLE;
    if (clb_precision_for_type("clutil_gemm_prepare", type, &precision))
        return NULL;
    clutil_gemm_mode mode = CLUTIL_GEMM_AUTO;
    struct clb_registry *const registry = registry_for_volume(device, precision, 0, &mode);
    /* On a CPU the self-test for large products takes seconds, so it waits for the first. */
    const bool on_cpu = registry && clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU;
    const struct clb_tile_kernel *kernel =
        registry ? clb_residue_kernel_for(device, precision, (struct clb_shape){.k = SIZE_MAX},
                                          clutil_device_budget(device), false)
                 : NULL;
    if (!kernel)
        kernel = ready_kernel(registry, mode, SIZE_MAX, on_cpu ? 0 : INFINITY);
    return kernel ? kernel->name : NULL;
}
