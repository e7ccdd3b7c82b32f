/* A track's spans as bars. Those too small to tell apart merge, so a picture's size is bounded by
 * its pixels and not by the number of commands. */
#include "base/escape.h"
#include "base/numbers.h"
#include "trace/picture.h"

#include <string.h>

enum { DRAWN_ROWS = 4 }; /* any further rows fold into the last */

/* In pixels. */
#define THIN 2.0
#define WIDEST_MERGE 8.0
#define LETTER_WIDTH 6.8

struct bar {
    const struct clu_entry *first;
    clu_time end, busy;
    size_t count, bytes;
    bool thin, mixed_labels;
};

const char *clu_paint_colour(unsigned paint)
{
    static const char *const colours[CLU_PAINTS] = {
        [CLU_ACTIVITY_COMPUTE] = "#3b6fd4",  [CLU_ACTIVITY_UPLOAD] = "#12957e",
        [CLU_ACTIVITY_DOWNLOAD] = "#d9820f", [CLU_ACTIVITY_MEMORY] = "#8e62c9",
        [CLU_ACTIVITY_HOST] = "#64748b",     [CLU_PAINT_FAILED] = "#d92d3a",
    };
    return colours[paint];
}

/* In the largest of the units, each a thousand of the last, that leaves a whole part. */
static struct clu_phrase show(double value, const char *const *units)
{
    for (; value >= 999.95 && units[1]; units++)
        value /= 1000;
    struct clu_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, value < 1e4 ? "%.4g %s" : "%.0f %s", value, *units);
    return phrase;
}

struct clu_phrase clu_show_time(double seconds)
{
    static const char *const units[] = {"ns", "\xc2\xb5s", "ms", "s", NULL};
    return show(seconds * 1e9, units);
}

struct clu_phrase clu_show_bytes(size_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", NULL};
    return show((double)bytes, units);
}

unsigned clu_track_height(const struct clu_track *track)
{
    return (unsigned)clu_min(track->rows, DRAWN_ROWS) * CLU_ROW_HEIGHT;
}

static double pixels(const struct clu_picture *picture, clu_time duration)
{
    return (double)duration / picture->span * CLU_PLOT_WIDTH;
}

static unsigned paint_of(const struct clu_entry *entry)
{
    return entry->failed ? CLU_PAINT_FAILED : entry->activity;
}

static unsigned row_of(const struct clu_entry *entry)
{
    return (unsigned)clu_min(entry->row, DRAWN_ROWS - 1);
}

static void write_tooltip(const struct clu_picture *picture, const struct bar *bar)
{
    FILE *const file = picture->file;
    const struct clu_entry *const first = bar->first;
    fputs("<title>", file);
    if (bar->count > 1)
        fprintf(file, "%zu commands: ", bar->count);
    clu_write_escaped(file, clu_entry_name(picture->timeline, first), CLU_DIALECT_XML);
    fprintf(file, "%s%s, %s from %s", bar->mixed_labels ? " and others" : "",
            first->failed ? " (failed)" : "", clu_show_time((double)bar->busy / 1e9).text,
            clu_show_time((double)(first->start - picture->timeline->origin) / 1e9).text);
    if (bar->bytes > 0)
        fprintf(file, ", %s", clu_show_bytes(bar->bytes).text);
    if (bar->bytes > 0 && bar->busy > 0 && !first->failed)
        fprintf(file, " at %.1f GB/s", (double)bar->bytes / (double)bar->busy);
    fputs("</title>", file);
}

static void draw_bar(const struct clu_picture *picture, const struct bar *bar, unsigned top)
{
    if (bar->count == 0)
        return;
    FILE *const file = picture->file;
    const clu_time length = bar->end - bar->first->start;
    const double x = CLU_PLOT_LEFT + pixels(picture, bar->first->start - picture->timeline->origin);
    const double width = pixels(picture, length);
    const unsigned y = top + row_of(bar->first) * CLU_ROW_HEIGHT;

    /* A hairline parts a wide bar from the next, and no bar is too thin to see. */
    const double drawn = !bar->thin ? width - 0.5 : width > 0.75 ? width : 0.75;
    fprintf(file, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"", x, y + 2,
            drawn, CLU_ROW_HEIGHT - 4, clu_paint_colour(paint_of(bar->first)));
    if (bar->busy < length) /* paler for the idle time that merging hid */
        fprintf(file, " opacity=\"%.2f\"", 0.3 + 0.7 * (double)bar->busy / (double)length);
    fputs(bar->thin ? ">" : " rx=\"2\">", file);
    write_tooltip(picture, bar);
    fputs("</rect>\n", file);

    const char *const name = clu_entry_name(picture->timeline, bar->first);
    if (bar->count == 1 && (double)strlen(name) * LETTER_WIDTH + 6 < width) {
        fprintf(file, "<text class=\"bar\" x=\"%.2f\" y=\"%u\">", x + 4, y + 14);
        clu_write_escaped(file, name, CLU_DIALECT_XML);
        fputs("</text>\n", file);
    }
}

static bool absorbs(const struct clu_picture *picture, const struct bar *bar,
                    const struct clu_entry *entry, bool thin)
{
    if (bar->count == 0)
        return false;
    if (entry->start < bar->end) /* rows that were folded together */
        return true;
    return bar->thin && thin && pixels(picture, entry->start - bar->end) < THIN &&
           pixels(picture, entry->end - bar->first->start) < WIDEST_MERGE;
}

void clu_draw_bars(const struct clu_picture *picture, const struct clu_track *track, unsigned top)
{
    struct bar growing[DRAWN_ROWS][CLU_PAINTS] = {0};
    for (const struct clu_entry *entry = track->first; entry < track->end; entry++) {
        struct bar *const bar = &growing[row_of(entry)][paint_of(entry)];
        const bool thin = pixels(picture, entry->end - entry->start) < THIN;
        if (!absorbs(picture, bar, entry, thin)) {
            draw_bar(picture, bar, top);
            *bar = (struct bar){.first = entry, .end = entry->start, .thin = thin};
        }
        if (entry->end > bar->end) {
            bar->busy += entry->end - (entry->start > bar->end ? entry->start : bar->end);
            bar->end = entry->end;
        }
        bar->count++;
        bar->bytes += entry->bytes;
        bar->mixed_labels |= entry->label != bar->first->label;
    }
    for (size_t row = 0; row < DRAWN_ROWS; row++)
        for (size_t paint = 0; paint < CLU_PAINTS; paint++)
            draw_bar(picture, &growing[row][paint], top);
}
