/* An exit handler that runs before the drivers' destructors. Handlers run newest first, and a
 * driver's compiler registers destructors as it goes, so one call of atexit is not enough. */
#ifndef CLU_EXIT_HANDLER_H
#define CLU_EXIT_HANDLER_H

/* There is one handler. It may run several times, and once more in its place by atexit. */
void clu_exit_handler_set(void (*function)(void));

/* For after a driver has started or compiled. It puts the handler ahead of all that is registered
 * so far and, if this thread or the main one exits, ahead of all that is registered later. */
void clu_exit_handler_renew(void);

#endif
