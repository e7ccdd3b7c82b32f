#include "gemm/elementwise.h"

#include "backends/helpers.h"
#include "backends/operands.h"
#include "matrix/sizes.h"

#include <math.h>
#include <string.h>

enum { GROUP = 64, GROUPS_PER_UNIT = 32 };

static clutil_kernel *kernel_for(const clutil_device *device, enum clb_precision precision,
                                 const char *name)
{
    return clb_helper_kernel(device, CLB_ELEMENTWISE, clb_real_precision(precision), name);
}

static clutil_grid grid_over(const clutil_device *device, const struct clb_matrix *matrix)
{
    const size_t group = clb_min(GROUP, clutil_device_describe(device)->max_group_size);
    return clutil_grid_2d(matrix->rect.rows, matrix->rect.columns, group, 1);
}

/* The sign of row - column inside the triangle. */
static int sign_of(clutil_triangle triangle)
{
    return (triangle == CLUTIL_LOWER) - (triangle == CLUTIL_UPPER);
}

clutil_status clb_enqueue_merge(clutil_queue *queue, const struct clb_problem *problem,
                                clutil_buffer *tile)
{
    const clutil_device *const device = clutil_queue_device(queue);
    const bool whole = problem->triangle == CLB_WHOLE;
    const struct clb_operand c =
        clb_matrix_operand(device, &problem->c, clb_problem_c_mode(problem));
    return clutil_launch(queue, kernel_for(device, problem->precision, "merge"),
                         grid_over(device, &problem->c), c.access, c.offset, problem->c.ld,
                         problem->m, clb_parts(problem->precision), sign_of(problem->triangle),
                         !whole && clb_is_hermitian(problem->routine), problem->beta.real,
                         problem->beta.imaginary, tile ? CLUTIL_ARG(tile) : CLUTIL_NO_BUFFER);
}

clutil_status clb_enqueue_mirror(clutil_queue *queue, const struct clb_problem *problem,
                                 clutil_buffer *dense)
{
    const clutil_device *const device = clutil_queue_device(queue);
    const struct clb_matrix *const square = &problem->operands[problem->square.side].matrix;
    const struct clb_operand a = clb_matrix_operand(device, square, CLUTIL_ACCESS_READ);
    return clutil_launch(queue, kernel_for(device, problem->precision, "mirror"),
                         grid_over(device, square), a.access, a.offset, square->ld, problem->k,
                         clb_parts(problem->precision), sign_of(problem->square.stored),
                         clb_is_hermitian(problem->routine), CLUTIL_OVERWRITE(dense));
}

clutil_status clb_enqueue_largest(clutil_queue *queue, enum clb_precision precision,
                                  clutil_buffer *elements, size_t count, clutil_buffer *words,
                                  size_t index)
{
    const clutil_device *const device = clutil_queue_device(queue);
    const clutil_device_facts *const facts = clutil_device_describe(device);
    const size_t reals = count * (clb_is_complex(precision) ? 2 : 1);
    /* A CPU reads fastest with one real to a work-item. */
    const size_t items = facts->kind == CLUTIL_DEVICE_CPU
                             ? reals
                             : clb_min(reals, facts->compute_units * GROUPS_PER_UNIT * GROUP);
    return clutil_launch(queue, kernel_for(device, precision, "largest"),
                         clutil_grid_1d(items, clb_min(GROUP, facts->max_group_size)),
                         CLUTIL_PART(elements, 0, count * clb_element_size(precision)), reals,
                         CLUTIL_PART(words, index * sizeof(uint32_t), sizeof(uint32_t)), index);
}

double clb_magnitude_of(enum clb_precision precision, uint32_t word)
{
    const uint64_t wide = (uint64_t)word << 32;
    double twice = 0;
    float single = 0;
    memcpy(&twice, &wide, sizeof twice);
    memcpy(&single, &word, sizeof single);
    const double magnitude = clb_is_double(precision) ? twice : (double)single;
    return isnan(magnitude) ? (double)INFINITY : magnitude;
}
