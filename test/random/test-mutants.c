/* The random programs can fail: each test takes one safeguard out of the runtime, and passes only
 * if a program then gives wrong bytes. The linker puts the functions below in the place of the
 * runtime's own, so the library holds no hook for this. */
#include "commands/launch.h"
#include "commands/reduction.h"
#include "commands/rows.h"
#include "driver/strict.h"
#include "memory/replica.h"
#include "memory/write-back.h"
#include "random/random.h"
#include "submission/failure.h"
#include "submission/hazards.h"
#include "submission/lifecycle.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST = 6000, DELAY_MICROSECONDS = 1500, MOST_PROGRAMS = 300, CONTROL_PROGRAMS = 5 };

static enum mutation {
    READ_AFTER_WRITE,
    WRITE_AFTER_READ,
    WRITE_AFTER_WRITE,
    ACROSS_DEVICES,
    THROUGH_HOST_MEMORY,
    TAINT,
    HALO,
    PERIODIC_HALO,
    PARTIAL_RESULT,
    STALE_REPLICA,
    WRITE_BACK,
    NO_MUTATION,
} mutation;

static const char *const names[] = {"read-after-write",
                                    "write-after-read",
                                    "write-after-write",
                                    "across-devices",
                                    "through-host-memory",
                                    "taint",
                                    "halo",
                                    "periodic-halo",
                                    "partial-result",
                                    "stale-replica",
                                    "write-back"};

#define WRAP(function)                                                                             \
    __typeof__(function) real_##function __asm__("__real_" #function);                             \
    __typeof__(function) mutant_##function __asm__("__wrap_" #function)

WRAP(clu_commit);
WRAP(clu_search_conflicts);
WRAP(clu_settle_outcome);
WRAP(clu_lower);
WRAP(clu_launch_create);
WRAP(clu_combination_create);
WRAP(clu_mark_written);
WRAP(clu_write_back_all);

static const struct clu_command *committing; /* guarded by the engine's lock */

clutil_status mutant_clu_commit(struct clu_engine *engine, struct clu_command *command)
{
    committing = command;
    const clutil_status status = real_clu_commit(engine, command);
    committing = NULL;
    return status;
}

/* Searches as if the memory had no earlier writers, or no earlier readers. */
static bool search_blind_to(bool writers, struct clu_engine *engine, const struct clu_use *use)
{
    struct clu_tracker seen = *use->tracker;
    seen.uses[false][writers] = seen.uses[true][writers] = (struct clu_tree){0};
    struct clu_use blind = *use;
    blind.tracker = &seen;
    return real_clu_search_conflicts(engine, &blind);
}

static bool search_own_device(struct clu_engine *engine, const struct clu_use *use)
{
    size_t kept = engine->found_count;
    const bool searched = real_clu_search_conflicts(engine, use);
    for (size_t i = kept; i < engine->found_count; i++)
        if (!engine->found[i]->device || engine->found[i]->device == committing->device)
            engine->found[kept++] = engine->found[i];
    engine->found_count = kept;
    return searched;
}

/* The mutations are as small as they can be: each spares every wait that is of another kind too. */
bool mutant_clu_search_conflicts(struct clu_engine *engine, const struct clu_use *use)
{
    if (!committing || (!use->reads && !use->writes))
        return real_clu_search_conflicts(engine, use);
    if (use->buffer_id == 0)
        return mutation == THROUGH_HOST_MEMORY || real_clu_search_conflicts(engine, use);
    if ((mutation == READ_AFTER_WRITE && !use->writes) ||
        (mutation == WRITE_AFTER_WRITE && !use->reads))
        return search_blind_to(true, engine, use);
    if (mutation == WRITE_AFTER_READ)
        return search_blind_to(false, engine, use);
    if (mutation == ACROSS_DEVICES && committing->device)
        return search_own_device(engine, use);
    return real_clu_search_conflicts(engine, use);
}

void mutant_clu_settle_outcome(struct clu_engine *engine, struct clu_command *command)
{
    real_clu_settle_outcome(engine, command);
    for (size_t i = 0; mutation == TAINT && i < command->use_count; i++)
        if (command->uses[i].buffer_id)
            clu_tracker_clear_taint(command->uses[i].tracker);
}

static _Thread_local enum mutation without_reading; /* which one the latest extra access is for */

