/* Sparing a launch its event, on NVIDIA's driver.
 *
 * There an event costs a third of a launch. It also blocks the hardware channel, one of eight, that
 * its queue shares with others, until its kernel ends; and so does a kernel that waits for the one
 * before it. A fault there ruins the whole cl_context, so any later event reports it. Such an
 * eventless launch therefore ends with the next event on its stream, which is added when something
 * needs it. */
#ifndef CLU_EVENTLESS_H
#define CLU_EVENTLESS_H

#include "submission/stream.h"

/* The stream's last command, if it is eventless. */
struct clu_command *clu_eventless_tail(const struct clu_stream *stream);

/* Whether all that could wait for `earlier` would have to wait for `later` too, so that nothing is
 * lost if the two end as one. */
bool clu_stands_for(const struct clu_command *later, const struct clu_command *earlier);

/* For a command whose stream is chosen, and does not count it yet. */
bool clu_can_go_eventless(const struct clu_command *command);

/* Whether a launch that is ready should let independent ones, which may come next, go first. */
bool clu_should_yield(const struct clu_command *command);

#endif
