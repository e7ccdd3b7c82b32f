/* CLBlast as a tile kernel.
 *
 * On a large product CLBlast first copies each matrix that is not in its kernel's layout. So we ask
 * for the form of the product that leaves C in place, and `pack` transposes a large factor once,
 * where CLBlast would do so for every product. */
#include "backends/clblast/clblast-kernel.h"
#include "backends/clblast/calls.h"
#include "backends/operands.h"
#include "matrix/sizes.h"

#include "embedded.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GRANULE = 128,          /* the largest block in CLBlast's tuning database */
    MIN_PACKED_EDGE = 1024, /* about where it starts to copy */
    LARGEST_EDGE = 8192,    /* beyond where it starts to copy on any device */
    TRANSPOSE_EDGE = 32,
    TRANSPOSE_ROWS = 2,
};

struct clblast_kernel {
    struct clb_tile_kernel base;
    struct clb_clblast *clblast;
    /* CLBlast's kernel for this device is row-major, so it gets C' = op(B)' op(A)'. A row-major
     * kernel needs no copy for A B, and a column-major one needs none for A B'. */
    bool row_major;
    clutil_program *program;
    clutil_kernel *transpose;
};

enum { ACCESS_A, ACCESS_B, ACCESS_C, ACCESS_SCRATCH, ACCESSES };

/* What the foreign command keeps until it runs. */
struct call {
    const struct clblast_kernel *kernel;
    struct clb_clblast_arguments arguments; /* column-major, and without the cl_mems */
    bool has_scratch;
};

static const struct clblast_kernel *extended(const struct clb_tile_kernel *kernel)
{
    return (const struct clblast_kernel *)kernel;
}

static bool conjugates(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    return factor->conjugated && clb_is_complex(kernel->precision);
}

static size_t packed_bytes(const struct clb_tile_kernel *kernel, const struct clb_factor *factor)
{
    const bool wants_transposed = factor->side == CLB_SIDE_B && !extended(kernel)->row_major;
    if (factor->transposed == wants_transposed || conjugates(kernel, factor) ||
        factor->extent < MIN_PACKED_EDGE || factor->depth < MIN_PACKED_EDGE)
        return 0;
    return factor->extent * factor->depth * clb_element_size(kernel->precision);
}

/* The factor as CLBlast gets it: its packed copy, if it has one. */
static struct clb_factor as_given(const struct clb_tile_kernel *kernel, struct clb_factor factor)
{
    if (packed_bytes(kernel, &factor) != 0) {
        factor.transposed = !factor.transposed;
        factor.stored = (struct clb_stored){
            .buffer = factor.packed,
            .ld = clb_runs_along_extent(&factor) ? factor.extent : factor.depth,
        };
    }
    return factor;
}

static clutil_status pack(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                          const struct clb_factor *factor)
{
    const struct clb_operand source = clb_factor_operand(kernel, factor);
    const size_t rows = clb_runs_along_extent(factor) ? factor->extent : factor->depth;
    const size_t columns = source.access.region.rows;
    const size_t squares_across = clb_divide_up(columns, TRANSPOSE_EDGE);

    return clutil_launch(
        queue, extended(kernel)->transpose,
        clutil_grid_2d(rows, squares_across * TRANSPOSE_ROWS, TRANSPOSE_EDGE, TRANSPOSE_ROWS),
        source.access, source.offset, factor->stored.ld, rows, columns,
        CLUTIL_OVERWRITE(CLUTIL_PART(factor->packed, 0, packed_bytes(kernel, factor))));
}

static struct clb_clblast_matrix matrix_of(const struct clb_tile_kernel *kernel,
                                           const struct clb_factor *factor)
{
    const struct clb_factor given = as_given(kernel, *factor);
    return (struct clb_clblast_matrix){
        .ld = given.stored.ld,
        .transpose = !given.transposed            ? CLBlastTransposeNo
                     : conjugates(kernel, factor) ? CLBlastTransposeConjugate
                                                  : CLBlastTransposeYes,
    };
}

/* Column-major, and without the cl_mems and offsets. */
static struct clb_clblast_arguments arguments_of(const struct clb_tile_kernel *kernel,
                                                 const struct clb_product *product)
{
    return (struct clb_clblast_arguments){
        .layout = CLBlastLayoutColMajor,
        .m = product->a.extent,
        .n = product->b.extent,
        .k = product->a.depth,
        .alpha = product->alpha,
        .beta = product->beta,
        .a = matrix_of(kernel, &product->a),
        .b = matrix_of(kernel, &product->b),
        .c.ld = product->c.ld,
    };
}

