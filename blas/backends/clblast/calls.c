/* CLBlast's caches serve the whole process. Two threads may read them at once, but not fill them.
 * They keep a cl_context alive until they are cleared, and clearing costs every other context its
 * programs. So they are cleared when the last user leaves, or when they hold too many programs of
 * closed contexts. */
#include "backends/clblast/calls.h"

#include "backends/clblast/guard.h"

#include <pthread.h>

enum { MAX_ABANDONED_PROGRAMS = 8 };

/* In the order in which they are taken. */
static pthread_rwlock_t clearing = PTHREAD_RWLOCK_INITIALIZER; /* a clear or an override writes */
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;

static atomic_ulong generation = 1; /* each clear starts a new one */
static size_t users, abandoned;     /* under `filling` */

static cl_float2 to_float2(struct clb_scalar x)
{
    return (cl_float2){{(float)x.real, (float)x.imaginary}};
}

static cl_double2 to_double2(struct clb_scalar x)
{
    return (cl_double2){{x.real, x.imaginary}};
}

static CLBlastStatusCode call_gemm(enum clb_precision precision,
                                   const struct clb_clblast_arguments *x, cl_command_queue queue,
                                   cl_event *event)
{
#define GEMM(function, alpha, beta)                                                                \
    function(x->layout, x->a.transpose, x->b.transpose, x->m, x->n, x->k, alpha, x->a.mem,         \
             x->a.offset, x->a.ld, x->b.mem, x->b.offset, x->b.ld, beta, x->c.mem, x->c.offset,    \
             x->c.ld, &queue, event, x->scratch)
    switch (precision) {
    case CLB_SINGLE:
        return GEMM(CLBlastSgemmWithTempBuffer, (float)x->alpha.real, (float)x->beta.real);
    case CLB_DOUBLE:
        return GEMM(CLBlastDgemmWithTempBuffer, x->alpha.real, x->beta.real);
    case CLB_COMPLEX_SINGLE:
        return GEMM(CLBlastCgemmWithTempBuffer, to_float2(x->alpha), to_float2(x->beta));
    default:
        return GEMM(CLBlastZgemmWithTempBuffer, to_double2(x->alpha), to_double2(x->beta));
    }
#undef GEMM
}

static clutil_status translate(CLBlastStatusCode code)
{
    if (code == CLBlastSuccess)
        return clutil_succeed();
    if (code > CLBlastInsufficientMemoryY) /* above its own codes, it passes on OpenCL's */
        return clutil_fail_cl(code, "CLBlast's gemm");
    return clutil_fail(CLUTIL_ERROR_DRIVER, "CLBlast's gemm failed with its status %d", (int)code);
}

static clutil_status enqueue_gemm(enum clb_precision precision,
                                  const struct clb_clblast_arguments *arguments,
                                  cl_command_queue queue, cl_event *event)
{
    return translate(call_gemm(precision, arguments, queue, event));
}

/* The caller holds `clearing` for reading. */
static clutil_status compile_if_missing(struct clb_clblast *clblast)
{
    if (clblast->generation == generation)
        return clutil_succeed();

    /* CLBlast compiles before it looks at the sizes, so an empty product does that and no more. */
    const struct clb_clblast_arguments empty = {
        .layout = CLBlastLayoutColMajor,
        .a.transpose = CLBlastTransposeNo,
        .b.transpose = CLBlastTransposeNo,
    };
    pthread_mutex_lock(&filling);
    CLBlastStatusCode code = call_gemm(clblast->precision, &empty, clblast->queue, NULL);
    if (code == CLBlastInvalidDimension) {
        code = CLBlastSuccess;
        clblast->generation = generation;
    }
    pthread_mutex_unlock(&filling);
    return translate(code);
}

clutil_status clb_clblast_refresh(struct clb_clblast *clblast)
{
    pthread_rwlock_rdlock(&clearing);
    const clutil_status status = compile_if_missing(clblast);
    pthread_rwlock_unlock(&clearing);
    return status;
}

