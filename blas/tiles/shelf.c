#include "tiles/shelf.h"

#include "tiles/operands.h"
#include "tiles/self-check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    const struct clb_recipe *recipe; /* NULL for CLBlast */
    struct clb_tile_kernel *_Atomic kernel;
    char *_Atomic fault; /* why it will never work here */
    clutil_status fault_status;
};

struct clb_shelf {
    clutil_device *device;
    enum clb_precision precision;
    pthread_mutex_t opening; /* an entry that is settled is read without it */
    size_t count;
    struct entry entries[];
};

static const char *name_of(const struct clb_recipe *recipe)
{
    return recipe ? recipe->name : "clblast";
}

size_t clb_shelf_count(const struct clb_shelf *shelf)
{
    return shelf->count;
}

const char *clb_shelf_name(const struct clb_shelf *shelf, size_t index)
{
    return name_of(shelf->entries[index].recipe);
}

enum clb_accuracy clb_shelf_accuracy(const struct clb_shelf *shelf, size_t index)
{
    const struct clb_recipe *const recipe = shelf->entries[index].recipe;
    return recipe ? recipe->accuracy : CLB_ACCURATE;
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

/* Lower comes first. The modes that do not allow tf32 pass over it. */
static size_t place_of(const struct clb_recipe *recipe, const struct clb_traits *traits,
                       const char *ranking)
{
    enum { DEFAULT_TF32, DEFAULT, CLBLAST, CANDIDATE, GROUPS };
    const size_t group = !recipe                                  ? CLBLAST
                         : !clb_recipe_is_default(recipe, traits) ? CANDIDATE
                         : recipe->accuracy == CLB_TF32           ? DEFAULT_TF32
                                                                  : DEFAULT;
    return rank_of(name_of(recipe), ranking) * GROUPS + group;
}

static void insert(struct clb_shelf *shelf, const struct clb_recipe *recipe,
                   const struct clb_traits *traits, const char *ranking)
{
    const size_t place = place_of(recipe, traits, ranking);
    size_t i = shelf->count++;
    for (; i > 0 && place_of(shelf->entries[i - 1].recipe, traits, ranking) > place; i--)
        shelf->entries[i].recipe = shelf->entries[i - 1].recipe;
    shelf->entries[i].recipe = recipe;
}

struct clb_shelf *clb_shelf_create(clutil_device *device, enum clb_precision precision,
                                   const struct clb_traits *traits, struct clb_recipes recipes,
                                   const char *ranking)
{
    struct clb_shelf *const shelf =
        calloc(1, sizeof *shelf + (recipes.count + 1) * sizeof shelf->entries[0]);
    if (!shelf || pthread_mutex_init(&shelf->opening, NULL) != 0) {
        free(shelf);
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for a device's gemm kernels");
        return NULL;
    }
    shelf->device = device;
    shelf->precision = precision;

    if (!ranking)
        ranking = "";
    insert(shelf, NULL, traits, ranking);
    for (size_t i = 0; i < recipes.count; i++)
        if (clb_recipe_suits(&recipes.rows[i], traits, precision))
            insert(shelf, &recipes.rows[i], traits, ranking);
    return shelf;
}

void clb_shelf_destroy(struct clb_shelf *shelf)
{
    if (!shelf)
        return;
    for (size_t i = 0; i < shelf->count; i++) {
        struct clb_tile_kernel *const kernel = shelf->entries[i].kernel;
        if (kernel)
            kernel->functions->close(kernel);
        free(shelf->entries[i].fault);
    }
    pthread_mutex_destroy(&shelf->opening);
    free(shelf);
}

/* ---- Opening --------------------------------------------------------------------------------- */

static struct clb_tile_kernel *open_checked(const struct clb_shelf *shelf,
                                            const struct clb_recipe *recipe)
{
    if (!recipe)
        return clb_clblast_open(shelf->device, shelf->precision);

    struct clb_tile_kernel *const kernel = clb_recipe_open(recipe, shelf->device, shelf->precision);
    if (!kernel || clb_self_check(kernel, recipe) == CLUTIL_OK)
        return kernel;
    const clutil_status status = clutil_last_status();
    kernel->functions->close(kernel);
    clutil_fail(status, "self-check: %s", clutil_last_error());
    return NULL;
}

/* Such a failure says nothing about the kernel, so it is the caller's, and the next call retries.
 */
static bool is_passing(clutil_status status)
{
    return status == CLUTIL_ERROR_HOST_MEMORY || status == CLUTIL_ERROR_DEADLOCK;
}

static void settle(const struct clb_shelf *shelf, struct entry *entry)
{
    const clutil_context *const context = clutil_device_context(shelf->device);
    const size_t index = clutil_device_index(shelf->device);
    const char *const name = name_of(entry->recipe);
    const char *const type = clb_precision_name(shelf->precision);

    entry->kernel = open_checked(shelf, entry->recipe);
    if (entry->kernel) {
        clutil_log(context, CLUTIL_LOG_INFO, "device %zu: gemm kernel %s is ready for %s", index,
                   name, type);
        return;
    }
    const clutil_status status = clutil_last_status();
    clutil_log(context, CLUTIL_LOG_INFO, "device %zu: gemm kernel %s is not used for %s: %s", index,
               name, type, clutil_last_error());
    if (entry->recipe && !is_passing(status)) { /* CLBlast is the last resort: always try again */
        entry->fault_status = status;
        entry->fault = strdup(clutil_last_error());
    }
}

const struct clb_tile_kernel *clb_shelf_kernel(struct clb_shelf *shelf, size_t index)
{
    struct entry *const entry = &shelf->entries[index];
    if (!entry->kernel && !entry->fault) {
        pthread_mutex_lock(&shelf->opening);
        if (!entry->kernel && !entry->fault)
            settle(shelf, entry);
        pthread_mutex_unlock(&shelf->opening);
    }

    const struct clb_tile_kernel *const kernel = entry->kernel;
    if (kernel)
        clutil_succeed();
    else if (entry->fault)
        clutil_fail(entry->fault_status, "%s", entry->fault);
    return kernel;
}

/* ---- Picking --------------------------------------------------------------------------------- */

static bool allows(clutil_gemm_mode mode, size_t depth, const struct clb_recipe *recipe)
{
    if (!recipe)
        return mode != CLUTIL_GEMM_STRICT;
    if (depth < recipe->min_depth || mode == CLUTIL_GEMM_CLBLAST)
        return false;
    return recipe->accuracy == CLB_STRICT || mode == CLUTIL_GEMM_TF32 ||
           (recipe->accuracy == CLB_ACCURATE && mode == CLUTIL_GEMM_AUTO);
}

const struct clb_tile_kernel *clb_shelf_pick(struct clb_shelf *shelf, clutil_gemm_mode mode,
                                             size_t depth)
{
    size_t clblast = 0;
    for (size_t i = 0; i < shelf->count; i++) {
        if (!shelf->entries[i].recipe)
            clblast = i;
        if (!allows(mode, depth, shelf->entries[i].recipe))
            continue;
        const struct clb_tile_kernel *const kernel = clb_shelf_kernel(shelf, i);
        if (kernel || is_passing(clutil_last_status()))
            return kernel;
    }
    /* CLBlast stands in for a strict kernel: it too only multiplies and adds. */
    return mode == CLUTIL_GEMM_STRICT ? clb_shelf_kernel(shelf, clblast) : NULL;
}
