/* LU, Cholesky and QR in double, from malloc memory, on a simulated machine of 1 to 8 devices that
 * have room for all the panels. It touches no device.
 *
 * The library picks the panels' width and whether to use all devices, and its own steps run on a
 * worker that only adds up their cost. The order is that of a sweep. A device does one step's
 * arithmetic at a time, and waits for commands beside that. */
#include "lapack/sweep.h"
#include "matrix/sizes.h"
#include "multiply/multiply.h"

#include <math.h>
#include <stdlib.h>

static const char usage[] = "usage: lapack-model [OPTION]... N...\n"
                            "  --compute TFLOP/S  of one device (50)\n"
                            "  --host GB/S        of all transfers together (144)\n";

enum { MOST_DEVICES = 8, LEAF = 32, CHOLESKY_LEAF = 64, LARGEST = 1 << 17 };

#define LINK 21e9  /* each way, while both ways are busy */
#define STORE 21e9 /* from pinned memory into the matrix */

/* Fitted to bench/lapack on one H100. */
#define EXTRA_DEPTH 750 /* terms that each sum seems longer by, for packing and partial waves */
#define COMMAND_SECONDS 50e-6
#define ELEMENT_SECONDS 0.3e-9 /* in a leaf of LU or QR */

struct cost {
    double operations;
    double busy, waiting; /* seconds */
};

static struct cost spent;

static clutil_status count_rewrite(const struct clb_worker *worker, const struct clb_matrix *to,
                                   const struct clb_rewrite *how)
{
    (void)worker, (void)to, (void)how;
    spent.waiting += COMMAND_SECONDS;
    return CLUTIL_OK;
}

static clutil_status count_level3(const struct clb_worker *worker, const struct clb_problem *x)
{
    (void)worker;
    spent.operations += 2 * (double)(x->m * x->n) * (double)(x->k + EXTRA_DEPTH);
    spent.waiting += COMMAND_SECONDS;
    return CLUTIL_OK;
}

static clutil_status count_swaps(const struct clb_worker *worker, const struct clb_matrix *a,
                                 const struct clb_panel *panel, bool backward)
{
    (void)panel, (void)backward;
    return count_rewrite(worker, a, NULL);
}

static clutil_status count_leaf(const struct clb_worker *worker, enum clb_factorisation kind,
                                const struct clb_panel *leaf, struct clb_scratch *scratch)
{
    (void)scratch;
    const struct clb_rect rect = leaf->a.rect;
    if (kind != CLB_CHOLESKY)
        spent.busy += ELEMENT_SECONDS * (double)((rect.rows - leaf->first) * rect.columns);
    return count_rewrite(worker, &leaf->a, NULL);
}

static size_t leaf_width(const struct clb_worker *worker, enum clb_factorisation kind)
{
    (void)worker;
    return kind == CLB_CHOLESKY ? CHOLESKY_LEAF : LEAF;
}

static struct clb_matrix shape(size_t rows, size_t columns)
{
    return (struct clb_matrix){.element_size = sizeof(double), .rect = {0, 0, rows, columns}};
}

struct block {
    struct clb_panel panel;
    size_t turn; /* 0 is its load, k + 1 its step from panel k, and the last its factorisation */
    double ready, stored;
    double arrived[MOST_DEVICES]; /* as a panel */
};

struct machine {
    enum clb_factorisation kind;
    size_t devices, factored;
    double flops, link;
    struct block *blocks;
    double up[MOST_DEVICES], down[MOST_DEVICES], compute[MOST_DEVICES]; /* when each is free */
};

/* When a block's next turn can start. */
static double start_of(const struct machine *machine, size_t j)
{
    const struct block *const block = &machine->blocks[j];
    const size_t device = j % machine->devices, room = 1 + CLB_BLOCKS_AHEAD * machine->devices;
    if (block->turn == 0)
        return j < room                       ? machine->up[device]
               : j - room < machine->factored ? fmax(machine->up[device], (block - room)->stored)
                                              : INFINITY;
    const size_t k = block->turn - 1;
    const double panel = k == j                  ? 0
                         : k < machine->factored ? machine->blocks[k].arrived[device]
                                                 : INFINITY;
    return fmax(fmax(block->ready, panel), machine->compute[device]);
}

static double transfer(const struct machine *machine, double *link, double start, double bytes)
{
    return *link = fmax(*link, start) + bytes / machine->link;
}

