#include "commands/reduction.h"

#include "commands/rows.h"

#include <math.h>
#include <string.h>

static size_t lane_size(const struct clu_type *type)
{
    return type->size / (type->lanes == 3 ? 4 : type->lanes);
}

/* Why the operator does not suit the type, or NULL. */
static const char *fault_of(const clutil_arg *arg, const struct clu_type *type)
{
    const clutil_split_access *const split = &arg->as.split;
    if (arg->kind == CLUTIL_ARG_CUSTOM_REDUCTION) {
        if (!split->by.combiner.function || !split->by.combiner.identity || !split->identity_size)
            return "its combiner or its identity is NULL";
        return type->size && type->size != split->identity_size
                   ? "the identity has another size than its elements"
                   : NULL;
    }
    if ((unsigned)split->by.reduction > CLUTIL_XOR)
        return "the reduction is no clutil_operator";
    if (type->number == CLU_NOT_A_NUMBER || type->size == 0)
        return "a struct has no operator to reduce it with; give one with CLUTIL_REDUCE_WITH";
    if (type->number == CLU_REAL && lane_size(type) < sizeof(float))
        return "half has no operator to reduce it with; give one with CLUTIL_REDUCE_WITH";
    return type->number == CLU_REAL && split->by.reduction >= CLUTIL_AND
               ? "CLUTIL_AND, CLUTIL_OR and CLUTIL_XOR are for integers"
               : NULL;
}

clutil_status clu_reduction_check(const clutil_arg *arg, const struct clu_parameter *parameter)
{
    const clutil_access_mode mode = arg->as.split.mode;
    const char *const fault =
        parameter->read_only ? "it is const, so it cannot be reduced into"
        : mode != CLUTIL_ACCESS_DEFAULT && mode != CLUTIL_ACCESS_READ_WRITE
            ? "a reduction keeps the old contents, so it cannot be CLUTIL_READ or CLUTIL_OVERWRITE"
            : fault_of(arg, &parameter->type);
    if (fault)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "%s", fault);
    const clutil_region range = clu_split_range(&arg->as.split);
    const size_t size = clu_reducer_of(arg, parameter).size;
    if (range.offset % size == 0 && range.width % size == 0)
        return CLUTIL_OK;
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "the reduction's %zu bytes at offset %zu are not whole elements of %zu",
                       range.width, range.offset, size);
}

struct clu_reducer clu_reducer_of(const clutil_arg *arg, const struct clu_parameter *parameter)
{
    const clutil_split_access *const split = &arg->as.split;
    if (arg->kind == CLUTIL_ARG_CUSTOM_REDUCTION)
        return (struct clu_reducer){split->by.combiner.function, .size = split->identity_size};
    return (struct clu_reducer){NULL, split->by.reduction, parameter->type.number,
                                lane_size(&parameter->type)};
}

/* ---- Lanes, widened to 64 bits. Views put them at any address, so they go through memcpy. ---- */

union lane {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
};

static inline uint64_t load_integer(const void *at, size_t size)
{
    union lane lane;
    memcpy(&lane, at, size);
    return size == 1 ? lane.u8 : size == 2 ? lane.u16 : size == 4 ? lane.u32 : lane.u64;
}

static inline void store_integer(void *at, size_t size, uint64_t value)
{
    const union lane lane = size == 1   ? (union lane){.u8 = (uint8_t)value}
                            : size == 2 ? (union lane){.u16 = (uint16_t)value}
                            : size == 4 ? (union lane){.u32 = (uint32_t)value}
                                        : (union lane){.u64 = value};
    memcpy(at, &lane, size);
}

static inline double load_real(const void *at, size_t size)
{
    union lane lane;
    memcpy(&lane, at, size);
    return size == sizeof(float) ? lane.f32 : lane.f64;
}

/* A sum or product of two floats, rounded to double and then to float, is correctly rounded. */
static inline void store_real(void *at, size_t size, double value)
{
    const union lane lane =
        size == sizeof(float) ? (union lane){.f32 = (float)value} : (union lane){.f64 = value};
    memcpy(at, &lane, size);
}

/* With this bit flipped, the type's values are in the order of unsigned numbers. */
static uint64_t sign_bit(const struct clu_reducer *reducer)
{
    return reducer->number == CLU_SIGNED ? UINT64_C(1) << (8 * reducer->size - 1) : 0;
}

