/* "Mix", the one thing that every kernel and host call does. Its result depends on the order of any
 * two that meet. */
#ifndef TEST_RANDOM_MIX_H
#define TEST_RANDOM_MIX_H

#include "world.h"

/* One group size for all, because PoCL compiles anew for each. */
enum { MIX_GROUP = 64, MIX_ARGS = 10, MIX_SALT_ARG = MIX_ARGS - 1, ROWS_ARGS = 17 };

struct mix {
    clutil_region out, in;
    uint8_t keep, salt;
};

struct rows {
    enum form { NO_ROWS, PLAIN_ROWS, PERIODIC_ROWS, GROUP_ROWS, MAPPED } form;
    size_t halo, launched;
    clutil_region *shape; /* the output's, for the range mapper */
};

struct step {
    struct operand out, in;
    struct operand bins; /* only with rows, and then not always */
    struct mix mix;
    struct rows rows;
    bool empty; /* a launch of no work-items, which must change nothing */
};

struct mix_launch {
    clutil_kernel *kernel;
    clutil_grid grid;
    clutil_arg args[ROWS_ARGS];
    size_t count;
};

/* These note it if the operands overlap, and return false: the step must then be left out. */
bool are_apart(struct world *world, struct operand a, struct operand b);
bool step_is_apart(struct world *world, const struct step *step);
bool draw_step(struct world *world, struct place *out, struct step *step);
bool draw_rows(struct world *world, struct place *out, struct place *in, struct step *step);
bool draw_launch(struct world *world, struct step *step); /* on buffers, with rows or without */

struct mix draw_mix(struct world *world, clutil_region out, clutil_region in);
/* For a step that will be a launch. */
void maybe_empty(struct world *world, struct step *step);

clutil_access access_to(struct operand operand);
/* `declared` picks the kernel whose input is not const, and says that it is only read. */
struct mix_launch launch_of(const struct world *world, bool declared, struct step step);
struct mix_launch launch_of_rows(const struct world *world, struct step step);
clutil_status launch_mix(clutil_queue *queue, const struct world *world, bool declared,
                         struct step step);
clutil_status call_mix(clutil_queue *queue, struct step step);
/* A host call that writes the wrong bytes, and says that it failed. */
clutil_status botch_mix(clutil_queue *queue, struct step step);
void model_mix(struct step step);
void model_rows(struct step step);

#endif