static void take_turn(struct machine *machine, size_t j, double start)
{
    static const struct clb_worker_functions counting = {.rewrite = count_rewrite,
                                                         .level3 = count_level3,
                                                         .swap_rows = count_swaps,
                                                         .factor_leaf = count_leaf,
                                                         .leaf_width = leaf_width};
    struct block *const block = &machine->blocks[j];
    const struct clb_rect rect = block->panel.a.rect;
    const size_t device = j % machine->devices, turn = block->turn++;
    const double below = (double)((rect.rows - block->panel.first) * rect.columns * sizeof(double));
    const double bytes =
        machine->kind == CLB_CHOLESKY ? below : (double)(rect.rows * rect.columns * sizeof(double));
    if (turn == 0) {
        block->ready = transfer(machine, &machine->up[device], start, bytes);
        return;
    }
    struct clb_worker worker = {&counting, CLUTIL_DOUBLE, .precision = CLB_DOUBLE};
    struct clb_scratch scratch = {.product = block->panel.inverse_t};
    spent = (struct cost){0};
    if (turn <= j)
        clb_apply(&worker, clb_update_of(machine->kind), &machine->blocks[turn - 1].panel,
                  &block->panel, &scratch);
    else
        clb_factor_panel(&worker, machine->kind, &block->panel, &scratch);
    machine->compute[device] = start + spent.operations / machine->flops + spent.busy;
    block->ready = machine->compute[device] + spent.waiting;
    if (turn <= j)
        return;

    /* A panel reaches the other devices by way of the host. */
    double *const down = &machine->down[device];
    const double on_host = machine->devices > 1 ? transfer(machine, down, block->ready, below) : 0;
    for (size_t i = 0; i < machine->devices; i++)
        block->arrived[i] =
            i == device ? block->ready : transfer(machine, &machine->up[i], on_host, below);
    const double fetched = transfer(machine, down, block->ready, bytes);
    block->stored = fmax(fetched, j > 0 ? block[-1].stored : 0) + bytes / STORE;
    machine->factored++;
}

static double simulate(enum clb_factorisation kind, size_t n, size_t devices, double host,
                       double flops)
{
    const struct clb_worker_set set = {
        .factors = {.a.stored = shape(n, n), .precision = CLB_DOUBLE, .count = n},
        .widest = n,
        .columns = n,
        .factorisation = kind};
    devices = clb_repays_passing_panels(&set, flops) ? devices : 1;
    const clutil_device_facts gpu = {.kind = CLUTIL_DEVICE_GPU, .max_buffer_size = SIZE_MAX};
    const size_t width = clb_panel_width(&set, &gpu, SIZE_MAX), count = clb_divide_up(n, width);
    struct machine machine = {kind, devices, .flops = flops,
                              .link = fmin(LINK, host / (double)(devices + 1)),
                              .blocks = bench_alloc(count * sizeof *machine.blocks)};
    for (size_t j = 0; j < count; j++) {
        const size_t columns = clb_min(width, n - j * width);
        machine.blocks[j] =
            (struct block){.panel = {j * width, shape(n, columns), shape(1, columns),
                                     shape(n, columns), shape(width, width)}};
    }
    while (machine.factored < count) {
        size_t next = machine.factored;
        for (size_t j = next + 1; j < count; j++)
            next = start_of(&machine, j) < start_of(&machine, next) ? j : next;
        take_turn(&machine, next, start_of(&machine, next));
    }
    const double seconds = machine.blocks[count - 1].stored;
    free(machine.blocks);
    return seconds;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"host", "compute"};
    static const char *const routines[] = {
        [CLB_LU] = "dgetrf", [CLB_CHOLESKY] = "dpotrf", [CLB_QR] = "dgeqrf"};
    char *options[] = {"144", "50"};
    const int first = (int)(multiply_read_options(argc, argv, names, options, 2, usage) - argv);
    const double host = 1e9 * (double)bench_argument(2, options, 0, 0);
    const double flops = 1e12 * (double)bench_argument(2, options, 1, 0);
    printf("Simulated: ms on 1 to %d devices\n", MOST_DEVICES);
    for (enum clb_factorisation kind = CLB_LU; kind <= CLB_QR; kind++)
        for (int i = first; i < argc; i++) {
            const size_t n = bench_argument(argc, argv, i, 0);
            if (n > LARGEST)
                bench_die("%zu is too large", n);
            printf("%s %6zu", routines[kind], n);
            for (size_t devices = 1; devices <= MOST_DEVICES; devices++)
                printf(" %8.1f", 1e3 * simulate(kind, n, devices, host, flops));
            putchar('\n');
        }
    return EXIT_SUCCESS;
}
