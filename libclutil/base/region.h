/* Strided runs of bytes. Every region here is tidy: not empty, and one row if it has no gaps. */
#ifndef CLU_REGION_H
#define CLU_REGION_H

#include <clutil.h>

static inline clutil_region clu_row(size_t offset, size_t width)
{
    return (clutil_region){.offset = offset, .width = width, .pitch = width, .rows = 1};
}

static inline clutil_region clu_region_tidy(clutil_region region)
{
    const bool solid = region.rows <= 1 || region.pitch == region.width || region.width == 0;
    return solid ? clu_row(region.offset, region.width * region.rows) : region;
}

static inline size_t clu_region_end(const clutil_region *region)
{
    return region->offset + (region->rows - 1) * region->pitch + region->width;
}

static inline size_t clu_region_bytes(const clutil_region *region)
{
    return region->width * region->rows;
}

/* `shift` may have wrapped around, to move it down. */
static inline clutil_region clu_region_shift(clutil_region region, size_t shift)
{
    region.offset += shift;
    return region;
}

bool clu_region_meets(const clutil_region *region, size_t begin, size_t end);
bool clu_regions_overlap(const clutil_region *a, const clutil_region *b);
/* May answer no where the pitches differ. */
bool clu_region_contains(const clutil_region *outer, const clutil_region *inner);

/* The region's bytes within [begin, end): up to a part of a row, whole rows, and a part of a row.
 * Returns how many of those there are. */
size_t clu_region_clip(const clutil_region *region, size_t begin, size_t end,
                       clutil_region parts[static 3]);

/* Returns false to end the walk, which then returns false too. */
typedef bool (*clu_region_visitor)(const clutil_region *part, void *user);

/* Memory seen as a picture: lines of `pitch` bytes, from `origin` on. */
struct clu_lines {
    size_t origin, pitch;
};

static inline size_t clu_column_of(struct clu_lines lines, size_t position)
{
    return (position - lines.origin) % lines.pitch;
}

static inline bool clu_within_one_line(struct clu_lines lines, const clutil_region *region)
{
    return clu_column_of(lines, region->offset) + (clu_region_end(region) - region->offset) <=
           lines.pitch;
}

/* Cuts a region into parts that each lie within one line, or are a rectangle of the picture. A
 * rectangle of whole lines is not tidy. There are three parts at most, unless the pitches differ.
 */
bool clu_region_cut(const clutil_region *region, struct clu_lines lines, clu_region_visitor visit,
                    void *user);
/* Where such a part lies in a copy of the picture that starts at 0, and has another pitch. */
clutil_region clu_region_repitch(const clutil_region *part, struct clu_lines lines, size_t pitch);

/* Checks a caller's region, which may be empty, against `size` bytes of `what`. */
clutil_status clu_region_check(const clutil_region *region, size_t size, const char *what);

#endif
