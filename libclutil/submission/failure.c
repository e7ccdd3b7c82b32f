#include "submission/failure.h"

#include "base/numbers.h"

enum { CAUSES_IN_A_REPORT = 8 };

static struct clu_command *failed_write_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, as_failed_write);
}

static struct clu_command *failed_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, in_flight);
}

static bool writes_program_memory(const struct clu_use *use)
{
    return use->writes && use->buffer_id == 0;
}

static struct clu_cause *host_taint(const struct clu_engine *engine, const struct clu_use *read)
{
    const uint64_t reader = read->command->id;
    CLU_EACH (at, &engine->failed_writes) {
        const struct clu_command *const failed_write = failed_write_at(at);
        if (failed_write->acknowledged_at && failed_write->acknowledged_at <= reader)
            continue;
        for (size_t i = 0; i < failed_write->use_count; i++)
            if (writes_program_memory(&failed_write->uses[i]) &&
                clu_regions_overlap(&failed_write->uses[i].region, &read->region))
                return failed_write->cause;
    }
    return NULL;
}

struct clu_cause *clu_tainted_input(const struct clu_engine *engine,
                                    const struct clu_command *command)
{
    struct clu_cause *cause = NULL;
    for (size_t i = 0; engine->failure_count && !cause && i < command->use_count; i++) {
        const struct clu_use *const use = &command->uses[i];
        if (use->reads)
            cause = use->buffer_id ? clu_tracker_taint(use->tracker, &use->region)
                                   : host_taint(engine, use);
    }
    return cause;
}

static void mend_program_memory(struct clu_engine *engine, const clutil_region *written)
{
    CLU_EACH (at, &engine->failed_writes) {
        struct clu_command *const failed_write = failed_write_at(at);
        for (struct clu_use *use = failed_write->uses;
             use < failed_write->uses + failed_write->use_count; use++)
            if (writes_program_memory(use) && clu_region_contains(written, &use->region))
                use->writes = false;
    }
}

static bool is_handled(const struct clu_command *command)
{
    while (command && !command->handled)
        command = command->group;
    return command != NULL;
}

static void file_failure(struct clu_engine *engine, struct clu_command *command)
{
    command->failure_number = ++engine->failure_count;
    if (is_handled(command))
        return;
    /* One entry stands for a run of commands skipped for one cause, unless a future names it. */
    if (!clu_list_empty(&engine->failed)) {
        struct clu_command *const last = failed_at(engine->failed.previous);
        if (last->cause == command->cause && last->group == command->group &&
            atomic_load(&last->references) == 1) {
            last->failure_number = command->failure_number;
            return;
        }
    }
    clu_list_append(&engine->failed, &clu_command_retain(command)->in_flight);
}

void clu_settle_outcome(struct clu_engine *engine, struct clu_command *command)
{
    if (!command->cause && !engine->failure_count)
        return;
    struct clu_cause *const inherited =
        command->refused ? NULL : clu_tainted_input(engine, command);
    if (inherited && command->implied && !command->cause) {
        clu_carry_taint(command);
        return;
    }
    if (inherited && inherited != command->cause) {
        clu_cause_release(command->cause);
        command->cause = clu_cause_retain(inherited);
    }

    /* To move taint from one copy to another is no new failure. */
    command->handled = command->handled || (inherited && command->implied);

    bool wrote_host = false;
    for (size_t i = 0; i < command->use_count; i++) {
        const struct clu_use *const use = &command->uses[i];
        /* A refused command changed nothing, but what it was to overwrite was never brought. */
        if (!use->writes || (command->refused && !use->was_stale))
            continue;
        if (use->buffer_id)
            clu_set_taint(use->tracker, &use->region, command->cause);
        else if (command->cause)
            wrote_host = true;
        else
            mend_program_memory(engine, &use->region);
    }
    if (wrote_host)
        clu_list_append(&engine->failed_writes, &clu_command_retain(command)->as_failed_write);
    /* A migration that an earlier failure brought down is no new one, for its issuer or anyone. */
    if (inherited && command->implied) {
        clu_cause_release(command->cause);
        command->cause = NULL;
    }
    if (command->cause && command->route != CLU_ROUTE_NONE)
        file_failure(engine, command);
}

