/* Ending the process with contexts still open. */
#ifndef CLU_EXIT_H
#define CLU_EXIT_H

#include <clutil.h>

/* Drivers crash if the process ends under their commands, so exit waits for an open context's. */
void clu_exit_watch(clutil_context *context);
void clu_exit_unwatch(clutil_context *context);

#endif
