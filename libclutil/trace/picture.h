/* What the two halves of the SVG writer share: the page in svg.c, and the spans in bars.c. */
#ifndef CLU_PICTURE_H
#define CLU_PICTURE_H

#include "trace/timeline.h"

/* In pixels. */
enum { CLU_PLOT_LEFT = 120, CLU_PLOT_WIDTH = 1040, CLU_ROW_HEIGHT = 20 };

/* A bar's colour is its activity's, or this one. */
enum { CLU_PAINT_FAILED = CLU_ACTIVITY_HOST + 1, CLU_PAINTS };

struct clu_picture {
    FILE *file;
    const struct clu_timeline *timeline;
    double span; /* of the whole plot, in nanoseconds; above 0 */
};

const char *clu_paint_colour(unsigned paint);
struct clu_phrase clu_show_time(double seconds);
struct clu_phrase clu_show_bytes(size_t bytes);

unsigned clu_track_height(const struct clu_track *track);
void clu_draw_bars(const struct clu_picture *picture, const struct clu_track *track, unsigned top);

#endif
