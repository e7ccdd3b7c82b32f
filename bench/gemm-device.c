/* clutil_enqueue_?gemm on data that is on the device, packing included, beside cuBLAS or, for real
 * types on a CPU, OpenBLAS. */
#include "multiply/libraries.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: gemm-device [OPTION]... SHAPE...     a shape is N or MxNxK\n"
    "  --types s,d,c,z                   (s)\n"
    "  --modes auto,strict,clblast,tf32,residue  (auto)\n"
    "  --transposes nn,nt,tn,tt,mixed    (nn) mixed gives each shape the next of the four\n"
    "  --data uniform|normal|sparse      (uniform) residues refuse the sparse, of which half is 0\n"
    "  --beta 0|1                        (0)\n"
    "  --csv FILE                        also write the figures there, for bench/map\n"
    "  --repeats N                       the most warm runs to take the median of (5)\n"
    "It uses the first device of $CLUTIL_DEVICES.\n";

enum option_index { TYPES, MODES, TRANSPOSES, DATA, BETA, CSV, REPEATS, OPTIONS };

struct bench {
    char *options[OPTIONS];
    size_t repeats;
    clutil_context *context;
    clutil_queue *queue;
    struct multiply host, cuda; /* the same shape and inputs; cuda.a is NULL without cuBLAS */
    clutil_buffer *a, *b, *c;
    size_t batch; /* multiplies between two waits, so that a short one is not timed by its wait */
    bool adds;    /* beta is 1 */
    size_t products; /* that C is the sum of */
    bool with_openblas;
    FILE *csv;
};

static void run_clutil(void *user)
{
    struct bench *const bench = user;
    const struct multiply *const x = &bench->host;
    static const float single[] = {1, 0, 0};
    static const double twice[] = {1, 0, 0};
    const int beta = bench->adds;
#define GEMM(function, one, beta)                                                                  \
    function(bench->queue, CLUTIL_COL_MAJOR, x->trans_a ? CLUTIL_TRANS : CLUTIL_NO_TRANS,          \
             x->trans_b ? CLUTIL_TRANS : CLUTIL_NO_TRANS, x->m, x->n, x->k, one, bench->a,         \
             multiply_lda(x), bench->b, multiply_ldb(x), beta, bench->c, x->m)
    for (size_t i = 0; i < bench->batch; i++)
        bench_check(x->complexes ? x->doubles ? GEMM(clutil_enqueue_zgemm, twice, twice + !beta)
                                              : GEMM(clutil_enqueue_cgemm, single, single + !beta)
                    : x->doubles ? GEMM(clutil_enqueue_dgemm, 1, beta)
                                 : GEMM(clutil_enqueue_sgemm, 1, (float)beta));
#undef GEMM
    /* On a GPU it spins, as cuBLAS's wait does. */
    clutil_future *const last = bench_need(clutil_last_future(bench->context));
    while (bench->cuda.a && !clutil_future_done(last))
        continue;
    clutil_future_release(last);
    bench_check(clutil_finish(bench->context));
    bench->products = bench->adds ? bench->products + bench->batch : 1;
}

static void run_cublas(void *user)
{
    struct bench *const bench = user;
    cublas_multiply(&bench->cuda, bench->adds, bench->batch);
    bench->products = bench->adds ? bench->products + bench->batch : 1;
}

static double seconds_of(bench_job job, struct bench *bench)
{
    bench->adds = false;
    if (multiply_listed(bench->options[BETA], "1")) {
        job(bench);
        bench->adds = true;
    }
    return multiply_time(job, bench, 1, bench->repeats).warm / (double)bench->batch;
}

static void verify(const struct bench *bench, struct multiply_samples samples, bool rounded,
                   const char *who)
{
    for (size_t s = 0; s < MULTIPLY_SAMPLES; s++) {
        samples.value[s] *= (double)bench->products;
        samples.magnitude[s] *= (double)bench->products;
    }
    multiply_verify(&bench->host, &samples, rounded, who);
}

static void run_openblas(void *user)
{
    struct bench *const bench = user;
    openblas_multiply(&bench->host);
    bench->products = 1;
}

static double peer_seconds(struct bench *bench, const struct multiply_samples *samples)
{
    if (bench->with_openblas) {
        multiply_spoil(&bench->host, samples);
        const double seconds = seconds_of(run_openblas, bench);
        verify(bench, *samples, false, "OpenBLAS");
        return seconds;
    }
    if (!bench->cuda.a)
        return INFINITY;
    const double seconds = seconds_of(run_cublas, bench);
    const size_t size = multiply_element_size(&bench->host);
    for (size_t s = 0; s < MULTIPLY_SAMPLES; s++)
        cuda_copy((char *)bench->host.c + samples->index[s] * size,
                  (char *)bench->cuda.c + samples->index[s] * size, size);
    verify(bench, *samples, false, "cuBLAS");
    return seconds;
}