static struct clb_clblast_arguments oriented(const struct clblast_kernel *self,
                                             struct clb_clblast_arguments given)
{
    struct clb_clblast_arguments result = given;
    if (self->row_major) {
        result.layout = CLBlastLayoutRowMajor;
        result.m = given.n;
        result.n = given.m;
        result.a = given.b;
        result.b = given.a;
    }
    return result;
}

static size_t scratch_bytes(const struct clb_tile_kernel *kernel, const struct clb_product *product)
{
    /* Any of the three may turn out to be in a view, and CLBlast copies what has an offset. */
    struct clb_clblast_arguments arguments =
        oriented(extended(kernel), arguments_of(kernel, product));
    arguments.a.offset = arguments.b.offset = arguments.c.offset = 1;

    const size_t bytes = clb_clblast_scratch_bytes(extended(kernel)->clblast, &arguments);
    return bytes == SIZE_MAX ? 0 : bytes; /* the multiply will say what is wrong */
}

static clutil_status run(const clutil_foreign_call *foreign, void *data)
{
    struct call *const call = data;
    const size_t size = clb_element_size(call->kernel->base.precision);
    struct clb_clblast_matrix *const matrices[] = {&call->arguments.a, &call->arguments.b,
                                                   &call->arguments.c};
    for (size_t i = ACCESS_A; i <= ACCESS_C; i++) {
        matrices[i]->mem = foreign->mems[i];
        matrices[i]->offset += foreign->offsets[i] / size;
    }
    if (call->has_scratch)
        call->arguments.scratch = foreign->mems[ACCESS_SCRATCH];

    const struct clb_clblast_arguments arguments = oriented(call->kernel, call->arguments);
    return clb_clblast_gemm(call->kernel->clblast, &arguments, foreign->queue, foreign->event);
}

static size_t start_of(const struct clb_tile_kernel *kernel, clutil_buffer *buffer)
{
    size_t start = 0;
    clutil_buffer_base(buffer, kernel->device, &start);
    return start;
}

/* CLBlast counts in elements, and in `int`. */
static clutil_status check_reach(const struct clb_tile_kernel *kernel, const char *name,
                                 const struct clb_operand *operand, size_t ld)
{
    if (start_of(kernel, operand->access.buffer) % clb_element_size(kernel->precision) != 0)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                           "CLBlast cannot use %s: its view starts in mid-element", name);
    if (operand->end > INT_MAX || ld > INT_MAX)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                           "CLBlast cannot use %s: it ends at element %zu with a leading dimension "
                           "of %zu, and the limit for both is %d",
                           name, operand->end, ld, INT_MAX);
    return CLUTIL_OK;
}

static clutil_status check_scratch(const struct clb_tile_kernel *kernel, clutil_buffer *scratch,
                                   size_t bytes)
{
    const size_t elements = bytes / clb_element_size(kernel->precision);
    if (elements > INT_MAX)
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED,
                           "CLBlast needs %zu elements of scratch, and its limit is %d", elements,
                           INT_MAX);
    if (bytes != 0 && (!scratch || start_of(kernel, scratch) != 0))
        return clutil_fail(CLUTIL_ERROR_ARGUMENT, "CLBlast needs scratch at a buffer's start");
    return CLUTIL_OK;
}

static clutil_status multiply(const struct clb_tile_kernel *kernel, clutil_queue *queue,
                              const struct clb_product *product)
{
    const struct clb_factor factor_a = as_given(kernel, product->a);
    const struct clb_factor factor_b = as_given(kernel, product->b);
    if ((conjugates(kernel, &factor_a) && !factor_a.transposed) ||
        (conjugates(kernel, &factor_b) && !factor_b.transposed))
        return clutil_fail(CLUTIL_ERROR_UNSUPPORTED, "CLBlast conjugates only what it transposes");

    const struct clb_operand a = clb_factor_operand(kernel, &factor_a);
    const struct clb_operand b = clb_factor_operand(kernel, &factor_b);
    const struct clb_operand c = clb_result_operand(kernel, product);
    const size_t scratch = scratch_bytes(kernel, product);
    if (check_reach(kernel, "A", &a, factor_a.stored.ld) ||
        check_reach(kernel, "B", &b, factor_b.stored.ld) ||
        check_reach(kernel, "C", &c, product->c.ld) ||
        check_scratch(kernel, product->scratch, scratch) ||
        clb_clblast_refresh(extended(kernel)->clblast))
        return clutil_last_status();

    struct call call = {extended(kernel), arguments_of(kernel, product), scratch != 0};
    call.arguments.a.offset = a.offset;
    call.arguments.b.offset = b.offset;
    call.arguments.c.offset = c.offset;
    clutil_access accesses[ACCESSES] = {a.access, b.access, c.access};
    if (call.has_scratch)
        accesses[ACCESS_SCRATCH] = CLUTIL_OVERWRITE(CLUTIL_PART(product->scratch, 0, scratch));
    return clutil_foreign(queue, "CLBlast gemm", accesses,
                          call.has_scratch ? ACCESSES : ACCESS_SCRATCH, run, &call, sizeof call);
}

