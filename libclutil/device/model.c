#include "device/model.h"

#include "base/critical.h"
#include "base/error.h"
#include "base/numbers.h"
#include "device/model-file.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 2048,
    WAYS = 8, /* the entries that one key may use; a newcomer replaces the least recently used */
    FIRST_SAMPLES = 3,
    SAMPLE_EVERY = 32,
    USUAL_MHZ = 1500,
};

/* Guesses, for want of a measurement. */
#define UNTIMED_SECONDS 200e-6 /* of any work, on the fastest device */
#define ORDINARY_BYTES_PER_SECOND 10e9
#define PINNED_BYTES_PER_SECOND 25e9
/* From a transfer's issue until a poll sees its end. */
#define TRANSFER_LATENCY 50e-6
struct entry {
    uint64_t key, last_use;
    double saved, measured; /* seconds per unit, from earlier processes and from this one */
    unsigned samples, occasions;
    bool unsaved;
};

struct clutil_model {
    pthread_mutex_t lock;
    char *folder;
    uint64_t uses;
    struct entry entries[CAPACITY];
};

clu_work clu_work_named(const char *name)
{
    return clu_hash(0, name, strlen(name));
}

clu_work clu_work_sized(clu_work work, double units)
{
    const int magnitude = units < 0x1p63 ? __builtin_clzll((uint64_t)units | 1) : 0;
    return (work + (uint64_t)magnitude) * CLU_HASH_SPREAD;
}

/* ---- The table. These need the lock. ---- */

static uint64_t key_of(const struct clu_hardware *device, clu_work work)
{
    return ((device ? device->identity + device->index : 0) * CLU_HASH_SPREAD + work) *
               CLU_HASH_SPREAD |
           1;
}

/* The key's entry, or else the one that it would replace. */
static struct entry *place_of(clutil_model *model, uint64_t key)
{
    struct entry *const set = &model->entries[(key >> 32) % (CAPACITY / WAYS) * WAYS];
    struct entry *oldest = set;
    for (struct entry *entry = set; entry < set + WAYS; entry++) {
        if (entry->key == key)
            return entry;
        oldest = entry->last_use < oldest->last_use ? entry : oldest;
    }
    return oldest;
}

static struct entry *entry_of(clutil_model *model, uint64_t key)
{
    struct entry *const entry = place_of(model, key);
    if (entry->key != key)
        *entry = (struct entry){.key = key};
    entry->last_use = ++model->uses;
    return entry;
}

/* The first samples may include a compile. */
static double value_of(const struct entry *entry)
{
    const bool doubtful = entry->samples < FIRST_SAMPLES && entry->saved > 0 &&
                          (entry->samples == 0 || entry->saved < entry->measured);
    return doubtful ? entry->saved : entry->measured;
}

static bool is_measured(const struct entry *entry)
{
    return entry->samples >= FIRST_SAMPLES || entry->saved > 0;
}

static void load(clutil_model *model, struct clu_rate rates[static CAPACITY])
{
    const size_t count = clu_rates_read(model->folder, rates, CAPACITY);
    for (size_t i = 0; i < count; i++)
        if (!place_of(model, rates[i].key)->unsaved)
            entry_of(model, rates[i].key)->saved = rates[i].seconds_per_unit;
}

/* ---- Loading and saving ---- */

clutil_model *clu_model_create(const char *folder)
{
    clutil_model *const model = calloc(1, sizeof *model);
    struct clu_rate *const rates = malloc(CAPACITY * sizeof *rates);
    char *const copy = folder ? strdup(folder) : NULL;
    if (!model || !rates || (folder && !copy)) {
        free(model), free(rates), free(copy);
        clu_fail_memory();
        return NULL;
    }
    model->folder = copy;
    pthread_mutex_init(&model->lock, NULL);
    load(model, rates);
    free(rates);
    return model;
}

static bool has_unsaved(const clutil_model *model)
{
    for (size_t i = 0; i < CAPACITY; i++)
        if (model->entries[i].unsaved)
            return true;
    return false;
}