static double clutil_seconds(struct bench *bench, const struct multiply_samples *samples,
                             clutil_gemm_mode mode, const char *kernel)
{
    const size_t size = multiply_element_size(&bench->host);
    const size_t bytes = bench->host.m * bench->host.n * size;
    bench_check(clutil_fill(bench->queue, bench->c, 0, bytes, &(uint32_t){UINT32_MAX}, 4));
    const double seconds = seconds_of(run_clutil, bench);
    multiply_spoil(&bench->host, samples);
    for (size_t s = 0; s < MULTIPLY_SAMPLES; s++)
        bench_check(clutil_get(bench->queue, bench->c, samples->index[s] * size, size,
                               (char *)bench->host.c + samples->index[s] * size));
    bench_check(clutil_finish(bench->context));
    verify(bench, *samples, mode == CLUTIL_GEMM_TF32, kernel);
    return seconds;
}

/* Enough calls for a few milliseconds on a fast GPU. */
static size_t batch_for(const struct multiply *x)
{
    const size_t bytes = (x->m * x->k + x->k * x->n + x->m * x->n) * multiply_element_size(x);
    const double seconds = fmax(multiply_teraflops(x, 1) / 60, (double)bytes / 4e12);
    return (size_t)fmin(ceil(2e-3 / seconds), 32);
}

static void measure(struct bench *bench, const char *shape, const char *transposes)
{
    static const char *const modes[] = {[CLUTIL_GEMM_AUTO] = "auto",
                                        [CLUTIL_GEMM_STRICT] = "strict",
                                        [CLUTIL_GEMM_CLBLAST] = "clblast",
                                        [CLUTIL_GEMM_TF32] = "tf32",
                                        [CLUTIL_GEMM_RESIDUE] = "residue"};
    const struct multiply sizes = multiply_parse(shape);
    struct multiply *const copies[] = {&bench->host, &bench->cuda};
    for (size_t i = 0; i < BENCH_LENGTH(copies); i++) {
        copies[i]->m = sizes.m;
        copies[i]->n = sizes.n;
        copies[i]->k = sizes.k;
        copies[i]->trans_a = transposes[0] == 't';
        copies[i]->trans_b = transposes[1] == 't';
    }
    clutil_device *const device = clutil_queue_device(bench->queue);
    const double teraflop = multiply_teraflops(&bench->host, 1);
    const bool on_cpu = clutil_device_describe(device)->kind == CLUTIL_DEVICE_CPU;
    bench->batch = on_cpu ? 1 : batch_for(&bench->host);

    const struct multiply_samples samples = multiply_sample(&bench->host);
    const double peer = peer_seconds(bench, &samples);
    for (clutil_gemm_mode mode = CLUTIL_GEMM_AUTO; mode <= CLUTIL_GEMM_RESIDUE; mode++) {
        if (!multiply_listed(bench->options[MODES], modes[mode]))
            continue;
        bench_check(clutil_gemm_set_mode(bench->context, mode));
        const double own = clutil_seconds(bench, &samples, mode, modes[mode]);
        bench_row(teraflop / own, teraflop / peer, "TFLOP/s", "%s %s %s: %.1f us", shape,
                  transposes, modes[mode], 1e6 * own);
        if (bench->csv)
            fprintf(bench->csv, "%c,%zu,%zu,%zu,%s,%s,%.4g,%.4g\n",
                    "sdcz"[bench->host.doubles + 2 * bench->host.complexes], sizes.m, sizes.n,
                    sizes.k, transposes, modes[mode], own, peer);
    }
}

struct redrawing {
    void *reals;
    bool doubles, sparse;
};

/* From uniform values, by Box and Muller's method. */
static void redraw(size_t begin, size_t end, void *user)
{
    const struct redrawing *const r = user;
    for (size_t i = begin; i < end; i++) {
        const double x = r->doubles ? ((double *)r->reals)[i] : (double)((float *)r->reals)[i];
        const double lot = bench_random_at(3, i);
        const double y = r->sparse ? x * (lot < 0) : sqrt(-2 * log((1 - lot) / 2)) * cos(M_PI * x);
        if (r->doubles)
            ((double *)r->reals)[i] = y;
        else
            ((float *)r->reals)[i] = (float)y;
    }
}

