/* The clock, the drop-in's own threads, and the room that drivers need. */
#ifndef CLB_SYSTEM_H
#define CLB_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Seconds on the monotonic clock. */
double clb_now(void);

/* The thread takes none of the program's signals. */
bool clb_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Calls the function: on this thread if its stack has room for a driver's compiler, else on a new
 * one. Returns false if it could not. */
bool clb_call_on_large_stack(void *(*function)(void *), void *argument);

/* The limit of this process under which a driver could crash, or NULL if there is none. */
const char *clb_limit_in_the_way(size_t cores);

#endif