static clutil_status avoid_large(const struct clb_tile_kernel *kernel)
{
    return clb_clblast_use_direct(kernel->device, kernel->precision);
}

static void close_kernel(struct clb_tile_kernel *kernel)
{
    clutil_program_release(extended(kernel)->program);
    clb_clblast_leave(extended(kernel)->clblast);
    free(extended(kernel)->clblast);
    free(kernel);
}

static const struct clb_tile_functions functions = {
    .packed_bytes = packed_bytes,
    .scratch_bytes = scratch_bytes,
    .pack = pack,
    .multiply = multiply,
    .avoid_large = avoid_large,
    .close = close_kernel,
};

/* CLBlast's C interface does not give its kernel's layout. But it asks for no scratch when the
 * matrices are already in that layout. */
static bool prefers_row_major(const struct clb_clblast *clblast)
{
    const size_t edge = LARGEST_EDGE;
    const struct clb_clblast_matrix plain = {.ld = edge, .transpose = CLBlastTransposeNo};
    const struct clb_clblast_arguments arguments = {
        .layout = CLBlastLayoutRowMajor,
        .m = edge,
        .n = edge,
        .k = edge,
        .a = plain,
        .b = plain,
        .c = plain,
    };
    return clb_clblast_scratch_bytes(clblast, &arguments) == 0;
}

/* Only its indirect kernel needs scratch, and with an offset it always does. */
static bool is_indirect(const struct clb_clblast *clblast, size_t edge)
{
    const struct clb_clblast_matrix view = {
        .offset = 1, .ld = edge, .transpose = CLBlastTransposeNo};
    const struct clb_clblast_arguments cube = {.layout = CLBlastLayoutColMajor,
                                               .m = edge,
                                               .n = edge,
                                               .k = edge,
                                               .a = view,
                                               .b = view,
                                               .c = view};
    return clb_clblast_scratch_bytes(clblast, &cube) != 0;
}

/* The least edge of a cube that goes to the indirect kernel; 0 if none does. */
static size_t find_large_edge(const struct clb_clblast *clblast)
{
    size_t direct = 0, indirect = LARGEST_EDGE;
    if (!is_indirect(clblast, indirect))
        return 0;
    while (indirect - direct > 1) {
        const size_t middle = (direct + indirect) / 2;
        *(is_indirect(clblast, middle) ? &indirect : &direct) = middle;
    }
    return indirect;
}

static bool build_transpose(struct clblast_kernel *self)
{
    char flags[64];
    snprintf(flags, sizeof flags, "-DELEMENT=%s -DEDGE=%d -DROWS=%d",
             clb_precision_name(self->base.precision), TRANSPOSE_EDGE, TRANSPOSE_ROWS);
    const clutil_program_options options = {
        .size = sizeof options,
        .name = "transpose",
        .options = flags,
        .device = self->base.device,
        .no_division_by_zero = true,
    };
    self->program =
        clutil_program_build(clutil_device_context(self->base.device), clb_transpose_cl, &options);
    self->transpose = clutil_program_kernel(self->program, "transpose");
    return self->transpose != NULL;
}

struct clb_tile_kernel *clb_clblast_open(clutil_device *device, enum clb_precision precision)
{
    if (clb_require_precision(device, precision))
        return NULL;
    struct clblast_kernel *const self = malloc(sizeof *self);
    struct clb_clblast *const clblast = malloc(sizeof *clblast);
    if (!self || !clblast)
        clutil_fail(CLUTIL_ERROR_HOST_MEMORY, "no memory for CLBlast's tile kernel");
    if (!self || !clblast || clb_clblast_join(clblast, device, precision)) {
        free(clblast);
        free(self);
        return NULL;
    }

    *self = (struct clblast_kernel){
        .base = {&functions, "clblast", device, precision, GRANULE,
                 .large_edge = find_large_edge(clblast)},
        .clblast = clblast,
        .row_major = prefers_row_major(clblast),
    };
    if (build_transpose(self))
        return &self->base;
    close_kernel(&self->base);
    return NULL;
}
