/* Sends each call to the devices or to the host. */
#ifndef CLB_DISPATCH_H
#define CLB_DISPATCH_H

#include "host.h"

/* Whether a call is too small for the dispatcher to have any interest in it. */
bool clb_can_bypass(clb_word m, clb_word n, clb_word k);

void clb_dispatch(const struct clb_host *host, const struct clb_call *call);

#endif
