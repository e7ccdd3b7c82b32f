/* CLBlast's gemm in any precision, made safe on several threads and in several contexts. */
#ifndef CLB_CLBLAST_CALLS_H
#define CLB_CLBLAST_CALLS_H

#include "backends/tile-kernel.h"

#include <clblast_c.h>
#include <stdatomic.h>

/* CLBlast's program for one device and precision, which lives in its process-wide cache. */
struct clb_clblast {
    enum clb_precision precision;
    cl_command_queue queue;  /* tells CLBlast the device; nothing runs on it */
    bool guarded;            /* see guard.h */
    atomic_ulong generation; /* of the cache, when the program was put there */
};

struct clb_clblast_matrix {
    cl_mem mem;
    size_t offset, ld;
    CLBlastTranspose transpose;
};

struct clb_clblast_arguments {
    CLBlastLayout layout;
    size_t m, n, k;
    struct clb_scalar alpha, beta;
    struct clb_clblast_matrix a, b, c;
    cl_mem scratch;
};

/* Compiles. Call clb_clblast_leave only if this succeeds. */
clutil_status clb_clblast_join(struct clb_clblast *clblast, const clutil_device *device,
                               enum clb_precision precision);
void clb_clblast_leave(struct clb_clblast *clblast);

/* Compiles again if the cache has been cleared, so that clb_clblast_gemm need not. */
clutil_status clb_clblast_refresh(struct clb_clblast *clblast);

clutil_status clb_clblast_gemm(struct clb_clblast *clblast,
                               const struct clb_clblast_arguments *arguments,
                               cl_command_queue queue, cl_event *event);

/* Makes CLBlast use its direct kernel at every size, for this device and precision in the whole
 * process. */
clutil_status clb_clblast_use_direct(const clutil_device *device, enum clb_precision precision);

/* Looks at everything but the cl_mems. SIZE_MAX if CLBlast refuses the arguments. */
size_t clb_clblast_scratch_bytes(const struct clb_clblast *clblast,
                                 const struct clb_clblast_arguments *arguments);

#endif
