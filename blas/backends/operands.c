#include "backends/operands.h"

static struct clb_operand locate(const struct clb_tile_kernel *kernel, struct clb_stored stored,
                                 size_t rows, size_t columns, clutil_access_mode mode)
{
    const size_t size = clb_element_size(kernel->precision);
    size_t start = 0;
    clutil_buffer *buffer = clutil_buffer_base(stored.buffer, kernel->device, &start);
    if (start % size != 0) { /* no offset in elements reaches it, so the runtime must copy it */
        buffer = stored.buffer;
        start = 0;
    }

    const size_t offset = start / size + stored.offset;
    const clutil_region region = {offset * size, rows * size, stored.ld * size, columns};
    return (struct clb_operand){
        .access = clutil_access_as(CLUTIL_REGION(buffer, region), mode),
        .offset = offset,
        .end = offset + (columns - 1) * stored.ld + rows,
    };
}

struct clb_operand clb_factor_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_factor *factor)
{
    if (clb_runs_along_extent(factor))
        return locate(kernel, factor->stored, factor->extent, factor->depth, CLUTIL_ACCESS_READ);
    return locate(kernel, factor->stored, factor->depth, factor->extent, CLUTIL_ACCESS_READ);
}

struct clb_operand clb_result_operand(const struct clb_tile_kernel *kernel,
                                      const struct clb_product *product)
{
    const bool unread = product->beta.real == 0 && product->beta.imaginary == 0;
    return locate(kernel, product->c, product->a.extent, product->b.extent,
                  unread ? CLUTIL_ACCESS_OVERWRITE : CLUTIL_ACCESS_READ_WRITE);
}
