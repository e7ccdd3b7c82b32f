/* A trace as a picture: the figures, a legend, then a panel of tracks for each device. */
#include "base/escape.h"
#include "base/numbers.h"
#include "trace/picture.h"

/* In pixels. */
enum {
    MARGIN = 24,
    PLOT_RIGHT = CLU_PLOT_LEFT + CLU_PLOT_WIDTH,
    PAGE_WIDTH = PLOT_RIGHT + 40,
    TITLE_BASELINE = 36,
    TILES_TOP = 54,
    TILE_HEIGHT = 58,
    TILE_GAP = 10,
    PANELS_TOP = TILES_TOP + TILE_HEIGHT + 12,
    HEADING_HEIGHT = 50,
    TRACK_GAP = 2,
    AXIS_HEIGHT = 22,
};

enum { MOST_TICKS = 10 };

static const char style[] = "<style>\n"
                            "text{font-family:system-ui,Helvetica,Arial,sans-serif}\n"
                            "text{font-size:12px;fill:#556070}\n"
                            ".title,.figure,.device{font-weight:600;fill:#17202e}\n"
                            ".title,.figure{font-size:19px}.device{font-size:14px}\n"
                            ".track{text-anchor:end}.tick{text-anchor:middle;font-size:11px}\n"
                            ".bar{font-size:11px;fill:#fff;pointer-events:none}\n"
                            ".warning{fill:#d92d3a}.ground{fill:#f2f4f8}line{stroke:#d8dde6}\n"
                            "</style>\n";

static struct clu_phrase show_hidden_share(const clutil_trace_figures *figures)
{
    struct clu_phrase phrase = {"none"};
    if (figures->transfer_seconds > 0)
        snprintf(phrase.text, sizeof phrase.text, "%.0f%%", 100 * figures->hidden_share);
    return phrase;
}

static void draw_title(const struct clu_picture *picture)
{
    const clutil_trace_figures *const total = &picture->timeline->total;
    fprintf(picture->file,
            "<text class=\"title\" x=\"%d\" y=\"%d\">clutil trace</text>\n"
            "<text x=\"%d\" y=\"%d\">%zu command%s",
            MARGIN, TITLE_BASELINE, MARGIN + 132, TITLE_BASELINE, total->commands,
            total->commands == 1 ? "" : "s");
    if (total->dropped > 0)
        fprintf(picture->file,
                "<tspan class=\"warning\">; the trace was full, and %zu more were dropped</tspan>",
                total->dropped);
    fputs("</text>\n", picture->file);
}

static void draw_legend(const struct clu_picture *picture)
{
    const unsigned step = 92;
    for (unsigned paint = 0; paint < CLU_PAINTS; paint++) {
        const unsigned x = PAGE_WIDTH - (CLU_PAINTS - paint) * step;
        fprintf(picture->file,
                "<rect x=\"%u\" y=\"%d\" width=\"11\" height=\"11\" rx=\"2\" fill=\"%s\"/>"
                "<text x=\"%u\" y=\"%d\">%s</text>\n",
                x, TITLE_BASELINE - 10, clu_paint_colour(paint), x + 16, TITLE_BASELINE,
                paint == CLU_PAINT_FAILED ? "failed" : clu_activity_name(paint));
    }
}

static void draw_totals(const struct clu_picture *picture)
{
    const clutil_trace_figures *const total = &picture->timeline->total;
    const struct {
        struct clu_phrase figure;
        const char *caption;
    } tiles[] = {
        {clu_show_time(total->span_seconds), "from first to last"},
        {clu_show_time(total->busy_seconds), "busy, all devices added"},
        {clu_show_bytes(total->bytes_to_device), "moved to devices"},
        {clu_show_bytes(total->bytes_from_device), "moved from devices"},
        {show_hidden_share(total), "of transfer time hidden"},
    };
    const size_t step = (PLOT_RIGHT - MARGIN + TILE_GAP) / CLU_LENGTH(tiles);
    for (size_t i = 0; i < CLU_LENGTH(tiles); i++)
        fprintf(picture->file,
                "<g transform=\"translate(%zu %d)\">"
                "<rect class=\"ground\" width=\"%zu\" height=\"%d\" rx=\"6\"/>"
                "<text class=\"figure\" x=\"12\" y=\"26\">%s</text>"
                "<text x=\"12\" y=\"45\">%s</text></g>\n",
                MARGIN + i * step, TILES_TOP, step - TILE_GAP, TILE_HEIGHT, tiles[i].figure.text,
                tiles[i].caption);
}