void clutil_model_save(clutil_model *model)
{
    CLU_NO_CANCELLATION;
    if (!model)
        return;
    pthread_mutex_lock(&model->lock);
    struct clu_rate *const rates = has_unsaved(model) ? malloc(CAPACITY * sizeof *rates) : NULL;
    if (rates) {
        load(model, rates); /* what other processes have saved since */
        size_t count = 0;
        for (struct entry *entry = model->entries; entry < model->entries + CAPACITY; entry++) {
            rates[count] =
                (struct clu_rate){entry->key, entry->unsaved ? value_of(entry) : entry->saved};
            entry->saved = rates[count].seconds_per_unit;
            entry->unsaved = false;
            count += entry->saved > 0;
        }
        clu_rates_write(model->folder, rates, count);
    }
    pthread_mutex_unlock(&model->lock);
    free(rates);
}

clutil_model *clutil_model_open(const char *cache_dir)
{
    CLU_NO_CANCELLATION;
    struct clu_settings settings;
    if (clu_settings_read(&settings, &(clutil_open_options){.cache_dir = cache_dir}) != CLUTIL_OK)
        return clutil_null_handle("model");
    clutil_model *const model = clu_model_create(settings.cache_dir);
    clu_settings_free(&settings);
    return clu_handle_outcome(model, "model");
}

void clutil_model_close(clutil_model *model)
{
    if (!model)
        return;
    clutil_model_save(model);
    pthread_mutex_destroy(&model->lock);
    free(model->folder);
    free(model);
}

/* ---- Measuring and predicting ---- */

void clu_model_record(clutil_model *model, const struct clu_hardware *device, clu_work work,
                      double units, double seconds)
{
    const double sample = seconds / units;
    if (!isnormal(sample) || sample < 0)
        return;
    pthread_mutex_lock(&model->lock);
    struct entry *const entry = entry_of(model, key_of(device, work));
    if (entry->samples++ == 0 || sample < entry->measured)
        entry->measured = sample;
    else if (entry->samples > FIRST_SAMPLES)
        entry->measured += (sample - entry->measured) / 8;
    entry->unsaved = true;
    pthread_mutex_unlock(&model->lock);
}

static struct entry read_entry(clutil_model *model, uint64_t key)
{
    pthread_mutex_lock(&model->lock);
    const struct entry entry =
        place_of(model, key)->key == key ? *entry_of(model, key) : (struct entry){0};
    pthread_mutex_unlock(&model->lock);
    return entry;
}

bool clu_model_has_measured(clutil_model *model, const struct clu_hardware *device, clu_work work)
{
    const struct entry entry = read_entry(model, key_of(device, work));
    return is_measured(&entry);
}

bool clu_model_wants_sample(clutil_model *model, const struct clu_hardware *device, clu_work work)
{
    pthread_mutex_lock(&model->lock);
    struct entry *const entry = entry_of(model, key_of(device, work));
    const bool wanted = entry->occasions++ % SAMPLE_EVERY == 0 || entry->samples < FIRST_SAMPLES;
    pthread_mutex_unlock(&model->lock);
    return wanted;
}

double clu_guess_speed(const clutil_device_facts *facts)
{
    /* Work-items that a compute unit advances in a cycle, very roughly. */
    const double lanes = facts->kind == CLUTIL_DEVICE_CPU ? 4 : facts->shares_host_memory ? 16 : 64;
    const size_t mhz = facts->clock_mhz > 0 ? facts->clock_mhz : USUAL_MHZ;
    return lanes * (double)clu_max(facts->compute_units, 1) * (double)mhz;
}

size_t clu_dominant_device(const struct clu_hardware *devices, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best =
            clu_guess_speed(&devices[i].facts) > clu_guess_speed(&devices[best].facts) ? i : best;
    const double least = CLU_LEAST_USEFUL_SPEED * clu_guess_speed(&devices[best].facts);
    for (size_t i = 0; i < count; i++)
        if (i != best && clu_guess_speed(&devices[i].facts) >= least)
            return count;
    return best;
}

/* An earlier process may have timed nothing but a compile. A device that then got no more work
 * would never be timed again, so until it has been, it counts as the best of its kind. */
