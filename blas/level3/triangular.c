#include "level3/triangular.h"

#include "backends/helpers.h"
#include "backends/operands.h"
#include "level3/blocks.h"
#include "matrix/sizes.h"

/* Element (i, j) is at offset + i * down + j * across, in reals. */
struct strided {
    clutil_access access;
    int64_t offset, down, across;
};

static struct strided strided_of(const clutil_device *device, const struct clb_problem *problem,
                                 const struct clb_matrix *matrix, clutil_access_mode mode,
                                 bool transposed)
{
    const struct clb_operand operand = clb_matrix_operand(device, matrix, mode);
    const size_t parts = clb_parts(problem->precision), ld = matrix->ld * parts;
    return (struct strided){operand.access, (int64_t)(operand.offset * parts),
                            (int64_t)(transposed ? ld : parts), (int64_t)(transposed ? parts : ld)};
}

static void reverse(int64_t *offset, int64_t *stride, size_t count)
{
    *offset += (int64_t)(count - 1) * *stride;
    *stride = -*stride;
}

/* The kernel knows a lower triangle on the left. One on the right gets there by transposing the
 * equation, and an upper one by numbering the unknowns backward. */
clutil_status clb_enqueue_triangular(clutil_queue *queue, const struct clb_problem *problem)
{
    const clutil_device *const device = clutil_queue_device(queue);
    const struct clb_input *const a = &problem->operands[problem->square.side];
    const bool right = problem->square.side == CLB_SIDE_B, transposed = a->transposed != right;
    struct strided t = strided_of(device, problem, &a->matrix, CLUTIL_ACCESS_READ, transposed);
    struct strided x = strided_of(device, problem, &problem->c, CLUTIL_ACCESS_READ_WRITE, right);
    if ((problem->square.stored == CLUTIL_LOWER) == transposed) {
        reverse(&t.offset, &t.down, problem->k);
        reverse(&t.offset, &t.across, problem->k);
        reverse(&x.offset, &x.down, problem->k);
    }

    const struct clb_triangular_shape small =
        clb_triangular_shape(device, CLB_SMALL_TRIANGULAR, problem->precision);
    const enum clb_helper helper =
        small.threads > 1 && problem->k <= small.order ? CLB_SMALL_TRIANGULAR : CLB_TRIANGULAR;
    const struct clb_triangular_shape shape =
        clb_triangular_shape(device, helper, problem->precision);
    const size_t columns = clb_across(problem);
    const clutil_grid grid =
        clutil_grid_1d(clb_divide_up(columns, shape.lanes) * shape.threads, shape.threads);
    return clutil_launch(queue, clb_helper_kernel(device, helper, problem->precision, "triangular"),
                         grid, problem->routine == CLUTIL_LEVEL3_TRSM, problem->k,
                         problem->square.unit, t.access, t.offset, t.down, t.across,
                         a->conjugated ? -1 : 1, columns, problem->alpha.real,
                         problem->alpha.imaginary, x.access, x.offset, x.down, x.across);
}
