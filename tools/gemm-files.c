/* clutil gemm A.npy B.npy -o C.npy */
#include "gemm.h"
#include "mapping.h"
#include "npy.h"

#include <math.h>
#include <stdio.h>

struct operand {
    struct mapping file, converted;
    struct npy_array array;
    size_t rows, columns;
    const void *elements; /* of the product's type, in the file's order */
};

struct job {
    struct operand a, b;
    struct mapping output;
    const char *output_path;
    clutil_type type;
};

static int open_operand(struct operand *operand, const char *path, bool on_the_left)
{
    char cause[NPY_CAUSE_SIZE];
    if (mapping_open(&operand->file, path) != SUCCESS)
        return FAILURE;
    if (!npy_parse(operand->file.bytes, operand->file.size, &operand->array, cause))
        return fail("%s: %s", path, cause);
    /* As in NumPy, a vector is a row on the left and a column on the right. */
    const bool is_row = operand->array.rank == 1 && on_the_left;
    operand->rows = operand->array.shape[is_row ? 1 : 0];
    operand->columns = operand->array.shape[is_row ? 0 : 1];
    return SUCCESS;
}

static int check_shapes(const struct operand *a, const struct operand *b)
{
    if (a->columns == b->rows)
        return SUCCESS;
    return fail("%s with shape %s does not fit %s with shape %s: %zu columns against %zu rows",
                a->file.path, npy_shape_text(a->array.rank, a->array.shape).text, b->file.path,
                npy_shape_text(b->array.rank, b->array.shape).text, a->columns, b->rows);
}

static bool has_type(const struct operand *operand, clutil_type type)
{
    const struct npy_dtype wanted = npy_dtype_of(type);
    return operand->array.dtype.kind == wanted.kind && operand->array.dtype.size == wanted.size;
}

/* A converted copy lies on the output's disk, since it may not fit in memory either. */
static int find_elements(const struct job *job, struct operand *operand)
{
    const struct npy_array *const array = &operand->array;
    const unsigned char *const data = operand->file.bytes + array->offset;
    const size_t size = clutil_type_size(job->type);
    operand->elements = data;
    if (array->count == 0 ||
        (has_type(operand, job->type) && !array->dtype.swapped && array->offset % size == 0))
        return SUCCESS;

    if (mapping_scratch(&operand->converted, job->output_path, array->count * size) != SUCCESS)
        return FAILURE;
    operand->elements = operand->converted.bytes;
    const size_t held =
        npy_convert(array->dtype, data, array->count, job->type, operand->converted.bytes);
    if (held < array->count)
        return fail("%s: element %zu is an integer that %s cannot hold exactly", operand->file.path,
                    held, type_label(job->type));
    return SUCCESS;
}

static void note_conversion(const struct operand *operand, clutil_type type)
{
    if (!has_type(operand, type))
        fprintf(stderr, "clutil: note: %s was converted from %s to %s\n", operand->file.path,
                npy_dtype_text(operand->array.dtype).text, type_label(type));
}

static double largest_magnitude(const struct operand *operand)
{
    const double *const elements = operand->elements;
    double largest = 0;
    for (size_t i = 0; i < operand->array.count; i++)
        largest = fmax(largest, fabs(elements[i]));
    return largest;
}

/* Integers multiply as doubles, which is exact while no product or partial sum passes 2^53. A small
 * result shows nothing, since large terms may have cancelled. */
static void warn_if_rounded(const struct job *job)
{
    if (!npy_is_integer(job->a.array.dtype) || !npy_is_integer(job->b.array.dtype))
        return;
    const double bound =
        largest_magnitude(&job->a) * largest_magnitude(&job->b) * (double)job->a.columns;
    if (bound >= 0x1p53)
        fprintf(stderr,
                "clutil: warning: the product may be rounded: its sums may reach %.1e, and float64 "
                "holds every integer only up to 2^53 (9.0e+15)\n",
                bound);
}

static int create_output(struct job *job)
{
    size_t shape[2], rank = 0, bytes;
    if (job->a.array.rank == 2)
        shape[rank++] = job->a.rows;
    if (job->b.array.rank == 2)
        shape[rank++] = job->b.columns;
    if (__builtin_mul_overflow(job->a.rows, job->b.columns, &bytes) ||
        __builtin_mul_overflow(bytes, clutil_type_size(job->type), &bytes) ||
        __builtin_add_overflow(bytes, NPY_WRITTEN_HEADER, &bytes))
        return fail("%s: its shape %s would be too large", job->output_path,
                    npy_shape_text(rank, shape).text);
    if (mapping_create(&job->output, job->output_path, bytes) != SUCCESS)
        return FAILURE;
    npy_write_header((char *)job->output.bytes, job->type, rank, shape);
    return SUCCESS;
}

static int multiply(clutil_context *context, const struct job *job)
{
    const struct operand *const a = &job->a, *const b = &job->b;
    if (a->array.count == 0 || b->array.count == 0)
        return SUCCESS; /* the product is empty, or the zeros that a new file holds */

    clutil_gemm_problem problem = gemm_product(job->type, a->rows, b->columns, a->columns);
    problem.a = a->elements;
    problem.b = b->elements;
    problem.c = job->output.bytes + NPY_WRITTEN_HEADER;
    if (a->array.fortran_order)
        problem.trans_a = CLUTIL_TRANS, problem.lda = a->rows;
    if (b->array.fortran_order)
        problem.trans_b = CLUTIL_TRANS, problem.ldb = b->rows;
    return gemm_multiply(context, &problem, NULL);
}

static int run_job(struct job *job, const struct arguments *arguments)
{
    if (open_operand(&job->a, arguments->operands[0], true) ||
        open_operand(&job->b, arguments->operands[1], false) || check_shapes(&job->a, &job->b))
        return FAILURE;
    job->type = npy_common_type(job->a.array.dtype, job->b.array.dtype);

    clutil_context *const context = clutil_open(arguments->devices);
    if (!context)
        return fail_in_library();
    const bool failed = create_output(job) || find_elements(job, &job->a) ||
                        find_elements(job, &job->b) || multiply(context, job);
    if (close_context(context, failed ? FAILURE : SUCCESS) || mapping_publish(&job->output))
        return FAILURE;
    note_conversion(&job->a, job->type);
    note_conversion(&job->b, job->type);
    warn_if_rounded(job);
    return SUCCESS;
}

int gemm_files(const struct arguments *arguments)
{
    struct job job = {.output_path = arguments->output};
    const int outcome = run_job(&job, arguments);
    mapping_release(&job.output);
    mapping_release(&job.b.converted);
    mapping_release(&job.b.file);
    mapping_release(&job.a.converted);
    mapping_release(&job.a.file);
    return outcome;
}
