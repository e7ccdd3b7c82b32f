/* clutil_matmul: gemm for tensors, and a plain kernel for the types that gemm lacks. */
#include "embedded.h"
#include "level3/buffers.h"
#include "matrix/sizes.h"

#include <clutil-ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 32 };

/* The context frees the programs itself. */
struct plain_kernels {
    pthread_mutex_t lock;
    clutil_kernel *by_type[CLUTIL_HALF + 1];
};

static void *create_kernels(clutil_context *context)
{
    (void)context;
    struct plain_kernels *const kernels = calloc(1, sizeof *kernels);
    if (kernels && pthread_mutex_init(&kernels->lock, NULL) == 0)
        return kernels;
    free(kernels);
    clb_fail_memory();
    return NULL;
}

static void destroy_kernels(void *state)
{
    struct plain_kernels *const kernels = state;
    pthread_mutex_destroy(&kernels->lock);
    free(kernels);
}

static clutil_kernel *plain_kernel(clutil_context *context, clutil_type type)
{
    static const clutil_attachment attachment = {sizeof attachment, create_kernels,
                                                 destroy_kernels};
    struct plain_kernels *const kernels = clutil_attached(context, &attachment);
    if (!kernels)
        return clutil_null_handle("kernel");
    char flags[64];
    snprintf(flags, sizeof flags, "-DELEMENT=%s%s", clutil_type_name(type),
             type == CLUTIL_HALF ? " -DHALVES" : "");
    const clutil_program_options options = {
        .size = sizeof options, .name = "matmul", .options = flags, .no_division_by_zero = true};
    pthread_mutex_lock(&kernels->lock);
    if (!kernels->by_type[type])
        kernels->by_type[type] =
            clutil_program_kernel(clutil_program_build(context, clb_matmul_cl, &options), "matmul");
    clutil_kernel *const kernel = kernels->by_type[type];
    pthread_mutex_unlock(&kernels->lock);
    return kernel;
}

struct spelling {
    char text[16 + 22 * CLUTIL_MAX_RANK];
};

static struct spelling spell(const clutil_buffer *tensor)
{
    struct spelling spelling;
    const clutil_shape shape = clutil_tensor_shape(tensor);
    snprintf(spelling.text, sizeof spelling, "%s", clutil_type_name(clutil_tensor_type(tensor)));
    for (size_t axis = 0, end = 0; axis < shape.rank; axis++) {
        end = strlen(spelling.text);
        snprintf(spelling.text + end, sizeof spelling - end, "[%zu]", shape.extent[axis]);
    }
    return spelling;
}

static bool overlap(clutil_buffer *x, clutil_buffer *y)
{
    size_t x_begin = 0, y_begin = 0;
    return clutil_buffer_whole(x, &x_begin) == clutil_buffer_whole(y, &y_begin) &&
           clb_max(x_begin, y_begin) <
               clb_min(x_begin + clutil_buffer_size(x), y_begin + clutil_buffer_size(y));
}

/* NULL if there is none. */
static const char *find_fault(clutil_buffer *a, clutil_buffer *b, clutil_buffer *c)
{
    const clutil_type type = clutil_tensor_type(c);
    const clutil_shape x = clutil_tensor_shape(a), y = clutil_tensor_shape(b);
    const clutil_shape z = clutil_tensor_shape(c);
    if (!type || clutil_tensor_type(a) != type || clutil_tensor_type(b) != type)
        return "all three must be tensors of one type";
    if (x.rank != 2 || y.rank != 2 || z.rank != 2)
        return "all three must have rank 2";
    if (x.extent[1] != y.extent[0])
        return "a must have as many columns as b has rows";
    if (z.extent[0] != x.extent[0] || z.extent[1] != y.extent[1])
        return "c must have a's rows and b's columns";
    return overlap(c, a) || overlap(c, b) ? "c must not overlap a or b" : NULL;
}

static clutil_status multiply_with_gemm(clutil_queue *queue, clutil_buffer *a, clutil_buffer *b,
                                        clutil_buffer *c, size_t m, size_t n, size_t k)
{
    static const float one_float[2] = {1, 0}, zero_float[2] = {0, 0};
    static const double one_double[2] = {1, 0}, zero_double[2] = {0, 0};
    const clutil_type type = clutil_tensor_type(c);
    const bool single = type == CLUTIL_FLOAT || type == CLUTIL_COMPLEX_FLOAT;
    const clutil_level3_problem problem = {
        .type = type,
        .layout = CLUTIL_ROW_MAJOR,
        .trans_a = CLUTIL_NO_TRANS,
        .trans_b = CLUTIL_NO_TRANS,
        .m = m,
        .n = n,
        .k = k,
        .alpha = single ? (const void *)one_float : one_double,
        .beta = single ? (const void *)zero_float : zero_double,
        .lda = clb_max(k, 1),
        .ldb = clb_max(n, 1),
        .ldc = clb_max(n, 1),
    };
    return clb_enqueue(&(struct clb_arguments){"clutil_matmul", problem, false, queue, a, b, c});
}

clutil_status clutil_matmul(clutil_queue *queue, clutil_buffer *a, clutil_buffer *b,
                            clutil_buffer *c)
{
    if (!queue || !a || !b || !c)
        return clutil_refuse_null(queue ? "buffer" : "queue");
    const char *const fault = find_fault(a, b, c);
    if (fault)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "clutil_matmul: a is %s, b is %s and c is %s, but %s", spell(a).text,
                           spell(b).text, spell(c).text, fault);

    const clutil_type type = clutil_tensor_type(c);
    const size_t m = clutil_tensor_shape(a).extent[0], k = clutil_tensor_shape(a).extent[1];
    const size_t n = clutil_tensor_shape(b).extent[1];
    if (type > CLUTIL_HALF)
        return multiply_with_gemm(queue, a, b, c, m, n, k);
    return clutil_launch(queue, plain_kernel(clutil_queue_context(queue), type),
                         clutil_grid_2d(n, m, GROUP, 1), a, b, CLUTIL_OVERWRITE(c), n, k);
}