/* The halo is still allocated, or a kernel that read it could crash, but it is not brought. */
struct clu_command *mutant_clu_launch_create(const struct clu_call *call,
                                             const clutil_device *device,
                                             struct clu_access *accesses, bool rehearsal)
{
    struct clu_command *const command = real_clu_launch_create(call, device, accesses, rehearsal);
    if (command && call->extra_count > 0 && mutation == without_reading)
        accesses[command->use_count - 1].reads = false;
    return command;
}

/* Makes a plain halo an extra access, as the far side of a periodic one is. */
void mutant_clu_lower(struct clu_lowered *lowered, const struct clu_call *call, struct clu_ids ids)
{
    real_clu_lower(lowered, call, ids);
    without_reading = lowered->call.extra_count > 0 ? PERIODIC_HALO : HALO;
    for (size_t i = 0; mutation == HALO && i < call->count; i++) {
        clutil_arg bare = call->args[i];
        if (bare.kind != CLUTIL_ARG_ROWS || bare.as.split.by.rows.halo == 0)
            continue;
        clutil_access rows[2];
        bare.as.split.by.rows.halo = 0;
        clu_accesses_of(&bare, &call->grid, ids, rows);
        lowered->args[call->count + lowered->call.extra_count++] = CLUTIL_READ(lowered->args[i]);
        lowered->args[i].as.access = rows[0];
    }
}

static void ignore(void *into, const void *from)
{
    (void)into, (void)from;
}

struct clu_command *mutant_clu_combination_create(const struct clu_reducer *reducer,
                                                  size_t use_count)
{
    const struct clu_reducer idle = {ignore, .size = reducer->size};
    return real_clu_combination_create(mutation == PARTIAL_RESULT ? &idle : reducer, use_count);
}

/* Other replicas on the same device keep what they have. */
bool mutant_clu_mark_written(struct clu_replica *replica, const clutil_region *region,
                             struct clu_journal *journal)
{
    if (mutation != STALE_REPLICA)
        return real_clu_mark_written(replica, region, journal);
    CLU_EACH_REPLICA (other, replica->storage, region)
        if (other->device != replica->device && !clu_set_remove(&other->valid, region, journal))
            return false;
    return clu_set_add(&replica->valid, region, NULL, journal);
}

clutil_status mutant_clu_write_back_all(clutil_context *context)
{
    return mutation == WRITE_BACK ? CLUTIL_OK : real_clu_write_back_all(context);
}

static size_t programs_begun;

static void begin_program(uint64_t seed)
{
    programs_begun++;
    strict_delay(seed, DELAY_MICROSECONDS);
}

static void ensure_two_devices(void)
{
    clutil_context *context = clutil_open(NULL);
    if (clutil_device_count(context) == 1)
        setenv("CLUTIL_DEVICES", "0,0", 1);
    ASSERT_OK(clutil_close(context));
}

static struct scenario scenario_for(enum mutation chosen, size_t programs)
{
    mutation = chosen;
    unsetenv("RANDOM_PROGRAMS");
    return (struct scenario){
        "mutant",           .programs = programs,        .steps = 60,
        .largest = LARGEST, .failures = chosen == TAINT, .before_program = begin_program};
}

START_TEST(a_mutant_gives_wrong_bytes)
{
    const struct scenario scenario = scenario_for((enum mutation)_i, MOST_PROGRAMS);
    char *report = NULL;
    if (mutation == ACROSS_DEVICES || mutation == HALO || mutation == PERIODIC_HALO ||
        mutation == PARTIAL_RESULT)
        ensure_two_devices();
    strict_allow_aliasing(); /* the model must notice, without the driver's help */
    ck_assert_msg(!random_run(&scenario, &report), "no program noticed: %s", names[mutation]);
    ck_assert_msg(strstr(report, "WRONG BYTES"), "%.500s", strstr(report, "FAILED"));
    printf("%s: caught by program %zu\n", names[mutation], programs_begun);
    fflush(stdout);
    free(report);
}
END_TEST

START_TEST(without_a_mutation_the_programs_pass)
{
    const struct scenario scenario = scenario_for(NO_MUTATION, CONTROL_PROGRAMS);
    random_expect(&scenario);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mutants");
    for (int i = 0; i < NO_MUTATION; i++)
        tcase_add_loop_test(test_case(suite, names[i]), a_mutant_gives_wrong_bytes, i, i + 1);
    tcase_add_test(test_case(suite, "control"), without_a_mutation_the_programs_pass);
    return suite;
}
