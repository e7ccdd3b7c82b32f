/* A loop on the host's threads. */
#ifndef CLB_PARALLEL_H
#define CLB_PARALLEL_H

#include <clutil-ext.h>

/* Beside a device's work, a loop must leave cores for the threads that feed it. */
enum { CLB_SOME_THREADS = 12, CLB_ALL_THREADS = 16 };

typedef void (*clb_loop_body)(size_t index, const void *user);

/* Calls the body for each index below `count`, on at most so many threads. It cannot fail, since
 * this thread does whatever the runtime's do not. No command may be in flight on the memory that it
 * touches. */
void clb_in_parallel(clutil_context *context, const char *label, size_t threads, size_t count,
                     clb_loop_body body, const void *user);

#endif
