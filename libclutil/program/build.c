#include "program/build.h"

#include "base/callback.h"
#include "base/error.h"
#include "base/system.h"
#include "program/cache.h"
#include "program/compile.h"
#include "program/entry.h"
#include "program/parameterless.h"
#include "program/probe.h"

#include <stdlib.h>
#include <string.h>

static clutil_status build_filtered(const struct clu_unit *unit, const struct clu_bytes *binary,
                                    cl_program *program)
{
    size_t size = binary->size;
    CLU_CALLBACK_SCOPE(NULL);
    const unsigned long mark = clu_callback_begin();
    void *const edited = unit->source->filter(binary->data, &size, unit->source->filter_user);
    if (!edited) {
        const bool explained = clu_callback_begin() != mark && clutil_last_status();
        return explained ? clutil_last_status()
                         : clutil_fail(CLUTIL_ERROR_USER, "the binary filter of %s returned NULL",
                                       unit->source->name);
    }
    /* The copy ends in a 0, for drivers that read their binaries as strings. */
    struct clu_bytes copy = {0};
    clu_bytes_add(&copy, edited, size);
    free(edited);
    clutil_status status = clu_bytes_check(&copy);
    if (!status)
        status = clu_compile_binary(unit, &copy, "the filtered binary", program);
    clu_bytes_free(&copy);
    return status;
}

/* PoCL before 6 needs a program to have another name on each device (submission/grid-guard.h). The
 * name is a hash in the binary's header, in hexadecimal with the digits A to P. This XORs the
 * device's serial into it, on the way into the cache and on the way out: so like devices share an
 * entry, and the one that compiled it gets its own name back. Returns false if it finds no name. */
static bool toggle_serial(struct clu_bytes *binary, unsigned serial)
{
    enum { NAME_AT = 36, NAME_LENGTH = 40 };
    if (serial == 0)
        return true;
    if (binary->size <= NAME_AT + NAME_LENGTH || strcmp(binary->data, "poclbin") != 0 ||
        strspn(binary->data + NAME_AT, "ABCDEFGHIJKLMNOP/") != NAME_LENGTH)
        return false;
    for (char *digit = binary->data + NAME_AT + NAME_LENGTH - 1; serial > 0; digit--, serial /= 16)
        *digit = (char)('A' + ((unsigned)(*digit - 'A') ^ serial % 16));
    return true;
}

enum lookup { ABSENT, UNUSABLE, LOADED };

static enum lookup load(struct clu_build *build, const struct clu_cache *cache)
{
    const struct clu_unit *const unit = cache->unit;
    struct clu_bytes entry = {0}, binary = {0};
    enum lookup found = UNUSABLE;
    if (!clu_cache_read(cache, &entry))
        found = ABSENT;
    else if (!clu_entry_unpack(&entry, &unit->key, build, &binary) ||
             !toggle_serial(&binary, unit->device->serial))
        clu_unit_log(unit, CLUTIL_LOG_INFO, "the cache entry is damaged");
    else if (unit->source->filter
                 ? build_filtered(unit, &binary, &build->program)
                 : clu_compile_binary(unit, &binary, "the cached binary", &build->program))
        clu_unit_log(unit, CLUTIL_LOG_INFO, "the cache entry is rejected: %s", clutil_last_error());
    else
        found = LOADED;
    if (found != LOADED)
        clu_build_free(build);
    clu_bytes_free(&entry);
    clu_bytes_free(&binary);
    return found;
}

static void store(const struct clu_build *build, struct clu_bytes *binary, struct clu_cache *cache)
{
    const struct clu_unit *const unit = cache->unit;
    if (!clu_unit_is_current(unit)) {
        clu_unit_log(unit, CLUTIL_LOG_INFO, "not cached: an included file changed meanwhile");
        return;
    }
    if (!toggle_serial(binary, unit->device->serial)) {
        clu_unit_log(unit, CLUTIL_LOG_INFO, "not cached: PoCL's binary has an unknown header");
        return;
    }
    struct clu_bytes entry = {0};
    clu_entry_pack(&entry, &unit->key, build, binary);
    toggle_serial(binary, unit->device->serial); /* back, for a filter */
    if (!entry.failed)
        clu_cache_write(cache, &entry);
    clu_bytes_free(&entry);
}

static clutil_status compile(struct clu_build *build, struct clu_cache *cache, bool claimed)
{
    const struct clu_unit *const unit = cache->unit;
    clutil_status status = clu_compile_and_describe(unit, build);
    if (!status)
        status = clu_probe_types(unit, build);
    if (status)
        return status;
    /* PoCL generates code for every kernel when asked for the binary, so ask only to use it. */
    if (!claimed && !unit->source->filter)
        return CLUTIL_OK;

    struct clu_bytes binary = {0};
    status = clu_compiled_binary(build->program, &binary);
    if (status && !unit->source->filter) {
        clu_unit_log(unit, CLUTIL_LOG_INFO, "not cached: %s", clutil_last_error());
        return CLUTIL_OK;
    }
    if (!status && claimed)
        store(build, &binary, cache);
    if (!status && unit->source->filter) {
        clReleaseProgram(build->program);
        build->program = NULL;
        status = build_filtered(unit, &binary, &build->program);
    }
    clu_bytes_free(&binary);
    return status;
}

static clutil_status load_or_compile(struct clu_build *build, const struct clu_unit *unit)
{
    const clu_time start = clu_now();
    struct clu_cache cache;
    clu_cache_open(&cache, unit);
    enum lookup found = load(build, &cache);
    const bool claimed = found != LOADED && clu_cache_claim(&cache);
    if (claimed && found == ABSENT)
        found = load(build, &cache);
    const clutil_status status = found == LOADED ? CLUTIL_OK : compile(build, &cache, claimed);
    clu_cache_close(&cache);
    if (!status)
        clu_unit_log(unit, found == LOADED ? CLUTIL_LOG_DEBUG : CLUTIL_LOG_INFO, "%s in %lld ms",
                     found == LOADED ? "loaded from the cache" : "compiled",
                     (long long)((clu_now() - start) / CLU_MILLISECOND));
    return status;
}

clutil_status clu_build_create(struct clu_build *build, const struct clu_source *source,
                               const struct clu_hardware *device,
                               const struct clu_settings *settings)
{
    *build = (struct clu_build){0};
    struct clu_unit unit;
    clutil_status status = clu_unit_prepare(&unit, source, device, settings);
    if (!status)
        status = load_or_compile(build, &unit);
    if (status)
        clu_build_free(build);
    else
        build->key = unit.key;
    clu_unit_free(&unit);
    return status;
}

void clu_build_free(struct clu_build *build)
{
    for (size_t k = 0; k < build->kernel_count; k++) {
        const struct clu_signature *const kernel = &build->kernels[k];
        for (size_t p = 0; p < kernel->parameter_count; p++) {
            free(kernel->parameters[p].name);
            free(kernel->parameters[p].type_name);
        }
        free(kernel->parameters);
        free(kernel->name);
    }
    free(build->kernels);
    if (build->program)
        clReleaseProgram(build->program);
    *build = (struct clu_build){0};
}
