/* The operators of CLUTIL_REDUCE, on the host. */
#ifndef CLU_REDUCTION_H
#define CLU_REDUCTION_H

#include "commands/call.h"
#include "program/signature.h"

struct clu_reducer {
    clutil_combiner custom; /* or else: */
    clutil_operator reduction;
    enum clu_number_kind number;
    size_t size; /* of a lane, or of the custom element */
};

clutil_status clu_reduction_check(const clutil_arg *arg, const struct clu_parameter *parameter);

/* These are for an argument that has been checked. */
struct clu_reducer clu_reducer_of(const clutil_arg *arg, const struct clu_parameter *parameter);
/* The value that changes nothing: the argument's own, or one that it makes in `room`. */
const void *clu_identity_of(const clutil_arg *arg, const struct clu_reducer *reducer,
                            uint64_t *room);

void clu_combine(const struct clu_reducer *reducer, void *into, const void *from, size_t bytes);

/* Combines each later use into the first, in order. NULL on failure. */
struct clu_command *clu_combination_create(const struct clu_reducer *reducer, size_t use_count);

#endif
