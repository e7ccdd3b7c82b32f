/* clutil check: the checks, which check.c runs. */
#ifndef TOOLS_CHECKS_H
#define TOOLS_CHECKS_H

#include <clutil.h>

/* What one run of a check works on. */
struct subject {
    clutil_context *context;
    clutil_device *device; /* NULL for a check of all devices together */
    clutil_type type;      /* for gemm, as is the size */
    size_t size[3];        /* m, n and k */
    char *note;            /* room for NOTE_SIZE bytes, which are shown with the verdict */
};

enum { NOTE_SIZE = 128 };

/* A check that finds a wrong result fails with CLUTIL_ERROR_USER, and says where it is. Each
 * returns with nothing in flight. */
typedef clutil_status check_function(const struct subject *subject);

check_function check_transfers, check_rectangles;
check_function check_ordering, check_gemm;

/* Budgets that hold all the buffers of any check but gemm, and only some of check_ordering's. */
#define AMPLE_BUDGET "128M"
#define EVICTION_BUDGET "5M"

/* Waits for the commands that were issued, and returns the first failure: `issued`, or theirs. */
clutil_status check_finish(clutil_context *context, clutil_status issued);
/* Fails at the first byte that differs. */
clutil_status check_bytes(const void *got, const void *wanted, size_t size);
void check_fill(void *bytes, size_t size, uint64_t seed);
clutil_status check_fail_memory(void);

#endif
