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

size_t clu_region_clip(const clutil_region *region, size_t begin, size_t end,
                       clutil_region parts[static 3])
{
    size_t count = 0;
    for (size_t row = first_row_after(region, begin); row < region->rows;) {
        const size_t start = region->offset + row * region->pitch;
        const size_t first = clu_max(start, begin), last = clu_min(start + region->width, end);
        if (first >= last)
            break;
        const size_t rows = last - first == region->width
                                ? clu_min(region->rows, first_row_after(region, end)) - row
                                : 1;
        parts[count++] = clu_region_tidy((clutil_region){first, last - first, region->pitch, rows});
        row += rows;
    }
    return count;
}

static bool cut_row(size_t begin, size_t end, struct clu_lines lines, clu_region_visitor visit,
                    void *user)
{
    while (begin < end) {
        const size_t width = clu_min(end - begin, lines.pitch - clu_column_of(lines, begin));
        const size_t rows = width == lines.pitch ? (end - begin) / width : 1;
        if (!visit(&(clutil_region){begin, width, width, rows}, user))
            return false;
        begin += width * rows;
    }
    return true;
}

static bool cut_line_by_line(const clutil_region *region, struct clu_lines lines,
                             clu_region_visitor visit, void *user)
{
    for (size_t line = region->offset - clu_column_of(lines, region->offset);
         line < clu_region_end(region); line += lines.pitch) {
        clutil_region parts[3];
        const size_t count = clu_region_clip(region, line, line + lines.pitch, parts);
        for (size_t i = 0; i < count; i++)
            if (!visit(&parts[i], user))
                return false;
    }
    return true;
}

bool clu_region_cut(const clutil_region *region, struct clu_lines lines, clu_region_visitor visit,
                    void *user)
{
    if (region->rows > 1 && region->pitch < lines.pitch)
        return cut_line_by_line(region, lines, visit, user);
    if (region->rows > 1 && region->pitch % lines.pitch == 0 && region->width <= lines.pitch) {
        clutil_region left = *region;
        left.width = clu_min(left.width, lines.pitch - clu_column_of(lines, left.offset));
        const clutil_region wrapped = {left.offset + left.width, region->width - left.width,
                                       left.pitch, left.rows};
        return visit(&left, user) && (wrapped.width == 0 || visit(&wrapped, user));
    }
    for (size_t row = 0, begin = region->offset; row < region->rows; row++, begin += region->pitch)
        if (!cut_row(begin, begin + region->width, lines, visit, user))
            return false;
    return true;
}

clutil_region clu_region_repitch(const clutil_region *part, struct clu_lines lines, size_t pitch)
{
    const size_t line = (part->offset - lines.origin) / lines.pitch;
    return (clutil_region){
        .offset = line * pitch + clu_column_of(lines, part->offset),
        .width = part->width,
        .pitch = clu_within_one_line(lines, part) ? part->pitch : part->pitch / lines.pitch * pitch,
        .rows = part->rows,
    };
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
