#include "backends/selection/registry.h"

#include "backends/clblast/clblast-kernel.h"
#include "backends/operands.h"
#include "backends/packed/shape.h"
#include "backends/residue/residue-kernel.h"
#include "backends/selection/self-test.h"
#include "matrix/fp-state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DRIVER_FAILURES = 3 };

struct entry {
    const struct clb_kernel_config *config; /* NULL for CLBlast */
    struct clb_tile_kernel *_Atomic kernel;
    char *_Atomic fault; /* why it will never work here */
    clutil_status fault_status;
    unsigned driver_failures;
};

struct clb_registry {
    clutil_device *device;
    enum clb_precision precision;
    pthread_mutex_t opening;   /* an entry that has a kernel or a fault is read without it */
    atomic_bool large_is_safe; /* CLBlast's indirect kernel has passed, or is switched off */
    const struct clb_kernel_config *fallback; /* of the residue kernels */
    /* The entries are those that tuning ranks, then the residue kernels, then the direct ones. */
    size_t count, first_direct, end;
    struct entry entries[];
};

static const char *name_of(const struct clb_kernel_config *config)
{
    return config ? config->name : "clblast";
}

size_t clb_registry_count(const struct clb_registry *registry)
{
    return registry->count;
}

const char *clb_registry_name(const struct clb_registry *registry, size_t index)
{
    return name_of(registry->entries[index].config);
}

enum clb_accuracy clb_registry_accuracy(const struct clb_registry *registry, size_t index)
{
    const struct clb_kernel_config *const config = registry->entries[index].config;
    return config ? config->accuracy : CLB_ACCURATE;
}

/* ---- The order ------------------------------------------------------------------------------- */

/* Where the name stands in the ranking, in characters; past them all if it is not there. */
static size_t rank_of(const char *name, const char *ranking)
{
    const char *word = ranking;
    while (*word) {
        const size_t length = strcspn(word, " ");
        if (length == strlen(name) && memcmp(word, name, length) == 0)
            break;
        word += length + strspn(word + length, " ");
    }
    return (size_t)(word - ranking);
}

static void log_unknown_names(const struct clb_registry *registry, const char *ranking)
{
    for (const char *word = ranking + strspn(ranking, " "); *word; word += strspn(word, " ")) {
        bool known = false;
        for (size_t i = 0; i < registry->first_direct; i++)
            known |= rank_of(clb_registry_name(registry, i), word) == 0;
        const size_t length = strcspn(word, " ");
        if (!known)
            clutil_log(
                clutil_device_context(registry->device), CLUTIL_LOG_INFO,
                "device %zu: the tuning file names \"%.*s\", which is not one of its %s kernels",
                clutil_device_index(registry->device), (int)length, word,
                clb_precision_name(registry->precision));
        word += length;
    }
}

/* The sort key: the tuning file's rank, then the default order. tf32 kernels lead, since only the
 * mode that prefers them allows them. */
static size_t place_of(const struct clb_kernel_config *config, const struct clb_traits *traits,
                       const char *ranking)
{
    enum { DEFAULT_TF32, DEFAULT, CLBLAST, CANDIDATE, GROUPS };
    const size_t group = !config                                  ? CLBLAST
                         : !clb_config_is_default(config, traits) ? CANDIDATE
                         : config->accuracy == CLB_TF32           ? DEFAULT_TF32
                                                                  : DEFAULT;
    return rank_of(name_of(config), ranking) * GROUPS + group;
}

/* Among the entries from `first` on. */
static void insert(struct clb_registry *registry, size_t first,
                   const struct clb_kernel_config *config, const struct clb_traits *traits,
                   const char *ranking)
{
    const size_t place = place_of(config, traits, ranking);
    size_t i = registry->end++;
    for (; i > first && place_of(registry->entries[i - 1].config, traits, ranking) > place; i--)
        registry->entries[i].config = registry->entries[i - 1].config;
    registry->entries[i].config = config;
}

static bool can_be_guarded(const struct clb_kernel_config *config)
{
    return config && !config->direct && config->accuracy != CLB_TF32 &&
           config->suits.family != CLB_ANY_CPU;
}

/* A CPU has no kernel of its own that can be guarded, and gets any GPU's. */
static void add_residue_kernels(struct clb_registry *registry, struct clb_traits traits,
                                struct clb_config_table configs, const char *ranking)
{
    traits.kind = CLUTIL_DEVICE_GPU;
    for (size_t i = 0; !registry->fallback && i < registry->count + configs.count; i++) {
        const struct clb_kernel_config *const config =
            i < registry->count ? registry->entries[i].config : &configs.rows[i - registry->count];
        if (can_be_guarded(config) && clb_config_suits(config, &traits, registry->precision))
            registry->fallback = config;
    }
    const struct clb_config_table residues = clb_residue_configs();
    for (size_t i = 0; registry->fallback && i < residues.count; i++)
        if (clb_config_suits(&residues.rows[i], &traits, registry->precision))
            insert(registry, registry->count, &residues.rows[i], &traits, ranking);
}

