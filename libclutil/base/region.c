#include "base/region.h"

#include "base/numbers.h"

clutil_region clutil_range(size_t offset, size_t bytes)
{
    return clu_row(offset, bytes);
}

/* The first row that ends after `position`; it may lie past the last. */
static size_t first_row_after(const clutil_region *region, size_t position)
{
    const size_t first_end = region->offset + region->width;
    return position < first_end ? 0 : (position - first_end) / region->pitch + 1;
}

bool clu_region_meets(const clutil_region *region, size_t begin, size_t end)
{
    const size_t row = first_row_after(region, begin);
    return row < region->rows && region->offset + row * region->pitch < end;
}

bool clu_regions_overlap(const clutil_region *a, const clutil_region *b)
{
    if (a->rows > b->rows)
        return clu_regions_overlap(b, a);
    const size_t first = first_row_after(a, b->offset);
    /* With one pitch, every later row meets b just as one of the first two does. */
    const size_t last = a->pitch == b->pitch ? clu_min(a->rows, first + 2) : a->rows;
    for (size_t row = first; row < last; row++) {
        const size_t begin = a->offset + row * a->pitch;
        if (begin >= clu_region_end(b))
            break;
        if (clu_region_meets(b, begin, begin + a->width))
            return true;
    }
    return false;
}

bool clu_region_contains(const clutil_region *outer, const clutil_region *inner)
{
    if (inner->offset < outer->offset || clu_region_end(inner) > clu_region_end(outer))
        return false;
    if (outer->rows == 1)
        return true;
    return (inner->rows == 1 || inner->pitch == outer->pitch) &&
           (inner->offset - outer->offset) % outer->pitch + inner->width <= outer->width;
}

clutil_status clu_region_check(const clutil_region *region, size_t size, const char *what)
{
    const size_t width = region->rows ? region->width : 0;
    const size_t gaps = width && region->rows > 1 ? region->rows - 1 : 0;
    if (gaps && region->pitch < width)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the pitch of %s, %zu bytes, is less than the width of a row, %zu", what,
                           region->pitch, width);

    size_t end = 0;
    const bool overflows = __builtin_mul_overflow(gaps, region->pitch, &end) ||
                           __builtin_add_overflow(end, width, &end) ||
                           __builtin_add_overflow(end, region->offset, &end);
    if (!overflows && end <= size)
        return CLUTIL_OK;
    const char *const fault = overflows ? "overflows size_t, and is outside" : "is outside";
    if (gaps)
        return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                           "the range of %zu rows of %zu bytes, %zu apart, at offset %zu %s %s, "
                           "whose size is %zu bytes",
                           region->rows, width, region->pitch, region->offset, fault, what, size);
    return clutil_fail(CLUTIL_ERROR_ARGUMENT,
                       "the range of %zu bytes at offset %zu %s %s, whose size is %zu bytes", width,
                       region->offset, fault, what, size);
}
