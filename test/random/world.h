/* A world is a set of buffers and host arrays, each with its model: what it must hold. An operation
 * draws its operands, notes them, issues its commands, and does the same to the models. */
#ifndef TEST_RANDOM_WORLD_H
#define TEST_RANDOM_WORLD_H

#include "random.h"

#include <pthread.h>
#include <stdio.h>

enum { WORLD_BUFFERS = 12, WORLD_ARRAYS = 4, ROWS_KERNEL = 2, IMAGE_KERNEL, WORLD_KERNELS };

/* A buffer, a view or a host array. */
struct place {
    char name[8];
    clutil_buffer *buffer;
    uint8_t *host;
    bool pinned;
    uint8_t *model; /* a view's lies inside its parent's */
    size_t size;
};

struct operand {
    struct place *place;
    clutil_region region;
};

struct world {
    const struct scenario *scenario;
    clutil_context *context;
    clutil_kernel *kernels[WORLD_KERNELS];
    pthread_mutex_t turn;
    uint64_t random;
    size_t steps_left;
    struct place buffers[WORLD_BUFFERS], arrays[WORLD_ARRAYS];
    struct kept *kept;
    FILE *notes;
    char *text;
    size_t text_size;
    struct recording *recording;
    struct binding *binding;
    struct home *homes;
    struct wrapped *wrapped;
    pthread_t finisher;
    bool has_finisher;
    bool failed;
    bool tolerant;             /* of the errors that an injected failure causes, */
    bool refused, wait_failed; /* which an issuing call, or a wait, has returned in this step */
};

/* Each list ends with a weight of 0. */
extern const struct operation transfer_operations[], compute_operations[], loop_operations[],
    replay_operations[], lifetime_operations[], wait_operations[], failure_operations[],
    home_operations[], image_operations[], cl_mem_operations[];

extern const char *const kernel_source, *const rows_source, *const image_source;
extern const char *const kernel_names[WORLD_KERNELS];

/* ---- Drawing --------------------------------------------------------------------------------- */

size_t draw(struct world *world, size_t bound); /* below the bound */
bool one_in(struct world *world, size_t odds);
size_t draw_size(struct world *world, size_t most); /* at least 1 */
void draw_bytes(struct world *world, uint8_t *bytes, size_t size);
struct place *draw_buffer(struct world *world);
struct place *draw_array(struct world *world);

/* These note what they draw. */
clutil_queue *draw_queue(struct world *world);
struct operand draw_range(struct world *world, struct place *place, size_t most);
struct operand draw_rect(struct world *world, struct place *place, size_t most);
/* Somewhere for that many rows of that width, which must fit when packed. */
struct operand draw_like(struct world *world, struct place *place, clutil_region shape);
struct operand whole(struct world *world, struct place *place);

uint8_t *model_of(struct operand operand);
bool operands_overlap(struct operand a, struct operand b); /* gaps between rows count */

/* ---- Noting and checking --------------------------------------------------------------------- */

void note(struct world *world, const char *format, ...) CLUTIL_PRINTF(2, 3);
bool expect_ok(struct world *world, clutil_status status);
bool expect_waited(struct world *world, clutil_status status);
/* Passes if a call of this step has returned an error that is tolerated. */
void expect_same(struct world *world, const char *name, const uint8_t *found, const uint8_t *model,
                 size_t size);

/* Zeros that last as long as the world. */
void *keep(struct world *world, size_t size);
void free_kept(struct world *world);

/* One of the waits that cover the command just issued. */
void wait_for_last(struct world *world, clutil_buffer *buffer);
void finish_and_compare(struct world *world);
void join_finisher(struct world *world);

/* ---- A world's life -------------------------------------------------------------------------- */

/* The world's first buffer is `shared`, a part of one that other worlds use too. */
void world_populate(struct world *world, clutil_buffer *shared);
/* A buffer of about `most` bytes, which it draws into the model. */
clutil_buffer *make_home(struct world *world, uint8_t *model, size_t most);
clutil_buffer *make_wrapped(struct world *world, uint8_t *model, size_t size);
clutil_buffer *make_image(struct world *world, size_t most); /* of zeros */
void compare_homes(struct world *world);                     /* after a finish */
void world_recover(struct world *world);                     /* after each step */
/* Looks for damage that no wait reports, then overwrites everything: no error may follow that. */
void world_survey_and_mend(struct world *world);
void world_verify(struct world *world);
void world_release(struct world *world);
void release_replays(struct world *world);

#endif
