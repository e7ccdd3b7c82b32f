/* LAPACK's conventions: its checks, its workspace and `info`. */
#ifndef CLB_LAPACK_H
#define CLB_LAPACK_H

#include "host.h"

/* Returns true if the call has work to do, with `problem` filled. A workspace query, or a call with
 * a bad argument, is answered instead. */
bool clb_lapack_accept(const struct clb_host *host, const struct clb_call *call,
                       clutil_lapack_problem *problem);

/* Sets `info` and work[0], for a call that did not reach the host's routine. */
void clb_lapack_conclude(const struct clb_host *host, const struct clb_call *call,
                         const clutil_lapack_problem *problem, size_t info);

/* Says on stderr why the call has no result, and makes `info` negative. */
void clb_lapack_give_up(const struct clb_host *host, const struct clb_call *call,
                        const char *cause);

/* Does a problem of the host's benchmark, if it has that routine. */
bool clb_lapack_factor_on_host(const struct clb_host *host, const clutil_lapack_problem *problem);

#endif