clutil_status clb_clblast_gemm(struct clb_clblast *clblast,
                               const struct clb_clblast_arguments *arguments,
                               cl_command_queue queue, cl_event *event)
{
    pthread_rwlock_rdlock(&clearing);
    clutil_status status = compile_if_missing(clblast); /* in case of a clear since the issue */
    if (status == CLUTIL_OK)
        status = clblast->guarded
                     ? clb_guard_call(enqueue_gemm, clblast->precision, arguments, queue, event)
                     : enqueue_gemm(clblast->precision, arguments, queue, event);
    pthread_rwlock_unlock(&clearing);
    return status;
}

size_t clb_clblast_scratch_bytes(const struct clb_clblast *clblast,
                                 const struct clb_clblast_arguments *arguments)
{
    static CLBlastStatusCode (*const queries[CLB_PRECISIONS])(
        CLBlastLayout, CLBlastTranspose, CLBlastTranspose, size_t, size_t, size_t, size_t, size_t,
        size_t, size_t, size_t, size_t, cl_command_queue *, size_t *) = {
        CLBlastSGemmTempBufferSize,
        CLBlastDGemmTempBufferSize,
        CLBlastCGemmTempBufferSize,
        CLBlastZGemmTempBufferSize,
    };
    const struct clb_clblast_arguments *const x = arguments;
    cl_command_queue queue = clblast->queue;
    size_t bytes = 0;

    /* This reads only the tuning parameters, which compiling cached and a clear keeps. */
    pthread_rwlock_rdlock(&clearing);
    const CLBlastStatusCode code = queries[clblast->precision](
        x->layout, x->a.transpose, x->b.transpose, x->m, x->n, x->k, x->a.offset, x->a.ld,
        x->b.offset, x->b.ld, x->c.offset, x->c.ld, &queue, &bytes);
    pthread_rwlock_unlock(&clearing);
    return code == CLBlastSuccess ? bytes : SIZE_MAX;
}

clutil_status clb_clblast_use_direct(const clutil_device *device, enum clb_precision precision)
{
    static const CLBlastPrecision precisions[CLB_PRECISIONS] = {
        CLBlastPrecisionSingle, CLBlastPrecisionDouble, CLBlastPrecisionComplexSingle,
        CLBlastPrecisionComplexDouble};
    const char *name = "XGEMM_MIN_INDIRECT_SIZE";
    const size_t edge = (size_t)1 << 21; /* CLBlast cubes it, in 64 bits */
    pthread_rwlock_wrlock(&clearing);
    const CLBlastStatusCode code = CLBlastOverrideParameters(
        clutil_device_cl_id(device), "GemmRoutine", precisions[precision], 1, &name, &edge);
    pthread_rwlock_unlock(&clearing);
    return translate(code);
}

clutil_status clb_clblast_join(struct clb_clblast *clblast, const clutil_device *device,
                               enum clb_precision precision)
{
    cl_int code = CL_SUCCESS;
    clblast->precision = precision;
    clblast->guarded = clutil_device_aborts_on_overlapping_grids(device);
    atomic_init(&clblast->generation, 0);
    clblast->queue = clCreateCommandQueue(clutil_device_cl_context(device),
                                          clutil_device_cl_id(device), 0, &code);
    if (code != CL_SUCCESS)
        return clutil_fail_cl(code, "making a queue for CLBlast");

    pthread_mutex_lock(&filling);
    users++;
    pthread_mutex_unlock(&filling);

    const clutil_status status = clb_clblast_refresh(clblast);
    if (status != CLUTIL_OK)
        clb_clblast_leave(clblast);
    return status;
}

void clb_clblast_leave(struct clb_clblast *clblast)
{
    clReleaseCommandQueue(clblast->queue);
    if (clblast->guarded)
        clb_guard_tidy();

    pthread_mutex_lock(&filling);
    users--;
    abandoned++;
    const bool clear = users == 0 || abandoned > MAX_ABANDONED_PROGRAMS + users;
    if (clear)
        abandoned = 0;
    pthread_mutex_unlock(&filling);

    if (clear) {
        pthread_rwlock_wrlock(&clearing);
        CLBlastClearCache();
        generation++;
        pthread_rwlock_unlock(&clearing);
    }
}
