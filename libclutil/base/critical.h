/* Critical sections: where a thread holds the engine's lock, is in a driver, or has left either's
 * state half changed. There it cannot be cancelled, and it computes in the default floating-point
 * mode, whatever the program has set. Sections nest, and need not end in the order they began. */
#ifndef CLU_CRITICAL_H
#define CLU_CRITICAL_H

#include "base/callback.h"

void clu_critical_enter(void);
void clu_critical_leave(void);
/* A signal handler may ask. */
bool clu_in_critical_section(void);

/* Both last until the block ends. The second is for what must merely be seen through. */
#define CLU_CRITICAL_SECTION                                                                       \
    CLU_CLEANUP(clu_critical_end) const bool critical_ = (clu_critical_enter(), true)
#define CLU_NO_CANCELLATION                                                                        \
    CLU_CLEANUP(clu_restore_cancellation) const int cancel_state_ = clu_disable_cancellation()

void clu_critical_end(const bool *unused);
int clu_disable_cancellation(void);
void clu_restore_cancellation(const int *state);

#endif
