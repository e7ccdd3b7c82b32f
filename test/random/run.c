/* Runs programs. A program is one world for each thread; the threads wander between the worlds, so
 * each world's steps are in a fixed order, come from any thread, and race with the other worlds'.
 */
#include "../support/fp-modes.h"
#include "../support/support.h"
#include "world.h"

#include <clutil-ext.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_WORLDS = 8,
    TIGHT_BUFFERS = 4, /* a launch's two, and a scratch copy of each */
    HANG_SECONDS = 200,
};

struct program {
    const struct scenario *scenario;
    uint64_t seed;
    size_t world_count;
    struct world worlds[MOST_WORLDS];
};

static struct program running;

static void describe(FILE *out, struct program *program)
{
    fprintf(out, "Run it again with CK_RUN_CASE=%s RANDOM_SEED=%" PRIu64 " RANDOM_PROGRAMS=1\n",
            program->scenario->name, program->seed);
    for (size_t i = 0; i < program->world_count; i++) {
        struct world *world = &program->worlds[i];
        if (world->notes && fflush(world->notes) == 0)
            fprintf(out, "---- world %zu\n%s\n", i, world->text);
    }
}

/* Not safe in a handler, but the process is lost already; the alarm ends it if this blocks. */
static void describe_and_die(int signal_number)
{
    signal(signal_number, SIG_DFL);
    alarm(1);
    describe(stderr, &running);
    raise(signal_number);
}

static void report_fatal_signals(void)
{
    const struct sigaction action = {.sa_handler = describe_and_die, .sa_flags = SA_NODEFER};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
}

static const struct operation *draw_operation(struct world *world)
{
    const struct operation *const lists[] = {transfer_operations,
                                             compute_operations,
                                             loop_operations,
                                             replay_operations,
                                             lifetime_operations,
                                             wait_operations,
                                             home_operations,
                                             image_operations,
                                             cl_mem_operations,
                                             world->scenario->gemms,
                                             world->tolerant ? failure_operations : NULL};
    const struct operation *chosen = transfer_operations;
    size_t total = 0;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const struct operation *at = lists[i]; at && at->weight > 0; at++)
            if (draw(world, total += at->weight) < at->weight)
                chosen = at;
    return chosen;
}

/* No result depends on the caller's floating-point mode, and no call changes it. */
static void perform_in_any_mode(struct world *world)
{
    fp_mode_set(one_in(world, 3) ? (enum fp_mode)draw(world, FP_MODES) : FP_DEFAULT);
    const enum fp_mode mode = fp_mode_get();
    if (mode != FP_DEFAULT)
        note(world, "%s: ", fp_mode_name(mode));
    draw_operation(world)->perform(world);
    if (fp_mode_get() != mode)
        expect_ok(world, clutil_fail(CLUTIL_ERROR_USER, "the floating-point mode changed"));
    fp_mode_set(FP_DEFAULT);
}

static bool take_step(struct world *world)
{
    pthread_mutex_lock(&world->turn);
    const bool more = world->steps_left > 0 && !world->failed;
    if (more) {
        world->steps_left--;
        perform_in_any_mode(world);
        world_recover(world);
        note(world, "\n");
    }
    pthread_mutex_unlock(&world->turn);
    return more;
}

static void *wander(void *argument)
{
    struct program *program = argument;
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < program->world_count; i++)
            more |= take_step(&program->worlds[i]);
    }
    return NULL;
}

static void begin_worlds(struct program *program, const struct world *prototype)
{
    /* A float's boundary is the same in a model as in its buffer. */
    const size_t share =
        program->scenario->largest / program->world_count / sizeof(float) * sizeof(float);
    clutil_buffer *shared = clutil_buffer_create(prototype->context, share * program->world_count);
    for (size_t i = 0; i < program->world_count; i++) {
        struct world *world = &program->worlds[i];
        *world = *prototype;
        world->random = (program->seed * MOST_WORLDS + i) * 0xD1342543DE82EF95;
        world->notes = open_memstream(&world->text, &world->text_size);
        if (!world->notes || pthread_mutex_init(&world->turn, NULL))
            abort();
        world_populate(world, clutil_buffer_view(shared, i * share, share));
    }
    clutil_buffer_release(shared);
}

