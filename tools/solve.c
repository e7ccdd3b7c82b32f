/* clutil solve A.npy B.npy -o X.npy */
#include "elements.h"
#include "files.h"

#include <clutil-lapack.h>
#include <stdlib.h>
#include <string.h>

static int check(struct files *files)
{
    const struct operand *const a = &files->a, *const b = &files->b;
    if (a->array.rank != 2 || a->array.shape[0] != a->array.shape[1])
        return fail(SHAPED " is not a square matrix", SHAPE_OF(a));
    if (a->array.shape[0] != b->array.shape[0])
        return fail(SHAPED " does not fit " SHAPED ": %zu rows against %zu", SHAPE_OF(a),
                    SHAPE_OF(b), a->array.shape[0], b->array.shape[0]);
    /* As in NumPy, integers of any size count as doubles. */
    if (npy_is_integer(a->array.dtype) || npy_is_integer(b->array.dtype))
        files->type = type_is_complex(files->type) ? CLUTIL_COMPLEX_DOUBLE : CLUTIL_DOUBLE;
    return SUCCESS;
}

/* `from` is in C order with these rows and columns. */
static void transpose(char *to, const char *from, size_t rows, size_t columns, size_t size)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            memcpy(to + (j * rows + i) * size, from + (i * columns + j) * size, size);
}

/* Overwrites both, which have A's order. */
static int solve_in_place(clutil_context *context, const struct files *files, void *a, void *b)
{
    const bool by_columns = files->a.array.fortran_order;
    const size_t n = files->a.array.shape[0], nrhs = files->b.array.shape[1];
    size_t info = 0;
    const clutil_lapack_problem problem = {sizeof problem,
                                           CLUTIL_LAPACK_GESV,
                                           files->type,
                                           by_columns ? CLUTIL_COL_MAJOR : CLUTIL_ROW_MAJOR,
                                           .n = n,
                                           .nrhs = nrhs,
                                           .a = a,
                                           .lda = n,
                                           .b = b,
                                           .ldb = by_columns || nrhs == 0 ? n : nrhs,
                                           .pivots = calloc(n, sizeof(int)),
                                           .info = &info};
    if (!problem.pivots)
        return fail("no memory for %zu pivots", n);
    const clutil_gemm_options options = {sizeof options, .progress = begin_progress()};
    const clutil_status status = clutil_lapack(context, &problem, &options);
    end_progress();
    free(problem.pivots);
    if (status != CLUTIL_OK)
        return fail_in_library();
    if (info > 0)
        return fail("%s is singular: column %zu has no pivot", files->a.file.path, info - 1);
    return SUCCESS;
}

/* X takes A's order, so that only B, the smaller as a rule, may need to be transposed. */
static int solve_files(clutil_context *context, struct files *files)
{
    const struct npy_array *const a = &files->a.array, *const b = &files->b.array;
    void *const x = create_output(files, b->rank, b->shape, a->fortran_order);
    if (!x || a->count == 0)
        return x ? SUCCESS : FAILURE;
    void *const factors = copy_elements(files, &files->a);
    const void *const given = factors ? read_elements(files, &files->b) : NULL;
    if (!given)
        return FAILURE;
    const size_t size = clutil_type_size(files->type);
    if (a->fortran_order == b->fortran_order)
        memcpy(x, given, b->count * size);
    else
        transpose(x, given, b->shape[b->fortran_order], b->shape[!b->fortran_order], size);
    return solve_in_place(context, files, factors, x);
}

static int solve(const struct arguments *arguments)
{
    if (arguments->operand_count != 2)
        return bad_usage("solve needs A.npy B.npy -o X.npy");
    if (!arguments->output)
        return bad_usage("solve needs -o and a file for the solution");
    return run_on_files(arguments, &(struct file_operation){check, .compute = solve_files});
}

const struct command solve_command = {
    .name = "solve",
    .summary = "solve A X = B for two .npy files",
    .help = "Usage: clutil solve A.npy B.npy -o X.npy [--devices LIST]\n"
            "Solve A X = B, as numpy.linalg.solve does. A is square, and B is a vector or a\n"
            "matrix. The files may be larger than memory.\n\n"
            "  -o, --output FILE   the solution; written whole or not at all\n" DEVICES_HELP,
    .options = OPTION_DEVICES | OPTION_OUTPUT,
    .max_operands = 2,
    .run = solve,
};