static void measure_type(struct bench *bench, char type, char *const *shapes, size_t count)
{
    static const char *const transposes[] = {"nn", "nt", "tn", "tt"};
    const struct multiply_room room = multiply_room_for(shapes, count);
    bench->host = bench->cuda = (struct multiply){.doubles = type == 'd' || type == 'z',
                                                  .complexes = type == 'c' || type == 'z'};
    const size_t size = multiply_element_size(&bench->host);
    const size_t bytes[] = {room.a * size, room.b * size, room.c * size};
    void **const host[] = {&bench->host.a, &bench->host.b, &bench->host.c};
    void **const cuda[] = {&bench->cuda.a, &bench->cuda.b, &bench->cuda.c};
    clutil_buffer **const buffers[] = {&bench->a, &bench->b, &bench->c};
    const clutil_device_facts *const facts =
        clutil_device_describe(clutil_queue_device(bench->queue));
    const bool with_cuda = facts->kind == CLUTIL_DEVICE_GPU && have_cuda();
    bench->with_openblas = facts->kind == CLUTIL_DEVICE_CPU && !bench->host.complexes &&
                           !multiply_listed(bench->options[BETA], "1") && have_openblas();

    for (size_t i = 0; i < 3; i++) {
        *host[i] = bench_alloc(bytes[i]);
        *buffers[i] = bench_need(clutil_buffer_create(bench->context, bytes[i]));
        *cuda[i] = with_cuda ? cuda_alloc(bytes[i]) : NULL;
    }
    multiply_randomize(&bench->host, room);
    for (size_t i = 0; i < 2; i++) {
        if (!multiply_listed(bench->options[DATA], "uniform"))
            bench_on_all_cores(
                bytes[i] / (bench->host.doubles ? sizeof(double) : sizeof(float)), redraw,
                &(struct redrawing){*host[i], bench->host.doubles,
                                    multiply_listed(bench->options[DATA], "sparse")});
        bench_check(clutil_put(bench->queue, *buffers[i], 0, bytes[i], *host[i]));
        if (with_cuda)
            cuda_copy(*cuda[i], *host[i], bytes[i]);
    }
    bench_check(clutil_finish(bench->context));

    char title[] = "?gemm on the device";
    title[0] = type;
    bench_heading(title, "clutil", with_cuda ? "cuBLAS" : "OpenBLAS");
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < BENCH_LENGTH(transposes); j++)
            if (multiply_listed(bench->options[TRANSPOSES], transposes[j]) ||
                (multiply_listed(bench->options[TRANSPOSES], "mixed") && i % 4 == j))
                measure(bench, shapes[i], transposes[j]);

    for (size_t i = 0; i < 3; i++) {
        free(*host[i]);
        clutil_buffer_release(*buffers[i]);
        if (with_cuda)
            cuda_free(*cuda[i]);
    }
}

int main(int argc, char **argv)
{
    static const char *const names[OPTIONS] = {"types", "modes", "transposes", "data",
                                               "beta",  "csv",   "repeats"};
    struct bench bench = {.options = {"s", "auto", "nn", "uniform", "0", NULL, "5"}};
    char *const *const shapes =
        multiply_read_options(argc, argv, names, bench.options, OPTIONS, usage);
    const size_t count = (size_t)(argv + argc - shapes);
    multiply_check_list(bench.options[TYPES], "s,d,c,z");
    multiply_check_list(bench.options[MODES], "auto,strict,clblast,tf32,residue");
    multiply_check_list(bench.options[TRANSPOSES], "nn,nt,tn,tt,mixed");
    multiply_check_list(bench.options[DATA], "uniform,normal,sparse");
    multiply_check_list(bench.options[BETA], "0,1");
    bench.repeats = bench_argument(OPTIONS, bench.options, REPEATS, 0);
    if (bench.options[CSV])
        bench.csv = multiply_open_csv(bench.options[CSV],
                                      "type,m,n,k,transposes,mode,seconds,peer_seconds");

    bench.context = bench_need(clutil_open(NULL));
    bench.queue = bench_need(clutil_device_queue(clutil_device_at(bench.context, 0), 0));
    bench_print_devices(bench.context);
    for (const char *type = "sdcz"; *type; type++)
        if (multiply_listed(bench.options[TYPES], (const char[]){*type, '\0'}))
            measure_type(&bench, *type, shapes, count);
    if (bench.csv && fclose(bench.csv) != 0)
        bench_die("cannot write %s", bench.options[CSV]);
    bench_check(clutil_close(bench.context));
    return EXIT_SUCCESS;
}
