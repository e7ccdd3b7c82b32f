/* An ordinary ScaLAPACK program. It multiplies, and solves a system by LU. Its local products and
 * triangular solves reach the devices through the drop-in:
 *
 *   mpirun -n 2 clutil run -- samples/scalapack [SIZE [BLOCK]]
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK ships no header. */
void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_barrier(int context, const char *scope);
void Cblacs_abort(int context, int status);
void Cblacs_exit(int keep_mpi);
double Cdwalltime00(void);
void Cigsum2d(int context, const char *scope, const char *topology, int m, int n, int *a, int lda,
              int to_row, int to_column);
int numroc_(const int *n, const int *block, const int *place, const int *first, const int *places);
typedef void pgemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                   const int *k, const void *alpha, const void *a, const int *ia, const int *ja,
                   const int *desc_a, const void *b, const int *ib, const int *jb,
                   const int *desc_b, const void *beta, void *c, const int *ic, const int *jc,
                   const int *desc_c);
pgemm psgemm_, pdgemm_;
void pdgesv_(const int *n, const int *nrhs, double *a, const int *ia, const int *ja,
             const int *desc_a, int *pivots, double *b, const int *ib, const int *jb,
             const int *desc_b, int *info);
int pilaenv_(const int *context, const char *precision);

static int size = 4096, block = 1024;

/* PBLAS multiplies panels of this width, which is 32 unless a program says otherwise: far too thin
 * for a GPU, whatever the block size. */
int pilaenv_(const int *context, const char *precision)
{
    (void)context, (void)precision;
    return block;
}

struct axis {
    int places, place; /* of the process grid */
    int count;         /* of the rows or columns held here */
};

struct grid {
    int context;
    struct axis rows, columns;
};

static int global_index(const struct axis *axis, size_t local)
{
    return ((int)local / block * axis->places + axis->place) * block + (int)local % block;
}

