/* "Mix", the one thing that every kernel and host call does. Its result depends on the order of any
 * two that meet. */
#ifndef TEST_RANDOM_MIX_H
#define TEST_RANDOM_MIX_H

#include "world.h"

/* One group size for all, because PoCL compiles anew for each. */
enum { MIX_GROUP = 64, MIX_ARGS = 10, MIX_SALT_ARG = MIX_ARGS - 1 };

struct mix {
    clutil_region out, in;
    uint8_t keep, salt;
};

struct step {
    struct operand out, in;
    struct mix mix;
    bool empty; /* a launch of no work-items, which must change nothing */
};

struct mix_launch {
    clutil_grid grid;
    clutil_arg args[MIX_ARGS];
};

/* Both note it if the operands overlap, and return false: the step must then be left out. */
bool are_apart(struct world *world, struct operand a, struct operand b);
bool draw_step(struct world *world, struct place *out, struct step *step);
/* For a step that will be a launch. */
void maybe_empty(struct world *world, struct step *step);

clutil_access access_to(struct operand operand);
/* `declared` picks the kernel whose input is not const, and says that it is only read. */
struct mix_launch launch_of(bool declared, struct step step);
clutil_status launch_mix(clutil_queue *queue, const struct world *world, bool declared,
                         struct step step);
clutil_status call_mix(clutil_queue *queue, struct step step);
/* A host call that writes the wrong bytes, and says that it failed. */
clutil_status botch_mix(clutil_queue *queue, struct step step);
void model_mix(struct step step);

#endif
