/* The layer's lock, settings, faults and violations. */
#include "layer.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct real_functions real;
struct layer_settings settings;
pthread_cond_t layer_progress = PTHREAD_COND_INITIALIZER;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define LOCKED(...) (layer_lock(), (__VA_ARGS__), (void)layer_unlock(CL_SUCCESS))

static struct faults {
    const char *function;
    size_t calls_left;
    cl_int call_code;
    enum strict_command kind;
    size_t commands_left;
    size_t lost_device, lost_after;
    bool struck;
} faults = {.lost_device = NO_DEVICE};

static struct {
    const char *function;
    size_t count;
} calls[] = {
#define CALL_COUNTER(name) {#name, 0},
    LAYER_FUNCTIONS(CALL_COUNTER)};

static size_t commands[STRICT_COMMAND_KINDS], eventless_launches;
static bool tolerant;
static char violation[256];

void layer_lock(void)
{
    pthread_mutex_lock(&lock);
}

cl_int layer_unlock(cl_int result)
{
    pthread_mutex_unlock(&lock);
    return result;
}

void layer_wait(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

void *layer_alloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

cl_int layer_violation(cl_int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(violation, sizeof violation, format, arguments); // NOLINT(*valist.Uninitialized)
    va_end(arguments);
    if (tolerant)
        return code;
    fprintf(stderr, "strict driver: %s\n", violation);
    abort();
}

void strict_tolerate_violations(void)
{
    LOCKED(tolerant = true);
}

void strict_allow_aliasing(void)
{
    LOCKED(settings.allow_aliasing = true);
}

const char *strict_last_violation(void)
{
    return violation;
}

/* ---- Faults ---------------------------------------------------------------------------------- */

static cl_int strike(cl_int code)
{
    faults.struck = true;
    return code;
}

static bool is_due(size_t *left)
{
    return *left > 0 && --*left == 0;
}

static bool matches(const char *wanted, const char *function)
{
    return !wanted || strcmp(wanted, function) == 0;
}

cl_int fault_of_call(const char *function, size_t device)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        calls[i].count += matches(calls[i].function, function);
    if (device != NO_DEVICE && device == faults.lost_device && faults.lost_after == 0)
        return strike(CL_OUT_OF_RESOURCES);
    if (matches(faults.function, function) && is_due(&faults.calls_left))
        return strike(faults.call_code);
    return CL_SUCCESS;
}

cl_int fault_of_command(enum strict_command kind, bool has_event)
{
    eventless_launches += kind == STRICT_KERNEL && !has_event;
    commands[STRICT_ANY_COMMAND]++;
    commands[kind]++;
    if ((faults.kind == STRICT_ANY_COMMAND || faults.kind == kind) && is_due(&faults.commands_left))
        return strike(CL_OUT_OF_RESOURCES);
    return CL_SUCCESS;
}

cl_int fault_of_device(size_t device)
{
    if (device != faults.lost_device)
        return CL_SUCCESS;
    if (faults.lost_after == 0)
        return strike(CL_OUT_OF_RESOURCES);
    faults.lost_after--;
    return CL_SUCCESS;
}

void strict_fail_call(const char *function, size_t nth, cl_int code)
{
    LOCKED(faults.function = function, faults.calls_left = nth, faults.call_code = code);
}

void strict_fail_command(enum strict_command kind, size_t nth)
{
    LOCKED(faults.kind = kind, faults.commands_left = nth);
}

void strict_lose_device(size_t device, size_t after_commands)
{
    LOCKED(faults.lost_device = device, faults.lost_after = after_commands);
}

bool strict_heal(void)
{
    bool struck;
    LOCKED(struck = faults.struck, faults = (struct faults){.lost_device = NO_DEVICE});
    return struck;
}

size_t strict_calls(const char *function)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (matches(function, calls[i].function))
            LOCKED(count += calls[i].count);
    return count;
}