static void *allocate(const struct grid *grid, size_t count, size_t each)
{
    void *const memory = calloc(count ? count : 1, each);
    if (!memory) {
        fputs("out of memory\n", stderr);
        Cblacs_abort(grid->context, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Returns whether no rank has errors. */
static bool report(const struct grid *grid, const char *routine, double flops, double seconds,
                   int errors)
{
    Cigsum2d(grid->context, "All", " ", 1, 1, &errors, 1, -1, -1);
    if (grid->rows.place == 0 && grid->columns.place == 0)
        printf("%s of %d in blocks of %d on %d x %d ranks: %.3f s, %.1f GFLOP/s, %s\n", routine,
               size, block, grid->rows.places, grid->columns.places, seconds,
               1e-9 * flops / seconds, errors ? "WRONG" : "correct");
    return errors == 0;
}

static double time_after_barrier(const struct grid *grid)
{
    Cblacs_barrier(grid->context, "All");
    return Cdwalltime00();
}

/* Small whole numbers make the product exact, and repeating them makes it cheap to know. */
enum { A_PERIOD = 7, B_PERIOD = 5 };

static int a_entry(int i, int l)
{
    return (i % A_PERIOD + 1) * (l % 11) % 9 - 4;
}

static int b_entry(int l, int j)
{
    return (j % B_PERIOD + 2) * (l % 13) % 7 - 3;
}

static void store(bool doubles, void *array, size_t index, int value)
{
    if (doubles)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* C should be A B + 1. */
static int count_errors(const struct grid *grid, bool doubles, const void *c)
{
    int product[A_PERIOD][B_PERIOD] = {{0}}, errors = 0;
    for (int i = 0; i < A_PERIOD; i++)
        for (int j = 0; j < B_PERIOD; j++)
            for (int l = 0; l < size; l++)
                product[i][j] += a_entry(i, l) * b_entry(l, j);

    const size_t rows = (size_t)grid->rows.count;
    for (size_t at = 0; at < rows * (size_t)grid->columns.count; at++) {
        const int i = global_index(&grid->rows, at % rows);
        const int j = global_index(&grid->columns, at / rows);
        const double value = doubles ? ((const double *)c)[at] : ((const float *)c)[at];
        errors += value != product[i % A_PERIOD][j % B_PERIOD] + 1;
    }
    return errors;
}

static bool multiply(const struct grid *grid, bool doubles)
{
    const size_t rows = (size_t)grid->rows.count, count = rows * (size_t)grid->columns.count;
    const size_t bytes = count * (doubles ? sizeof(double) : sizeof(float));
    char *const a = allocate(grid, 3 * bytes, 1), *const b = a + bytes, *const c = b + bytes;
    for (size_t at = 0; at < count; at++) {
        const int i = global_index(&grid->rows, at % rows);
        const int j = global_index(&grid->columns, at / rows);
        store(doubles, a, at, a_entry(i, j));
        store(doubles, b, at, b_entry(i, j));
        store(doubles, c, at, 1);
    }

    const int first = 1, ld = rows ? (int)rows : 1;
    const int layout[] = {1, grid->context, size, size, block, block, 0, 0, ld};
    const void *const one = doubles ? (const void *)&(double){1} : &(float){1};
    const double start = time_after_barrier(grid);
    (doubles ? pdgemm_ : psgemm_)("N", "N", &size, &size, &size, one, a, &first, &first, layout, b,
                                  &first, &first, layout, one, c, &first, &first, layout);
    const double seconds = time_after_barrier(grid) - start;

    const int errors = count_errors(grid, doubles, c);
    free(a);
    return report(grid, doubles ? "pdgemm" : "psgemm", 2.0 * size * size * size, seconds, errors);
}

/* The antidiagonal dominates, so the system is well conditioned, but rows must be exchanged. */
static double system_entry(int i, int j)
{
    return a_entry(i, j) + (i + j == size - 1 ? 8.0 * size : 0);
}

static double solution_entry(int i)
{
    return i % B_PERIOD + 1;
}

static bool solve(const struct grid *grid)
{
    const size_t rows = (size_t)grid->rows.count, count = rows * (size_t)grid->columns.count;
    const size_t b_rows = grid->columns.place == 0 ? rows : 0;
    double *const a = allocate(grid, count + rows, sizeof *a), *const b = a + count;
    int *const pivots = allocate(grid, rows + (size_t)block, sizeof *pivots);
    for (size_t at = 0; at < count; at++)
        a[at] = system_entry(global_index(&grid->rows, at % rows),
                             global_index(&grid->columns, at / rows));
    for (size_t at = 0; at < b_rows; at++)
        for (int j = 0; j < size; j++)
            b[at] += system_entry(global_index(&grid->rows, at), j) * solution_entry(j);

    const int one = 1, ld = rows ? (int)rows : 1;
    const int a_layout[] = {1, grid->context, size, size, block, block, 0, 0, ld};
    const int b_layout[] = {1, grid->context, size, 1, block, block, 0, 0, ld};
    int info;
    const double start = time_after_barrier(grid);
    pdgesv_(&size, &one, a, &one, &one, a_layout, pivots, b, &one, &one, b_layout, &info);
    const double seconds = time_after_barrier(grid) - start;

    int errors = info != 0;
    for (size_t at = 0; at < b_rows; at++)
        errors += !(fabs(b[at] - solution_entry(global_index(&grid->rows, at))) < 1e-9);
    free(pivots);
    free(a);
    return report(grid, "pdgesv", 2.0 / 3 * size * size * size, seconds, errors);
}

static bool read_argument(const char *text, int *value)
{
    char *end;
    const long number = strtol(text, &end, 10);
    *value = (int)number;
    return *end == '\0' && number > 0 && number <= 1 << 20;
}

int main(int argc, char **argv)
{
    if (argc > 3 || (argc > 1 && !read_argument(argv[1], &size)) ||
        (argc > 2 && !read_argument(argv[2], &block))) {
        fputs("usage: scalapack [SIZE [BLOCK]]\n", stderr);
        return 2;
    }
    int rank, ranks, rows = 1;
    Cblacs_pinfo(&rank, &ranks);
    for (int divisor = 1; divisor * divisor <= ranks; divisor++)
        if (ranks % divisor == 0)
            rows = divisor;

    struct grid grid;
    const int origin = 0;
    Cblacs_get(-1, 0, &grid.context);
    Cblacs_gridinit(&grid.context, "Row", rows, ranks / rows);
    Cblacs_gridinfo(grid.context, &grid.rows.places, &grid.columns.places, &grid.rows.place,
                    &grid.columns.place);
    grid.rows.count = numroc_(&size, &block, &grid.rows.place, &origin, &grid.rows.places);
    grid.columns.count = numroc_(&size, &block, &grid.columns.place, &origin, &grid.columns.places);

    const bool correct = multiply(&grid, false) && multiply(&grid, true) && solve(&grid);
    Cblacs_exit(0);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
