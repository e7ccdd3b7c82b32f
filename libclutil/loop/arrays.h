/* The host arrays among a parallel launch's arguments. */
#ifndef CLU_ARRAYS_H
#define CLU_ARRAYS_H

#include "commands/call.h"

/* The argument's array, or NULL if it is something else. */
static inline const clutil_host_array *clu_array_of(const clutil_arg *arg)
{
    return arg->kind == CLUTIL_ARG_ARRAY ? &arg->as.array : NULL;
}

/* What `indices` indices take of a split array; all of a shared one. */
static inline size_t clu_array_bytes(const clutil_host_array *array, size_t indices)
{
    return array->element_size * array->elements * (array->split ? indices : 1);
}

/* Checks them for a loop over [begin, end). Those with rows or reductions have been checked, but
 * for overlaps. */
clutil_status clu_arrays_check(const struct clu_call *call, size_t begin, size_t end);

/* What the arguments take of a device's budget, saturating at SIZE_MAX: the split arrays for a
 * chunk of so many indices, and the buffers, reductions and shared arrays once. */
size_t clu_arrays_chunk_footprint(const clutil_arg *args, size_t count, size_t indices);
size_t clu_arrays_shared_footprint(const clutil_arg *args, size_t count);

#endif