struct clb_registry *clb_registry_create(clutil_device *device, enum clb_precision precision,
                                         const struct clb_traits *traits,
                                         struct clb_config_table configs, const char *ranking)
{
    const size_t most = configs.count + clb_residue_configs().count + 1;
    struct clb_registry *const registry =
        calloc(1, sizeof *registry + most * sizeof registry->entries[0]);
    if (!registry || pthread_mutex_init(&registry->opening, NULL) != 0) {
        free(registry);
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a device's gemm kernels");
        return NULL;
    }
    registry->device = device;
    registry->precision = precision;

    if (!ranking)
        ranking = "";
    insert(registry, 0, NULL, traits, ranking);
    for (size_t i = 0; i < configs.count; i++)
        if (!configs.rows[i].direct && clb_config_suits(&configs.rows[i], traits, precision))
            insert(registry, 0, &configs.rows[i], traits, ranking);
    registry->count = registry->end;
    add_residue_kernels(registry, *traits, configs, ranking);
    registry->first_direct = registry->end;
    for (const struct clb_kernel_config *row = configs.rows; row < configs.rows + configs.count;
         row++)
        if (row->direct && clb_config_suits(row, traits, precision))
            registry->entries[registry->end++].config = row;
    log_unknown_names(registry, ranking);
    return registry;
}

void clb_registry_destroy(struct clb_registry *registry)
{
    if (!registry)
        return;
    for (size_t i = 0; i < registry->end; i++) {
        struct clb_tile_kernel *const kernel = registry->entries[i].kernel;
        if (kernel)
            kernel->functions->close(kernel);
        free(registry->entries[i].fault);
    }
    pthread_mutex_destroy(&registry->opening);
    free(registry);
}

/* ---- Opening --------------------------------------------------------------------------------- */

static struct clb_tile_kernel *open_checked(const struct clb_registry *registry,
                                            const struct clb_kernel_config *config)
{
    struct clb_tile_kernel *const kernel =
        config && config->has_guard
            ? clb_residue_open(config, registry->fallback, registry->device, registry->precision)
        : config ? clb_packed_open(config, registry->device, registry->precision)
                 : clb_clblast_open(registry->device, registry->precision);
    if (!kernel || clb_self_test(kernel, config) == CLUTIL_OK)
        return kernel;
    const clutil_status status = clutil_last_status();
    kernel->functions->close(kernel);
    clutil_fail(status, "self-test: %s", clutil_last_error());
    return NULL;
}

/* Such a failure says nothing about the kernel: the caller gets it, and the next call retries. */
static bool is_transient(clutil_status status)
{
    return status == CLUTIL_ERROR_HOST_MEMORY || status == CLUTIL_ERROR_DEADLOCK;
}

/* Whether this failure rules the kernel out for the context's life. Memory may be free next time. A
 * driver's failure may mean either, since some report a lack of memory as CL_OUT_OF_RESOURCES.
 * CLBlast is the last resort, so only its self-test's verdict rules it out. */
static bool is_final(struct entry *entry, clutil_status status)
{
    if (!entry->config)
        return status == CLUTIL_ERROR_UNSUPPORTED;
    if (status == CLUTIL_ERROR_DRIVER)
        return ++entry->driver_failures == MOST_DRIVER_FAILURES;
    return status != CLUTIL_ERROR_DEVICE_MEMORY && !is_transient(status);
}

static void open_entry(const struct clb_registry *registry, struct entry *entry)
{
    const clutil_context *const context = clutil_device_context(registry->device);
    const size_t index = clutil_device_index(registry->device);
    const char *const name = name_of(entry->config);
    const char *const type = clb_precision_name(registry->precision);

    const fenv_t callers = clb_use_default_fp_state(); /* a driver may compile on this thread */
    entry->kernel = open_checked(registry, entry->config);
    fesetenv(&callers);
    if (entry->kernel) {
        clutil_log(context, CLUTIL_LOG_INFO, "device %zu: gemm kernel %s is ready for %s", index,
                   name, type);
        return;
    }
    const clutil_status status = clutil_last_status();
    clutil_log(context, CLUTIL_LOG_INFO, "device %zu: gemm kernel %s is not used for %s: %s", index,
               name, type, clutil_last_error());
    if (is_final(entry, status)) {
        entry->fault_status = status;
        entry->fault = strdup(clutil_last_error());
    }
}

const struct clb_tile_kernel *clb_registry_kernel(struct clb_registry *registry, size_t index)
{
    struct entry *const entry = &registry->entries[index];
    if (!entry->kernel && !entry->fault) {
        pthread_mutex_lock(&registry->opening);
        if (!entry->kernel && !entry->fault)
            open_entry(registry, entry);
        pthread_mutex_unlock(&registry->opening);
    }

    const struct clb_tile_kernel *const kernel = entry->kernel;
    if (kernel)
        clutil_succeed();
    else if (entry->fault)
        clutil_fail(entry->fault_status, "%s", entry->fault);
    return kernel;
}

