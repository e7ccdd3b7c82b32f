/* clutil gemm A.npy B.npy -o C.npy */
#include "files.h"
#include "gemm.h"

#include <math.h>
#include <stdio.h>

/* As in NumPy, a vector on the left is a row. */
static size_t depth_of(const struct operand *a)
{
    return a->array.shape[a->array.rank - 1];
}

static int check_shapes(struct files *files)
{
    const struct operand *const a = &files->a, *const b = &files->b;
    if (depth_of(a) == b->array.shape[0])
        return SUCCESS;
    return fail(SHAPED " does not fit " SHAPED ": %zu columns against %zu rows", SHAPE_OF(a),
                SHAPE_OF(b), depth_of(a), b->array.shape[0]);
}

static int multiply(clutil_context *context, struct files *files)
{
    const struct npy_array *const a = &files->a.array, *const b = &files->b.array;
    const size_t m = a->rank == 2 ? a->shape[0] : 1, n = b->shape[1], k = b->shape[0];
    clutil_gemm_problem problem = gemm_product(files->type, m, n, k);
    problem.c =
        create_output(files, a->rank + b->rank - 2, (size_t[]){a->rank == 2 ? m : n, n}, false);
    problem.a = problem.c ? read_elements(files, &files->a) : NULL;
    problem.b = problem.a ? read_elements(files, &files->b) : NULL;
    if (!problem.b)
        return FAILURE;
    if (a->count == 0 || b->count == 0)
        return SUCCESS; /* the product is empty, or the zeros that a new file holds */

    if (a->fortran_order)
        problem.trans_a = CLUTIL_TRANS, problem.lda = m;
    if (b->fortran_order)
        problem.trans_b = CLUTIL_TRANS, problem.ldb = k;
    return gemm_multiply(context, &problem, NULL);
}

static double largest_magnitude(const struct operand *operand)
{
    const double *const elements = elements_of(operand);
    double largest = 0;
    for (size_t i = 0; i < operand->array.count; i++)
        largest = fmax(largest, fabs(elements[i]));
    return largest;
}

/* Integers multiply as doubles, which is exact while no product or partial sum passes 2^53. A small
 * result shows nothing, since large terms may have cancelled. */
static void warn_if_rounded(const struct files *files)
{
    if (!npy_is_integer(files->a.array.dtype) || !npy_is_integer(files->b.array.dtype))
        return;
    const double bound =
        largest_magnitude(&files->a) * largest_magnitude(&files->b) * (double)depth_of(&files->a);
    if (bound >= 0x1p53)
        fprintf(stderr,
                "clutil: warning: the product may be rounded: its sums may reach %.1e, and float64 "
                "holds every integer only up to 2^53 (9.0e+15)\n",
                bound);
}

int gemm_files(const struct arguments *arguments)
{
    return run_on_files(arguments,
                        &(struct file_operation){check_shapes, multiply, warn_if_rounded});
}