size_t strict_commands(enum strict_command kind)
{
    size_t count;
    LOCKED(count = commands[kind]);
    return count;
}

size_t strict_eventless_launches(void)
{
    size_t count;
    LOCKED(count = eventless_launches);
    return count;
}

/* ---- Settings -------------------------------------------------------------------------------- */

void strict_delay(uint64_t seed, unsigned microseconds)
{
    LOCKED(settings.seed = seed, settings.delay_microseconds = microseconds);
}

void strict_slow_device(size_t device, unsigned factor)
{
    LOCKED(settings.slow_device = device, settings.slow_factor = factor);
}

void strict_kernel_latency(unsigned microseconds)
{
    LOCKED(settings.kernel_latency = microseconds);
}

void strict_pause(bool paused)
{
    LOCKED(settings.paused = paused, pthread_cond_broadcast(&layer_progress));
}

void strict_drop_waits(bool drop)
{
    LOCKED(settings.drop_waits = drop);
}

void strict_look_discrete(uint32_t devices)
{
    LOCKED(settings.discrete = devices);
}

void strict_look_like_gpu(uint32_t devices)
{
    LOCKED(settings.gpus = devices);
}

void strict_lack_double(uint32_t devices)
{
    LOCKED(settings.without_double = devices);
}

void strict_look_like_nvidia(bool nvidia)
{
    LOCKED(settings.nvidia = nvidia);
}

void strict_look_like_amd(bool amd)
{
    LOCKED(settings.amd = amd);
}

void strict_look_like_intel_gpu(bool intel_gpu)
{
    LOCKED(settings.intel_gpu = intel_gpu);
}

void strict_list_platforms_twice(bool twice)
{
    LOCKED(settings.platforms_twice = twice);
}

void strict_nvidia_capability(unsigned capability)
{
    LOCKED(settings.nvidia_capability = capability);
}

void strict_driver_version(const char *version)
{
    LOCKED(settings.driver_version = version);
}

static size_t number_from(const char *variable, size_t fallback)
{
    const char *text = getenv(variable);
    return text && *text ? (size_t)strtoull(text, NULL, 0) : fallback;
}

__attribute__((constructor)) static void start(void)
{
#define RESOLVE(name) *(void **)&real.name = dlsym(RTLD_NEXT, #name);
    LAYER_FUNCTIONS(RESOLVE)

    strict_delay(number_from("STRICT_SEED", 0), (unsigned)number_from("STRICT_DELAY_US", 0));
    strict_slow_device(number_from("STRICT_SLOW_DEVICE", 0),
                       (unsigned)number_from("STRICT_SLOW_FACTOR", 0));
    strict_drop_waits(number_from("STRICT_DROP_WAITS", 0) != 0);
    strict_look_discrete((uint32_t)number_from("STRICT_DISCRETE", 0));
    strict_look_like_gpu((uint32_t)number_from("STRICT_GPU", 0));
    strict_look_like_nvidia(number_from("STRICT_NVIDIA", 0) != 0);
    strict_nvidia_capability((unsigned)number_from("STRICT_NVIDIA_CAPABILITY", 90));
    strict_look_like_amd(number_from("STRICT_AMD", 0) != 0);
    strict_look_like_intel_gpu(number_from("STRICT_INTEL_GPU", 0) != 0);
    strict_list_platforms_twice(number_from("STRICT_PLATFORMS_TWICE", 0) != 0);
    strict_driver_version(getenv("STRICT_DRIVER_VERSION"));
    strict_fail_call(NULL, number_from("STRICT_FAIL_CALL", 0), CL_OUT_OF_RESOURCES);
    strict_fail_command(STRICT_ANY_COMMAND, number_from("STRICT_FAIL_COMMAND", 0));
    strict_lose_device(number_from("STRICT_LOSE_DEVICE", NO_DEVICE),
                       number_from("STRICT_LOSE_AFTER", 0));
}