static clutil_status make_large_safe(const struct clb_tile_kernel *kernel)
{
    const clutil_status status = clb_self_test_large(kernel);
    if (status == CLUTIL_OK || status == CLUTIL_ERROR_DEVICE_MEMORY || is_transient(status))
        return status;
    clutil_log(
        clutil_device_context(kernel->device), CLUTIL_LOG_INFO,
        "device %zu: gemm kernel %s uses its code for small products at every size for %s: %s",
        clutil_device_index(kernel->device), kernel->name, clb_precision_name(kernel->precision),
        clutil_last_error());
    return kernel->functions->avoid_large(kernel);
}

clutil_status clb_registry_ready_for(struct clb_registry *registry,
                                     const struct clb_tile_kernel *kernel, double volume)
{
    const double edge = (double)kernel->large_edge;
    if (edge == 0 || volume < edge * edge * edge || registry->large_is_safe)
        return CLUTIL_OK;
    pthread_mutex_lock(&registry->opening);
    const clutil_status status = registry->large_is_safe ? CLUTIL_OK : make_large_safe(kernel);
    registry->large_is_safe = status == CLUTIL_OK;
    pthread_mutex_unlock(&registry->opening);
    return status;
}

/* ---- Picking --------------------------------------------------------------------------------- */

static bool allows(clutil_gemm_mode mode, size_t depth, const struct clb_kernel_config *config)
{
    if (!config)
        return mode != CLUTIL_GEMM_STRICT;
    if (depth < config->min_depth || mode == CLUTIL_GEMM_CLBLAST)
        return false;
    return config->accuracy == CLB_STRICT || mode == CLUTIL_GEMM_TF32 ||
           (config->accuracy == CLB_ACCURATE && mode != CLUTIL_GEMM_STRICT);
}

static size_t real_depth(const struct clb_registry *registry, size_t depth)
{
    return clb_multiply(depth, clb_parts(registry->precision));
}

static size_t first_allowed(const struct clb_registry *registry, clutil_gemm_mode mode,
                            size_t depth)
{
    size_t first = 0;
    while (first + 1 < registry->count &&
           !allows(mode, real_depth(registry, depth), registry->entries[first].config))
        first++;
    return first;
}

const struct clb_tile_kernel *clb_registry_pick(struct clb_registry *registry,
                                                clutil_gemm_mode mode, size_t depth)
{
    size_t clblast = 0;
    for (size_t i = 0; i < registry->count; i++) {
        if (!registry->entries[i].config)
            clblast = i;
        if (!allows(mode, real_depth(registry, depth), registry->entries[i].config))
            continue;
        const struct clb_tile_kernel *const kernel = clb_registry_kernel(registry, i);
        if (kernel || is_transient(clutil_last_status()))
            return kernel;
    }
    /* The last resort in strict mode too, since CLBlast uses only multiply-add. */
    return mode == CLUTIL_GEMM_STRICT ? clb_registry_kernel(registry, clblast) : NULL;
}

static double cycles_of(const struct clb_registry *registry, size_t index, struct clb_shape shape)
{
    const struct clb_kernel_config *const config = registry->entries[index].config;
    return clb_estimate_product(config, registry->precision,
                                clb_real_shape(config, registry->precision, shape),
                                clutil_device_describe(registry->device)->compute_units)
        .cycles;
}

const struct clb_tile_kernel *clb_registry_pick_direct(struct clb_registry *registry,
                                                       clutil_gemm_mode mode,
                                                       struct clb_shape shape)
{
    size_t best = first_allowed(registry, mode, shape.k);
    /* Where CLBlast comes first, nothing of ours is known to be faster. */
    if (!registry->entries[best].config || mode == CLUTIL_GEMM_CLBLAST)
        return NULL;
    double least = cycles_of(registry, best, shape);
    for (size_t i = registry->first_direct; i < registry->end; i++) {
        const double cycles = registry->entries[i].fault ? least : cycles_of(registry, i, shape);
        if (cycles < least) {
            best = i;
            least = cycles;
        }
    }
    return best >= registry->count ? clb_registry_kernel(registry, best) : NULL;
}

bool clb_registry_allows_residues(const struct clb_registry *registry, clutil_gemm_mode mode,
                                  size_t depth)
{
    if (!registry->fallback || mode == CLUTIL_GEMM_STRICT ||
        !allows(mode, real_depth(registry, depth), registry->fallback))
        return false;
    return mode == CLUTIL_GEMM_RESIDUE ||
           (clb_registry_residue_pair(registry).residues->is_default &&
            registry->entries[first_allowed(registry, mode, depth)].config == registry->fallback);
}

struct clb_residue_pair clb_registry_residue_pair(const struct clb_registry *registry)
{
    return (struct clb_residue_pair){registry->entries[registry->count].config, registry->fallback};
}

const struct clb_tile_kernel *clb_registry_pick_residues(struct clb_registry *registry)
{
    /* The portable one is slow, so it stands in for no other. */
    const struct clb_tile_kernel *kernel = clb_registry_kernel(registry, registry->count);
    for (size_t i = registry->count + 1; !kernel && i < registry->first_direct; i++)
        if (registry->entries[i].config->is_default)
            kernel = clb_registry_kernel(registry, i);
    return kernel;
}