static void end_worlds(struct program *program)
{
    for (size_t i = 0; i < program->world_count; i++) {
        struct world *world = &program->worlds[i];
        clutil_finish(world->context);
        world_release(world);
        pthread_mutex_destroy(&world->turn);
        fclose(world->notes);
        world->notes = NULL;
        free(world->text);
    }
}

static bool run_worlds(struct program *program)
{
    pthread_t threads[MOST_WORLDS];
    size_t started = 0;
    while (started + 1 < program->world_count)
        if (pthread_create(&threads[started++], NULL, wander, program))
            abort();
    wander(program);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    for (size_t i = 0; i < program->world_count; i++)
        join_finisher(&program->worlds[i]);

    for (size_t i = 0; i < program->world_count; i++) {
        if (program->worlds[i].tolerant)
            world_survey_and_mend(&program->worlds[i]);
        if (!program->worlds[i].failed)
            world_verify(&program->worlds[i]);
        if (program->worlds[i].failed)
            return false;
    }
    return true;
}

static struct world open_prototype(const struct scenario *scenario)
{
    char budget[32];
    snprintf(budget, sizeof budget, "%zu",
             TIGHT_BUFFERS * clutil_buffer_footprint(scenario->largest));
    const clutil_open_options options = {.size = sizeof options,
                                         .memory = scenario->tight ? budget : NULL};
    fp_mode_set(FP_UP); /* for the threads that start here to inherit */
    struct world prototype = {.scenario = scenario,
                              .context = clutil_open_with(&options),
                              .tolerant = scenario->failures,
                              .steps_left = test_setting("RANDOM_STEPS", scenario->steps)};

    clutil_program *const programs[] = {
        clutil_program_from_source(prototype.context, kernel_source, NULL),
        [ROWS_KERNEL] = clutil_program_from_source(prototype.context, rows_source, NULL),
        [IMAGE_KERNEL] = clutil_program_from_source(prototype.context, image_source, NULL)};
    for (size_t i = 0; i < WORLD_KERNELS; i++) {
        prototype.kernels[i] =
            clutil_program_kernel(programs[i < ROWS_KERNEL ? 0 : i], kernel_names[i]);
        ASSERT_HANDLE(prototype.kernels[i]);
    }
    fp_mode_set(FP_DEFAULT);
    return prototype;
}

static const struct scenario *within_limit(const struct scenario *scenario)
{
    static struct scenario limited;
    const size_t limit = test_setting("RANDOM_LARGEST", SIZE_MAX);
    limited = *scenario;
    limited.largest = limit < scenario->largest ? limit : scenario->largest;
    return &limited;
}

bool random_run(const struct scenario *scenario, char **report)
{
    scenario = within_limit(scenario);
    const struct world prototype = open_prototype(scenario);
    const uint64_t first = test_setting("RANDOM_SEED", 1);
    const uint64_t end = first + test_setting("RANDOM_PROGRAMS", scenario->programs);
    running.scenario = scenario;
    running.world_count = scenario->threads ? scenario->threads : 1;
    ck_assert_uint_le(running.world_count, MOST_WORLDS);
    report_fatal_signals();

    bool passed = true;
    for (running.seed = first; running.seed < end && passed; running.seed++) {
        alarm(HANG_SECONDS);
        if (scenario->before_program)
            scenario->before_program(running.seed);
        begin_worlds(&running, &prototype);
        passed = run_worlds(&running);
        if (!passed) {
            size_t size;
            FILE *out = open_memstream(report, &size);
            ck_assert_ptr_nonnull(out);
            describe(out, &running);
            fclose(out);
        }
        end_worlds(&running);
    }
    ASSERT_OK(clutil_close(prototype.context));
    alarm(0);
    return passed;
}

void random_expect(const struct scenario *scenario)
{
    char *report = NULL;
    const bool passed = random_run(scenario, &report);
    if (!passed)
        fputs(report, stderr);
    free(report);
    ck_assert_msg(passed, "a random program went wrong; it is printed above");
}
