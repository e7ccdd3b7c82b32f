/* Row sums of each matrix in a stack: one kernel source for ints and floats, slices in place of
 * offsets, and a kernel that is bound once and dispatched for each matrix. */
#include <clutil.h>
#include <stdio.h>
#include <stdlib.h>

enum { MATRICES = 3, ROWS = 32, COLUMNS = 200, GROUP = 32 };

static const char source[] =
    "__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))\n"
    "kernel void sum_rows(global const T *matrix, uint columns, global T *sums)\n"
    "{\n"
    "    local T parts[GROUP_SIZE];\n"
    "    const size_t row = get_group_id(0), me = get_local_id(0);\n"
    "    T part = 0;\n"
    "    for (size_t i = me; i < columns; i += GROUP_SIZE)\n"
    "        part += matrix[row * columns + i];\n"
    "    parts[me] = part;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (me == 0) {\n"
    "        for (size_t i = 1; i < GROUP_SIZE; i++)\n"
    "            part += parts[i];\n"
    "        sums[row] = part;\n"
    "    }\n"
    "}\n";

static int32_t ints[MATRICES][ROWS][COLUMNS], int_sums[MATRICES][ROWS];
static float floats[MATRICES][ROWS][COLUMNS], float_sums[MATRICES][ROWS];

/* The context releases the tensors and their views when it closes. */
static clutil_status sum_rows(clutil_context *cl, clutil_template *generic, clutil_type type,
                              const void *values, void *results)
{
    clutil_queue *const queue = clutil_device_queue(clutil_device_at(cl, 0), CLUTIL_AUTO);
    clutil_buffer *const stack =
        clutil_tensor_create(cl, type, CLUTIL_SHAPE(MATRICES, ROWS, COLUMNS));
    clutil_buffer *const sums = clutil_tensor_create(cl, type, CLUTIL_SHAPE(MATRICES, ROWS));
    clutil_kernel *const kernel = clutil_template_kernel(generic, "sum_rows", type, GROUP);
    clutil_bound *const bound =
        clutil_bind(kernel, clutil_grid_1d((size_t)ROWS * GROUP, GROUP), clutil_tensor_at(stack, 0),
                    COLUMNS, clutil_tensor_at(sums, 0));
    if (clutil_tensor_put(queue, stack, values))
        return clutil_last_status();
    for (size_t i = 0; i < MATRICES; i++)
        if (clutil_bound_set(bound, "matrix", clutil_tensor_at(stack, i)) ||
            clutil_bound_set(bound, "sums", clutil_tensor_at(sums, i)) ||
            clutil_dispatch(queue, bound))
            return clutil_last_status();
    return clutil_tensor_get(queue, sums, results);
}

int main(void)
{
    int32_t expected[MATRICES][ROWS] = {{0}};
    for (int32_t m = 0; m < MATRICES; m++)
        for (int32_t row = 0; row < ROWS; row++)
            for (int32_t column = 0; column < COLUMNS; column++) {
                const int32_t value = 100 * m + row * column % 17;
                ints[m][row][column] = value;
                floats[m][row][column] = (float)value / 4; /* so that every sum is exact */
                expected[m][row] += value;
            }

    clutil_context *const cl = clutil_open(NULL);
    clutil_template *const generic = clutil_template_from_source(cl, source, NULL);
    const bool failed = sum_rows(cl, generic, CLUTIL_INT32, ints, int_sums) ||
                        sum_rows(cl, generic, CLUTIL_FLOAT, floats, float_sums) ||
                        clutil_finish(cl);
    if (failed)
        fprintf(stderr, "tensors: %s\n", clutil_last_error());
    clutil_close(cl);

    int right = 0;
    for (size_t m = 0; m < MATRICES; m++)
        for (size_t row = 0; row < ROWS; row++)
            right += int_sums[m][row] == expected[m][row] &&
                     float_sums[m][row] == (float)expected[m][row] / 4;
    printf("%d of %d rows have the right sums\n", right, MATRICES * ROWS);
    return !failed && right == MATRICES * ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}
