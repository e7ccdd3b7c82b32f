/* The checking mode, which finds a kernel that writes outside the rows that it declared. */
#ifndef CLU_ROW_CHECK_H
#define CLU_ROW_CHECK_H

#include "commands/pieces.h"

/* Runs the share in a few pieces, on copies of its buffers, and waits for them. */
clutil_status clu_check_rows(const struct clu_call *call, struct clu_share share);

#endif
