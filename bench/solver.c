/* The sample's conjugate gradients, against the same kernels split by hand, and on one device.
 *
 *   solver DEVICES BASELINE [EDGE [ITERATIONS]]      such as: solver cpu/2 cpu/2:0 */
#include "../samples/cg-solver.h"
#include "support/bench.h"

#include <clutil-ext.h>
#include <stdlib.h>

enum { REPEATS = 9, MOST_DEVICES = 64 };

static struct sparse a;
static float *b;
static int iterations;

struct side {
    clutil_context *context;
    float *x;
    struct cg cg;
    /* By hand: each device has even shares of the same buffers, and dot products of its own. */
    size_t devices;
    clutil_buffer *partials[MOST_DEVICES];
};

static void by_library(void *user)
{
    struct side *const side = user;
    bench_check(cg_solve(&side->cg, iterations));
    bench_check(clutil_finish(side->context));
}

/* ---- By hand --------------------------------------------------------------------------------- */

struct share {
    clutil_queue *queue;
    clutil_grid grid;
    size_t begin, end;
    clutil_buffer *partial;
};

static struct share share_of(const struct side *side, size_t device)
{
    const size_t groups = (a.n + CG_GROUP - 1) / CG_GROUP;
    const size_t begin = groups * device / side->devices * CG_GROUP;
    const size_t end =
        device + 1 < side->devices ? groups * (device + 1) / side->devices * CG_GROUP : a.n;
    return (struct share){clutil_device_queue(clutil_device_at(side->context, device), CLUTIL_AUTO),
                          clutil_grid_offset(clutil_grid_1d(end - begin, CG_GROUP), begin, 0, 0),
                          begin, end, side->partials[device]};
}

static clutil_access floats(clutil_buffer *buffer, size_t begin, size_t end)
{
    return CLUTIL_PART(buffer, begin * sizeof(float), (end - begin) * sizeof(float));
}

#define OWN(vector) floats(cg->vector, s.begin, s.end)

static clutil_status start(const struct cg *cg, struct share s)
{
    return clutil_launch(s.queue, cg->start, s.grid, a.n, OWN(b), CLUTIL_OVERWRITE(OWN(x)),
                         CLUTIL_OVERWRITE(OWN(r)), CLUTIL_OVERWRITE(OWN(p)), s.partial);
}

static clutil_status multiply(const struct cg *cg, struct share s)
{
    const size_t low = s.begin > a.bandwidth ? s.begin - a.bandwidth : 0;
    const size_t high = s.end + a.bandwidth < a.n ? s.end + a.bandwidth : a.n;
    return clutil_launch(s.queue, cg->multiply, s.grid, a.n, floats(cg->starts, s.begin, s.end + 1),
                         floats(cg->columns, a.starts[s.begin], a.starts[s.end]),
                         floats(cg->values, a.starts[s.begin], a.starts[s.end]),
                         floats(cg->p, low, high), CLUTIL_OVERWRITE(OWN(q)), s.partial);
}

static clutil_status descend(const struct cg *cg, struct share s)
{
    return clutil_launch(s.queue, cg->descend, s.grid, a.n, cg->rr, cg->pq, OWN(p), OWN(q), OWN(x),
                         OWN(r), s.partial);
}

static clutil_status turn(const struct cg *cg, struct share s)
{
    return clutil_launch(s.queue, cg->turn, s.grid, a.n, cg->rr, cg->next_rr, OWN(r), OWN(p));
}

static clutil_status add_up(void *const *pointers, void *data)
{
    float sum = 0;
    for (size_t i = 1; i <= *(const size_t *)data; i++)
        sum += *(const float *)pointers[i];
    *(float *)pointers[0] = sum;
    return CLUTIL_OK;
}

static void everywhere(const struct side *side,
                       clutil_status (*launch)(const struct cg *, struct share), clutil_buffer *sum)
{
    clutil_access accesses[MOST_DEVICES + 1] = {CLUTIL_OVERWRITE(sum)};
    for (size_t i = 0; i < side->devices; i++) {
        const struct share share = share_of(side, i);
        if (sum)
            bench_check(clutil_fill(share.queue, share.partial, 0, sizeof(float), &(float){0},
                                    sizeof(float)));
        bench_check(launch(&side->cg, share));
        accesses[i + 1] = CLUTIL_READ(share.partial);
    }
    if (sum)
        bench_check(clutil_host_call(side->cg.queue, "add up", accesses, side->devices + 1, add_up,
                                     &side->devices, sizeof side->devices));
}

static void by_hand(void *user)
{
    struct side *const side = user;
    struct cg *const cg = &side->cg;
    everywhere(side, start, cg->rr);
    for (int i = 0; i < iterations; i++) {
        clutil_buffer *const rr = cg->rr;
        everywhere(side, multiply, cg->pq);
        everywhere(side, descend, cg->next_rr);
        everywhere(side, turn, NULL);
        cg->rr = cg->next_rr;
        cg->next_rr = rr;
    }
    bench_check(clutil_finish(side->context));
}

/* ---- Running and checking -------------------------------------------------------------------- */

static void open_side(struct side *side, const char *devices)
{
    side->context = bench_need(clutil_open(devices));
    side->x = bench_alloc(a.n * sizeof(float));
    side->cg = cg_prepare(side->context, &a, b, side->x);
    side->devices = clutil_device_count(side->context);
    if (side->devices > MOST_DEVICES)
        bench_die("there are more than %d devices", MOST_DEVICES);
    for (size_t i = 0; i < side->devices; i++)
        side->partials[i] = clutil_buffer_create(side->context, sizeof(float));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        bench_die("usage: solver DEVICES BASELINE [EDGE [ITERATIONS]]");
    iterations = (int)bench_argument(argc, argv, 4, 30);
    if (!sparse_heat(&a, bench_argument(argc, argv, 3, 1536)))
        bench_die("out of memory");
    b = bench_alloc(a.n * sizeof *b);
    bench_random_floats(b, a.n, 1);

    enum { LIBRARY, HAND, BASELINE, WAYS };
    static struct side sides[WAYS];
    bench_entry entries[WAYS];
    for (size_t i = 0; i < WAYS; i++) {
        open_side(&sides[i], argv[1 + (i == BASELINE)]);
        entries[i] = (bench_entry){.job = i == HAND ? by_hand : by_library, .user = &sides[i]};
    }
    bench_print_devices(sides->context);
    bench_time_in_turns(entries, WAYS, REPEATS);

    /* The condition number is under 65, so the residual falls by a fifth in each iteration. */
    double rates[WAYS], bound = 16;
    for (int i = 0; i < iterations && bound > 1e-4; i++)
        bound *= 0.78;
    for (size_t i = 0; i < WAYS; i++) {
        bench_check(clutil_close(sides[i].context));
        if (!(sparse_residual(&a, sides[i].x, b) < bound))
            bench_die("way %zu leaves a residual above %g", i, bound);
        rates[i] = iterations / entries[i].timing.warm;
        free(sides[i].x);
    }
    bench_heading("conjugate gradients, in iterations", argv[1], "");
    bench_row(rates[LIBRARY], rates[HAND], "/s", "against the split by hand");
    bench_row(rates[LIBRARY], rates[BASELINE], "/s", "against %s", argv[2]);
    sparse_free(&a);
    free(b);
    return 0;
}