static double best_of_kind(clutil_model *model, const struct clu_hardware *devices, size_t count,
                           const struct clu_hardware *device, clu_work work)
{
    double best = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (devices[i].identity != device->identity)
            continue;
        const struct entry entry = read_entry(model, key_of(&devices[i], work));
        best = value_of(&entry) > 0 ? clu_lesser(best, value_of(&entry)) : best;
    }
    return best;
}

void clu_model_predict(clutil_model *model, const struct clu_hardware *devices, size_t count,
                       clu_work work, double units, double *seconds)
{
    double least = INFINITY, fastest = 0; /* seconds x speed; speed */
    for (size_t i = 0; i < count; i++) {
        const struct entry entry = read_entry(model, key_of(&devices[i], work));
        const double speed = clu_guess_speed(&devices[i].facts), time = value_of(&entry) * units;
        if (time > 0)
            least = clu_lesser(least, time * speed);
        fastest = clu_greater(fastest, speed);
        seconds[i] = entry.samples >= FIRST_SAMPLES ? time
                     : entry.saved > 0
                         ? best_of_kind(model, devices, count, &devices[i], work) * units
                         : 0;
    }
    for (size_t i = 0; i < count; i++)
        if (seconds[i] == 0)
            seconds[i] = (least < INFINITY ? least : UNTIMED_SECONDS * fastest) /
                         clu_guess_speed(&devices[i].facts);
}

static bool are_alike(const struct clu_hardware *devices, const double *figures, double noise,
                      size_t i, size_t j)
{
    return devices[i].identity == devices[j].identity && figures[i] < noise * figures[j] &&
           figures[j] < noise * figures[i];
}

void clu_even_out(const struct clu_hardware *devices, size_t count, double *figures, double noise)
{
    for (size_t i = 0; i < count; i++) {
        double sum = 0, alike = 0;
        for (size_t j = 0; j < count; j++) {
            sum += are_alike(devices, figures, noise, i, j) ? figures[j] : 0;
            alike += are_alike(devices, figures, noise, i, j);
        }
        for (size_t j = 0; j < count; j++)
            if (j != i && are_alike(devices, figures, noise, i, j))
                figures[j] = sum / alike;
        figures[i] = alike > 0 ? sum / alike : figures[i];
    }
}

void clu_model_assume(clutil_model *model, const struct clu_hardware *device, clu_work work,
                      double rate)
{
    pthread_mutex_lock(&model->lock);
    struct entry *const entry = entry_of(model, key_of(device, work));
    entry->measured = 1 / rate;
    entry->samples = FIRST_SAMPLES;
    pthread_mutex_unlock(&model->lock);
}

clu_work clu_link_work(enum clu_direction direction, bool pinned)
{
    if (direction == CLU_UP)
        return clu_work_named(pinned ? CLUTIL_WORK_PINNED_UPLOAD : CLUTIL_WORK_UPLOAD);
    return clu_work_named(pinned ? CLUTIL_WORK_PINNED_DOWNLOAD : CLUTIL_WORK_DOWNLOAD);
}

double clu_model_rate(clutil_model *model, const struct clu_hardware *device, clu_work work)
{
    const struct entry entry = read_entry(model, key_of(device, work));
    if (value_of(&entry) > 0)
        return 1 / value_of(&entry);
    if (!device)
        return 0;
    if (work == clu_link_work(CLU_UP, false) || work == clu_link_work(CLU_DOWN, false))
        return ORDINARY_BYTES_PER_SECOND;
    if (work == clu_link_work(CLU_UP, true) || work == clu_link_work(CLU_DOWN, true))
        return device->facts.shares_host_memory ? ORDINARY_BYTES_PER_SECOND
                                                : PINNED_BYTES_PER_SECOND;
    return 0;
}

double clu_model_transfer_seconds(clutil_model *model, const struct clu_hardware *device,
                                  enum clu_direction direction, size_t bytes)
{
    return TRANSFER_LATENCY +
           (double)bytes / clu_model_rate(model, device, clu_link_work(direction, false));
}