static void draw_heading(const struct clu_picture *picture, size_t device, unsigned top)
{
    FILE *const file = picture->file;
    const clutil_trace_figures *const figures = &picture->timeline->figures[device];
    const bool is_host = device == picture->timeline->device_count;
    fprintf(file, "<text class=\"device\" x=\"%d\" y=\"%u\">", MARGIN, top + 22);
    if (is_host) {
        fputs("host", file);
    } else {
        fprintf(file, "device %zu: ", device);
        clu_write_escaped(file, picture->timeline->devices[device].facts.name, CLU_DIALECT_XML);
    }
    fprintf(file, "</text>\n<text x=\"%d\" y=\"%u\">busy %s (%.0f%%)", MARGIN, top + 40,
            clu_show_time(figures->busy_seconds).text,
            100 * figures->busy_seconds * 1e9 / picture->span);
    if (!is_host)
        fprintf(file, "; compute %s; transfers %s, %s hidden; %s up, %s down",
                clu_show_time(figures->compute_seconds).text,
                clu_show_time(figures->transfer_seconds).text, show_hidden_share(figures).text,
                clu_show_bytes(figures->bytes_to_device).text,
                clu_show_bytes(figures->bytes_from_device).text);
    fputs("</text>\n", file);
}

/* 1, 2 or 5 times a power of ten, in nanoseconds. */
static clu_time tick_step(double span)
{
    static const clu_time multiples[] = {1, 2, 5};
    for (clu_time power = 1;; power *= 10)
        for (size_t i = 0; i < CLU_LENGTH(multiples); i++)
            if ((double)(multiples[i] * power) * MOST_TICKS >= span)
                return multiples[i] * power;
}

static void draw_axis(const struct clu_picture *picture, unsigned top, unsigned bottom)
{
    const clu_time step = tick_step(picture->span);
    for (int tick = 0; tick * (double)step <= picture->span; tick++) {
        const double time = tick * (double)step;
        const double x = CLU_PLOT_LEFT + time / picture->span * CLU_PLOT_WIDTH;
        fprintf(picture->file,
                "<line x1=\"%.1f\" y1=\"%u\" x2=\"%.1f\" y2=\"%u\"/>"
                "<text class=\"tick\" x=\"%.1f\" y=\"%u\">%s</text>\n",
                x, top, x, bottom + 2, x, bottom + 15, tick ? clu_show_time(time / 1e9).text : "0");
    }
}

/* The grid lies over the tracks' ground and under their bars. */
static void draw_tracks(const struct clu_picture *picture, size_t device, unsigned top)
{
    unsigned y = top;
    for (struct clu_track track = {0}; clu_next_track(picture->timeline, device, &track);) {
        fprintf(picture->file,
                "<rect class=\"ground\" x=\"%d\" y=\"%u\" width=\"%d\" height=\"%u\"/>"
                "<text class=\"track\" x=\"%d\" y=\"%u\">%s</text>\n",
                CLU_PLOT_LEFT, y, CLU_PLOT_WIDTH, clu_track_height(&track), CLU_PLOT_LEFT - 10,
                y + 14, clu_track_name(picture->timeline, &track).text);
        y += clu_track_height(&track) + TRACK_GAP;
    }
    if (y > top)
        draw_axis(picture, top, y);
    y = top;
    for (struct clu_track track = {0}; clu_next_track(picture->timeline, device, &track);) {
        clu_draw_bars(picture, &track, y);
        y += clu_track_height(&track) + TRACK_GAP;
    }
}

/* An idle device keeps its heading, for that is worth knowing. An idle host gets no panel. */
static unsigned panel_height(const struct clu_timeline *timeline, size_t device)
{
    if (timeline->figures[device].commands == 0)
        return device < timeline->device_count ? HEADING_HEIGHT : 0;
    unsigned height = HEADING_HEIGHT + AXIS_HEIGHT;
    for (struct clu_track track = {0}; clu_next_track(timeline, device, &track);)
        height += clu_track_height(&track) + TRACK_GAP;
    return height;
}

void clu_write_svg(FILE *file, const struct clu_timeline *timeline)
{
    const double span = timeline->total.span_seconds * 1e9;
    const struct clu_picture picture = {file, timeline, span > 1 ? span : 1};
    unsigned page_height = PANELS_TOP + MARGIN / 2;
    for (size_t device = 0; device <= timeline->device_count; device++)
        page_height += panel_height(timeline, device);

    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\">\n%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            PAGE_WIDTH, page_height, PAGE_WIDTH, page_height, style);
    draw_title(&picture);
    draw_legend(&picture);
    draw_totals(&picture);
    unsigned top = PANELS_TOP;
    for (size_t device = 0; device <= timeline->device_count; device++) {
        const unsigned height = panel_height(timeline, device);
        if (height > 0) {
            draw_heading(&picture, device, top);
            draw_tracks(&picture, device, top + HEADING_HEIGHT);
        }
        top += height;
    }
    fputs("</svg>\n", file);
}
