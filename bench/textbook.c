/* The textbook sample from malloc memory, against CLBlast on data that is already on the device.
 * Its blocks are multiplied by CLBlast too, unless CLUTIL_GEMM says otherwise.
 *
 *   textbook [SIZE [BLOCK [REPEATS]]] */
#include "../samples/textbook-multiply.h"
#include "support/raw.h"

#include <clblast_c.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

struct problem {
    clutil_context *context;
    clutil_program *program;
    size_t n, block;
    float *a, *b, *c, *expected;
    cl_command_queue queue;
    cl_mem resident_a, resident_b, resident_c, scratch;
};

static void check_clblast(CLBlastStatusCode code)
{
    if (code != CLBlastSuccess)
        bench_die("CLBlast failed with code %d", (int)code);
}

static void textbook(void *user)
{
    const struct problem *const p = user;
    bench_check(textbook_multiply(p->context, p->program, p->n, p->block, p->a, p->b, p->c));
}

static void resident(void *user)
{
    struct problem *const p = user;
    const size_t n = p->n;
    check_clblast(CLBlastSgemmWithTempBuffer(
        CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, p->resident_a, 0,
        n, p->resident_b, 0, n, 0, p->resident_c, 0, n, &p->queue, NULL, p->scratch));
    BENCH_CL(clFinish(p->queue));
}

static void make_resident(struct problem *p, const clutil_device *device)
{
    const size_t n = p->n, bytes = n * n * sizeof(float);
    p->queue = bench_raw_queue(device);
    p->resident_a = bench_raw_buffer(device, bytes);
    p->resident_b = bench_raw_buffer(device, bytes);
    p->resident_c = bench_raw_buffer(device, bytes);
    BENCH_CL(clEnqueueWriteBuffer(p->queue, p->resident_a, CL_TRUE, 0, bytes, p->a, 0, NULL, NULL));
    BENCH_CL(clEnqueueWriteBuffer(p->queue, p->resident_b, CL_TRUE, 0, bytes, p->b, 0, NULL, NULL));
    size_t scratch = 0;
    check_clblast(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                             CLBlastTransposeNo, n, n, n, 0, n, 0, n, 0, n,
                                             &p->queue, &scratch));
    p->scratch = bench_raw_buffer(device, scratch + sizeof(float));
}

/* The sums reach about sqrt(n), and their n roundings add up like a random walk. */
static void check_elements(size_t begin, size_t end, void *user)
{
    const struct problem *const p = user;
    const float tolerance = 4 * FLT_EPSILON * (float)p->n;
    for (size_t i = begin; i < end; i++)
        if (!(fabsf(p->c[i] - p->expected[i]) <= tolerance))
            bench_die("element %zu is %g, and CLBlast's is %g", i, p->c[i], p->expected[i]);
}

static void release(struct problem *p)
{
    const cl_mem buffers[] = {p->resident_a, p->resident_b, p->resident_c, p->scratch};
    for (size_t i = 0; i < BENCH_LENGTH(buffers); i++)
        BENCH_CL(clReleaseMemObject(buffers[i]));
    BENCH_CL(clReleaseCommandQueue(p->queue));
    bench_check(clutil_close(p->context));
    free(p->a);
    free(p->b);
    free(p->c);
    free(p->expected);
}

int main(int argc, char **argv)
{
    const size_t n = bench_argument(argc, argv, 1, 16384), bytes = n * n * sizeof(float);
    const size_t block = bench_argument(argc, argv, 2, 4096);
    const size_t repeats = bench_argument(argc, argv, 3, 3);
    if (n > INT32_MAX / 2)
        bench_die("a size of %zu is too large", n);
    setenv("CLUTIL_GEMM", "clblast", 0);
    struct problem p = {
        .context = bench_need(clutil_open(NULL)),
        .n = n,
        .block = block,
        .a = bench_alloc(bytes),
        .b = bench_alloc(bytes),
        .c = bench_alloc(bytes),
        .expected = bench_alloc(bytes),
    };
    bench_print_devices(p.context);
    p.program = textbook_compile(p.context);
    bench_random_floats(p.a, n * n, 1);
    bench_random_floats(p.b, n * n, 2);
    make_resident(&p, bench_main_device(p.context));

    bench_entry ways[] = {{.job = textbook, .user = &p}, {.job = resident, .user = &p}};
    bench_time_in_turns(ways, BENCH_LENGTH(ways), repeats);
    BENCH_CL(
        clEnqueueReadBuffer(p.queue, p.resident_c, CL_TRUE, 0, bytes, p.expected, 0, NULL, NULL));
    bench_on_all_cores(n * n, check_elements, &p);

    const double work = 2e-9 * pow((double)n, 3);
    bench_heading("the textbook multiply", "from malloc", "resident");
    bench_row(work / ways[0].timing.warm, work / ways[1].timing.warm, "GFLOP/s",
              "n = %zu, blocks of %zu, %s", n, block, getenv("CLUTIL_GEMM"));
    bench_row(ways[0].timing.first, 0, "s", "the first call");
    release(&p);
    return 0;
}
