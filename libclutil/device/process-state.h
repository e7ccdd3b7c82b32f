/* Undoes what drivers change in the program's process. LLVM, which most of them embed, replaces a
 * dozen signal handlers and the alternate stack (RegisterHandlers in its Unix/Signals.inc). PoCL
 * sets a variable that would turn hwloc's plugins off in MPI and in child processes. */
#ifndef CLU_PROCESS_STATE_H
#define CLU_PROCESS_STATE_H

#include <signal.h>

struct clu_process_state {
    struct sigaction actions[NSIG];
    stack_t stack;
    const char *hwloc_plugins;
};

/* Bracket, on one thread, the calls in which a driver may start or compile. */
void clu_process_state_save(struct clu_process_state *saved);
void clu_process_state_restore(const struct clu_process_state *saved);

/* In OpenCL an integer division by 0 does not trap, so PoCL has a SIGFPE handler that skips the
 * instruction on x86 (pocl_install_sigfpe_handler), in the program's own code too. The first call
 * remembers that handler if it is installed, and the second installs it for good. */
void clu_note_driver_sigfpe(void);
void clu_give_driver_sigfpe(void);

#endif
