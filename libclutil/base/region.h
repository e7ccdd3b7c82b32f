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

bool clu_region_meets(const clutil_region *region, size_t begin, size_t end);
bool clu_regions_overlap(const clutil_region *a, const clutil_region *b);
/* May answer no where the pitches differ. */
bool clu_region_contains(const clutil_region *outer, const clutil_region *inner);

/* Checks a caller's region, which may be empty, against `size` bytes of `what`. */
clutil_status clu_region_check(const clutil_region *region, size_t size, const char *what);

#endif
