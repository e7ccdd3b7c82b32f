#include "peers.h"

#include "../support/raw.h"
#include "libraries.h"

#include <clblast_c.h>
#include <clutil-ext.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { A, B, C, MATRICES };

static size_t bytes_of(const struct multiply *multiply, size_t matrix)
{
    const size_t rows = matrix == B ? multiply->k : multiply->m;
    const size_t columns = matrix == A ? multiply->k : multiply->n;
    return rows * columns * multiply_element_size(multiply);
}

static void *host_of(const struct multiply *multiply, size_t matrix)
{
    return matrix == A ? multiply->a : matrix == B ? multiply->b : multiply->c;
}

/* ---- CLBlast --------------------------------------------------------------------------------- */

struct raw {
    struct multiply multiply;
    cl_command_queue queue;
    cl_mem mems[MATRICES];
};

static void upload(const struct raw *raw)
{
    for (size_t i = A; i <= B; i++)
        bench_check_cl(clEnqueueWriteBuffer(raw->queue, raw->mems[i], CL_FALSE, 0,
                                            bytes_of(&raw->multiply, i), host_of(&raw->multiply, i),
                                            0, NULL, NULL),
                       "clEnqueueWriteBuffer");
}

static void enqueue_clblast(struct raw *raw, size_t m, size_t n, size_t k)
{
#define GEMM(function)                                                                             \
    function(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 1,            \
             raw->mems[A], 0, m, raw->mems[B], 0, k, 0, raw->mems[C], 0, m, &raw->queue, NULL)
    bench_check_cl(raw->multiply.doubles ? GEMM(CLBlastDgemm) : GEMM(CLBlastSgemm),
                   "CLBlast's gemm");
#undef GEMM
}

static void download(const struct raw *raw)
{
    bench_check_cl(clEnqueueReadBuffer(raw->queue, raw->mems[C], CL_TRUE, 0,
                                       bytes_of(&raw->multiply, C), raw->multiply.c, 0, NULL, NULL),
                   "clEnqueueReadBuffer");
}

/* Ready to be timed from its first call: CLBlast compiled, and the inputs on the device. */
static struct raw open_raw(const struct peer_task *task)
{
    struct raw raw = {.multiply = task->multiply, .queue = bench_raw_queue(task->device)};
    for (size_t i = 0; i < MATRICES; i++)
        raw.mems[i] = bench_raw_buffer(task->device, bytes_of(&raw.multiply, i));
    upload(&raw);
    enqueue_clblast(&raw, 1, 1, 1);
    bench_check_cl(clFinish(raw.queue), "clFinish");
    return raw;
}

static void close_raw(const struct raw *raw)
{
    for (size_t i = 0; i < MATRICES; i++)
        clReleaseMemObject(raw->mems[i]);
    clReleaseCommandQueue(raw->queue);
}

static void run_resident(void *user)
{
    struct raw *const raw = user;
    enqueue_clblast(raw, raw->multiply.m, raw->multiply.n, raw->multiply.k);
    bench_check_cl(clFinish(raw->queue), "clFinish");
}

static void run_with_copies(void *user)
{
    struct raw *const raw = user;
    upload(raw);
    enqueue_clblast(raw, raw->multiply.m, raw->multiply.n, raw->multiply.k);
    download(raw);
}

double time_resident_clblast(const struct peer_task *task)
{
    struct raw raw = open_raw(task);
    const double seconds = multiply_time(run_resident, &raw, 1, task->repeats).warm;
    download(&raw);
    close_raw(&raw);
    return seconds;
}

double time_copy_clblast_copy(const struct peer_task *task)
{
    struct raw raw = open_raw(task);
    const double seconds = multiply_time(run_with_copies, &raw, 0, task->repeats).warm;
    close_raw(&raw);
    return seconds;
}

/* ---- cuBLASXt -------------------------------------------------------------------------------- */

enum { XT_SMALLEST = 256, XT_LIKELIEST = 8192, XT_LARGEST = 16384 }; /* blocks */

#define XT_SECONDS 4.0      /* after which the search tries no further block */
#define XT_LONG_SECONDS 2.0 /* in a call this long, the cost of being the first is lost */

struct xt {
    struct multiply multiply;
    size_t block;
};

static void run_xt(void *user)
{
    const struct xt *const xt = user;
    cublas_xt_multiply(&xt->multiply, xt->block);
}

struct xt_search {
    struct xt xt;
    size_t repeats, best_block;
    double best, deadline;
};

/* Whether the block is within reach of the best so far. */
static bool try_block(struct xt_search *search, size_t block)
{
    search->xt.block = block;
    double seconds = multiply_time(run_xt, &search->xt, 0, 0).first;
    if (seconds < XT_LONG_SECONDS) /* a first call allocates */
        seconds = fmin(seconds, multiply_time(run_xt, &search->xt, 0, search->repeats).warm);
    if (seconds < search->best) {
        search->best = seconds;
        search->best_block = block;
    }
    return seconds < 1.1 * search->best;
}

/* Starts from the likeliest block, then doubles it and halves it for as long as that helps. Says
 * so if the time runs out first. */
static double time_best_block(const struct multiply *multiply, size_t repeats)
{
    const size_t longest = multiply->m > multiply->n ? multiply->m : multiply->n;
    const size_t edge = longest > multiply->k ? longest : multiply->k;
    size_t first = XT_SMALLEST;
    while (first < XT_LIKELIEST && 2 * first < edge)
        first *= 2;
    struct xt_search search = {{*multiply, 0}, repeats, first, INFINITY, bench_now() + XT_SECONDS};
    try_block(&search, first);

    size_t larger = first, smaller = first;
    bool up = first<edge, down = first> XT_SMALLEST;
    while ((up || down) && bench_now() < search.deadline) {
        if (down && (!up || larger > first)) {
            down = try_block(&search, smaller /= 2) && smaller > XT_SMALLEST;
        } else {
            up = try_block(&search, larger *= 2) && larger < edge && larger < XT_LARGEST;
            down = down && search.best_block == first;
        }
        up = up && search.best_block >= first;
    }
    printf("    cuBLASXt: blocks of %zu, the best from %zu to %zu%s\n", search.best_block, smaller,
           larger, up || down ? " (out of time)" : "");
    return search.best;
}

double time_cublas_xt(const struct peer_task *task)
{
    if (!have_cuda())
        return 0;
    /* CUDA does not know OpenCL's pinned memory for pinned, so it pins the other copy itself. */
    const struct multiply *const own = &task->pageable;
    const bool pinned = task->multiply.a != own->a;
    for (size_t i = 0; pinned && i < MATRICES; i++)
        cuda_pin(host_of(own, i), bytes_of(own, i));
    struct multiply warm_up = *own;
    warm_up.m = warm_up.n = warm_up.k = 1;
    cublas_xt_multiply(&warm_up, 256);

    const double seconds = time_best_block(own, task->repeats);
    for (size_t i = 0; pinned && i < MATRICES; i++)
        cuda_unpin(host_of(own, i));
    if (pinned)
        memcpy(task->multiply.c, own->c, bytes_of(own, C));
    return seconds;
}

/* ---- OpenBLAS -------------------------------------------------------------------------------- */

static void run_openblas(void *multiply)
{
    openblas_multiply(multiply);
}

double time_openblas(const struct peer_task *task)
{
    struct multiply multiply = task->multiply;
    return have_openblas() ? multiply_time(run_openblas, &multiply, 0, task->repeats).warm : 0;
}
