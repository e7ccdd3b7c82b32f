/* The state machine that every command goes through; command.h draws it. */
#ifndef CLU_LIFECYCLE_H
#define CLU_LIFECYCLE_H

#include "submission/engine.h"

/* Gives a command its place in the order: after its conflicts. It stays with its issuer until
 * clu_let_go. On failure nothing has changed. */
clutil_status clu_commit(struct clu_engine *engine, struct clu_command *command);

/* A marker that follows the commands of the search just made, with a reference for the caller. It
 * keeps the lock. NULL on failure. */
struct clu_command *clu_mark_found(struct clu_engine *engine);

/* Starts the command on this thread if it is ready, which may drop the lock for a while. With
 * `answer`, a failure to enqueue it is returned here instead of at a wait. */
clutil_status clu_let_go(struct clu_engine *engine, struct clu_command *command, bool answer);

/* For the submitter: starts a command from the ready line. */
void clu_start(struct clu_engine *engine, struct clu_command *command);

/* Starts the launches that have let others go first. */
void clu_start_yielding(struct clu_engine *engine);

/* For whoever ran the command. */
void clu_finish(struct clu_engine *engine, struct clu_command *command);

/* A group is a marker that retires once it is closed and its members have retired. To join NULL is
 * to join none. */
void clu_group_join(struct clu_command *group, struct clu_command *member);
/* These nest. The group is borrowed until it is closed; NULL on failure. */
struct clu_command *clu_group_open(struct clu_caller *caller);
void clu_group_close(struct clu_engine *engine, struct clu_caller *caller);

/* Frees a command that was never committed. */
void clu_discard(struct clu_engine *engine, struct clu_command *command);

#endif
