#include "submission/failure.h"

#include "base/numbers.h"

enum { CAUSES_IN_A_REPORT = 8, CAUSES_KEPT = 32 };

static struct clu_command *failed_at(struct clu_link *link)
{
    return CLU_OWNER(link, struct clu_command, in_flight);
}

struct clu_cause *clu_tainted_input(const struct clu_engine *engine,
                                    const struct clu_command *command)
{
    struct clu_cause *cause = NULL;
    for (size_t i = 0; engine->failure_count && !cause && i < command->use_count; i++) {
        const struct clu_use *const use = &command->uses[i];
        if (use->reads)
            cause = use->buffer_id ? clu_tracker_taint(use->tracker, &use->region)
                                   : clu_host_taint(engine, use);
    }
    return cause;
}

static bool is_handled(const struct clu_command *command)
{
    while (command && !command->handled)
        command = command->group;
    return command != NULL;
}

/* Whether the program has a future for it, or can still get one. */
static bool can_be_named(const struct clu_engine *engine, const struct clu_command *command)
{
    CLU_EACH (at, &engine->callers)
        if (CLU_OWNER(at, struct clu_caller, link)->last == command)
            return true;
    return command->futures > 0;
}

/* The innermost command or group through which its failure could yet be handled, or NULL. */
static const struct clu_command *handler_of(const struct clu_engine *engine,
                                            const struct clu_command *command)
{
    while (command && !can_be_named(engine, command))
        command = command->group;
    return command;
}

/* Drops failures that others stand for, so that no finish succeeds that would have failed. Of those
 * that some thread has seen it keeps the newest, since a thread that has missed one has missed
 * those too. Of the rest it keeps the oldest, since the next report covers them all. */
static void thin_out(struct clu_engine *engine, bool seen)
{
    const struct clu_command *kept = NULL;
    size_t causes = 0;
    for (struct clu_link *at = seen ? engine->failed.previous : engine->failed.next;
         at != &engine->failed;) {
        struct clu_command *const failed = failed_at(at);
        at = seen ? at->previous : at->next;
        if (seen != (failed->failure.number <= engine->failures_reported))
            continue;
        const struct clu_command *const handler = handler_of(engine, failed);
        const bool repeats =
            kept && kept->cause == failed->cause && handler_of(engine, kept) == handler;
        if (is_handled(failed) || repeats || (!handler && causes++ >= CAUSES_KEPT)) {
            clu_list_remove(&failed->in_flight);
            clu_command_release(failed);
        } else {
            kept = failed;
        }
    }
}

static void file_failure(struct clu_engine *engine, struct clu_command *command)
{
    command->failure.number = ++engine->failure_count;
    if (is_handled(command))
        return;
    if (engine->failure_count >= engine->next_thinning) {
        thin_out(engine, true);
        thin_out(engine, false);
        engine->next_thinning =
            engine->failure_count + clu_list_length(&engine->failed) + CAUSES_KEPT;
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
        clu_carry_taint(command, inherited);
        return;
    }
    if (inherited && inherited != command->cause) {
        clu_cause_release(command->cause);
        command->cause = clu_cause_retain(inherited);
    }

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
            clu_mend_host(engine, use);
    }
    if (wrote_host)
        clu_taint_host(engine, command);
    /* A migration that failed only because of an earlier failure is not reported again. */
    const bool passes_on = inherited && command->implied;
    if (passes_on && !wrote_host) {
        clu_cause_release(command->cause);
        command->cause = NULL;
    }
    if (command->cause && !passes_on && command->route != CLU_ROUTE_NONE)
        file_failure(engine, command);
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
           (!caller || failed_at(seen)->failure.number > caller->failures_seen))
        seen = seen->previous;
    if (caller)
        caller->failures_seen = engine->failure_count;
    engine->failures_reported = engine->failure_count;

    const struct clu_cause *reported[CAUSES_IN_A_REPORT];
    size_t count = 0;
    for (struct clu_link *at = seen->next; at != &engine->failed; at = at->next)
        if (!is_handled(failed_at(at)))
            report(failed_at(at)->cause, reported, &count);
    return count ? clutil_last_status() : clutil_succeed();
}

void clu_failures_clear(struct clu_engine *engine)
{
    clu_host_taint_clear(engine);
    for (struct clu_link *link = NULL; (link = clu_list_pop(&engine->failed));)
        clu_command_release(failed_at(link));
}