const void *clu_identity_of(const clutil_arg *arg, const struct clu_reducer *reducer,
                            uint64_t *room)
{
    if (reducer->custom)
        return arg->as.split.by.combiner.identity;
    /* 0 + -0 is 0, so only -0 leaves every sum as it was. */
    const double reals[] = {[CLUTIL_SUM] = -0.0,
                            [CLUTIL_PRODUCT] = 1,
                            [CLUTIL_MIN] = INFINITY,
                            [CLUTIL_MAX] = -INFINITY};
    const uint64_t integers[CLUTIL_XOR + 1] = {[CLUTIL_PRODUCT] = 1,
                                               [CLUTIL_MIN] = ~sign_bit(reducer),
                                               [CLUTIL_MAX] = sign_bit(reducer),
                                               [CLUTIL_AND] = UINT64_MAX};
    if (reducer->number == CLU_REAL)
        store_real(room, reducer->size, reals[reducer->reduction]);
    else
        store_integer(room, reducer->size, integers[reducer->reduction]);
    return room;
}

static inline uint64_t combine_integers(clutil_operator reduction, uint64_t a, uint64_t b,
                                        uint64_t sign)
{
    switch (reduction) {
    case CLUTIL_SUM:
        return a + b;
    case CLUTIL_PRODUCT:
        return a * b;
    case CLUTIL_MIN:
        return (b ^ sign) < (a ^ sign) ? b : a;
    case CLUTIL_MAX:
        return (b ^ sign) > (a ^ sign) ? b : a;
    case CLUTIL_AND:
        return a & b;
    case CLUTIL_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

/* As with fmin and fmax, a number beats NaN; but the identity is no contribution, and does not. */
static inline double combine_reals(clutil_operator reduction, double a, double b)
{
    if (reduction == CLUTIL_SUM || reduction == CLUTIL_PRODUCT)
        return reduction == CLUTIL_SUM ? a + b : a * b;
    const double sign = reduction == CLUTIL_MIN ? 1 : -1;
    return sign * b < (isnan(a) ? INFINITY : sign * a) ? b : a;
}

/* Inlined for each size, so that the copies become loads and stores. */
static inline void combine_lanes(const struct clu_reducer *reducer, size_t size,
                                 unsigned char *into, const unsigned char *from, size_t bytes)
{
    const clutil_operator reduction = reducer->reduction;
    const uint64_t sign = sign_bit(reducer);
    for (size_t at = 0; reducer->number == CLU_REAL && at < bytes; at += size)
        store_real(
            into + at, size,
            combine_reals(reduction, load_real(into + at, size), load_real(from + at, size)));
    for (size_t at = 0; reducer->number != CLU_REAL && at < bytes; at += size)
        store_integer(into + at, size,
                      combine_integers(reduction, load_integer(into + at, size),
                                       load_integer(from + at, size), sign));
}

void clu_combine(const struct clu_reducer *reducer, void *into, const void *from, size_t bytes)
{
    if (reducer->custom)
        for (size_t at = 0; at < bytes; at += reducer->size)
            reducer->custom((char *)into + at, (const char *)from + at);
    else if (reducer->size == 4)
        combine_lanes(reducer, 4, into, from, bytes);
    else if (reducer->size == 8)
        combine_lanes(reducer, 8, into, from, bytes);
    else
        combine_lanes(reducer, reducer->size == 1 ? 1 : 2, into, from, bytes);
}

static clutil_status run(struct clu_command *command)
{
    const struct clu_use *const uses = command->uses;
    for (size_t i = 1; i < command->use_count; i++)
        clu_combine(command->payload, uses->host, uses[i].host, uses->region.width);
    return CLUTIL_OK;
}

struct clu_command *clu_combination_create(const struct clu_reducer *reducer, size_t use_count)
{
    static const struct clu_command_type type = {
        .route = CLU_ROUTE_WORKER, .activity = CLU_ACTIVITY_HOST, .run = run};
    struct clu_command *const command =
        clu_command_create(&type, "reduce", use_count, sizeof *reducer);
    if (command)
        *(struct clu_reducer *)command->payload = *reducer;
    return command;
}
