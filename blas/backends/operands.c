#include "backends/operands.h"

static struct clb_operand locate(const clutil_device *device, size_t size, struct clb_stored stored,
                                 size_t rows, size_t columns, clutil_access_mode mode)
{
    size_t start = 0;
    clutil_buffer *buffer = clutil_buffer_base(stored.buffer, device, &start);
    if (start % size != 0) { /* no offset in elements reaches it, so the runtime must copy it */
        buffer = stored.buffer;
        start = 0;
    }

    const size_t offset = start / size + stored.offset;
    clutil_region region = clb_region_of((struct clb_rect){0, 0, rows, columns}, stored.ld, size);
    region.offset = offset * size;
    return (struct clb_operand){
        .access = clutil_access_as(CLUTIL_REGION(buffer, region), mode),
        .offset = offset,
        .end = offset + (columns - 1) * stored.ld + rows,
    };
}

struct clb_stored clb_stored_matrix(const struct clb_matrix *matrix)
{
    return (struct clb_stored){matrix->buffer, matrix->rect.column * matrix->ld + matrix->rect.row,
                               matrix->ld};
}

struct clb_operand clb_matrix_operand(const clutil_device *device, const struct clb_matrix *matrix,
                                      clutil_access_mode mode)
{
    return locate(device, matrix->element_size, clb_stored_matrix(matrix), matrix->rect.rows,
                  matrix->rect.columns, mode);
}

struct clb_operand clb_factor_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_factor *factor)
{
    if (clb_runs_along_extent(factor))
        return locate(kernel->device, clb_element_size(kernel->precision), factor->stored,
                      factor->extent, factor->depth, CLUTIL_ACCESS_READ);
    return locate(kernel->device, clb_element_size(kernel->precision), factor->stored,
                  factor->depth, factor->extent, CLUTIL_ACCESS_READ);
}

struct clb_operand clb_result_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_product *product)
{
    const bool unread = product->beta.real == 0 && product->beta.imaginary == 0;
    return locate(kernel->device, clb_element_size(kernel->precision), product->c,
                  product->a.extent, product->b.extent,
                  unread ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE);
}
