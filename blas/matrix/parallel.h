/* A loop on the host's threads. */
#ifndef CLB_PARALLEL_H
#define CLB_PARALLEL_H

#include <clutil-ext.h>

typedef void (*clb_loop_body)(size_t index, const void *user);

/* Calls the body for each index below `count`. It cannot fail, since this thread does whatever the
 * runtime's do not. No command may be in flight on the memory that it touches. */
void clb_in_parallel(clutil_context *context, const char *label, size_t count, clb_loop_body body,
                     const void *user);

#endif