/* Returns whether this wait should report it: as the first to cover it, or as its issuer's first.
 */
static bool acknowledge(const struct clu_engine *engine, struct clu_command *failed_write)
{
    const bool first = !failed_write->acknowledged_at;
    const bool issuers = failed_write->untold_thread == clu_thread_number();
    if (first)
        failed_write->acknowledged_at = engine->next_id;
    if (issuers)
        failed_write->untold_thread = 0;
    return first || issuers;
}

static void forget_failed_write(struct clu_command *failed_write)
{
    clu_list_remove(&failed_write->as_failed_write);
    clu_command_release(failed_write);
}

/* Also forgets the failed host writes that nothing can still meet. */
void clu_acknowledge(struct clu_engine *engine, const struct clu_command *group)
{
    for (struct clu_link *at = engine->failed_writes.next; at != &engine->failed_writes;) {
        struct clu_command *const failed_write = failed_write_at(at);
        at = at->next;
        if (!group || clu_command_within(failed_write, group))
            acknowledge(engine, failed_write);
        if (!failed_write->untold_thread && failed_write->acknowledged_at <= clu_oldest_id(engine))
            forget_failed_write(failed_write);
    }
}

clutil_status clu_acknowledge_buffer(struct clu_engine *engine, uint64_t buffer_id,
                                     const clutil_region *region)
{
    const struct clu_cause *first = NULL;
    CLU_EACH (at, &engine->failed_writes) {
        struct clu_command *const failed_write = failed_write_at(at);
        for (size_t i = 0; i < failed_write->use_count; i++) {
            const struct clu_use *const use = &failed_write->uses[i];
            if (use->buffer_id == buffer_id && clu_regions_overlap(&use->region, region) &&
                acknowledge(engine, failed_write) && !first)
                first = failed_write->cause;
        }
    }
    return clu_cause_raise(first);
}

void clu_handle_failures(struct clu_engine *engine, struct clu_command *command)
{
    command->handled = true;
    for (struct clu_link *at = engine->failed.next; at != &engine->failed;) {
        struct clu_command *const failed = failed_at(at);
        at = at->next;
        if (clu_command_within(failed, command)) {
            clu_list_remove(&failed->in_flight);
            clu_command_release(failed);
        }
    }
}

/* Adds a cause to this thread's message, unless it is there already. */
static void report(const struct clu_cause *cause, const struct clu_cause **reported, size_t *count)
{
    for (size_t i = 0; i < clu_min(*count, CAUSES_IN_A_REPORT); i++)
        if (reported[i] == cause)
            return;
    if (*count == 0)
        clu_cause_raise(cause);
    else if (*count <= CAUSES_IN_A_REPORT)
        clutil_fail(clutil_last_status(), "%s\nand %s", clutil_last_error(),
                    *count < CAUSES_IN_A_REPORT ? cause->message : "more commands failed");
    if (*count < CAUSES_IN_A_REPORT)
        reported[*count] = cause;
    ++*count;
}

clutil_status clu_report_failures(struct clu_engine *engine)
{
    clu_acknowledge(engine, NULL);
    if (clu_list_empty(&engine->failed))
        return clutil_succeed();

    /* A thread that cannot be remembered hears of everything again, rather than of nothing. */
    struct clu_caller *const caller = clu_caller(engine);
    struct clu_link *seen = engine->failed.previous;
    while (seen != &engine->failed &&
           (!caller || failed_at(seen)->failure_number > caller->failures_seen))
        seen = seen->previous;
    if (caller)
        caller->failures_seen = engine->failure_count;

    const struct clu_cause *reported[CAUSES_IN_A_REPORT];
    size_t count = 0;
    for (struct clu_link *at = seen->next; at != &engine->failed; at = at->next)
        report(failed_at(at)->cause, reported, &count);
    return count ? clutil_last_status() : clutil_succeed();
}

void clu_failures_clear(struct clu_engine *engine)
{
    while (!clu_list_empty(&engine->failed_writes))
        forget_failed_write(failed_write_at(engine->failed_writes.next));
    for (struct clu_link *link = NULL; (link = clu_list_pop(&engine->failed));)
        clu_command_release(failed_at(link));
}
