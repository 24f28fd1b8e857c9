#include "base/utf8.h"
#include "write/chart/plot.h"
#include "write/short_label.h"
#include "write/xml.h"

#define CELL_WIDTH 7.24 /* Of one character. */

enum {
    MARGIN = 14,
    LEFT = CHART_MARGIN_PIXELS - 2 * MARGIN,
    LINE = 19,
    PLOT_HEIGHT = 340,
    TICK_SPACING = 110,
    MOST_GRID_LINES = 8,
    LEGEND_CELLS = 62,
    LABELLED_OOMS = 5,
};

extern const char TIMELINE_CSS[];

static void draw_text(struct output *out, const char *css_class, double x, double y,
                      struct slice text)
{
    output_format(out, "<text class=\"%s\" x=\"%s\" y=\"%s\">", css_class, pixels(x).text,
                  pixels(y).text);
    xml_add(out, text);
    output_text(out, "</text>\n");
}

static void draw_line(struct output *out, const char *css_class, double x, double y, double width,
                      double height)
{
    output_format(out, "<path class=\"%s\" d=\"M%s %sl%s %s\"/>\n", css_class, pixels(x).text,
                  pixels(y).text, pixels(width).text, pixels(height).text);
}

/** Returns the baseline of its last line. */
static double draw_paragraph(const struct plot *plot, const char *css_class, double y,
                             const char *paragraph)
{
    size_t cells = (size_t)((plot->chart->width - 2 * MARGIN) / CELL_WIDTH);
    for (struct slice rest = slice_of(paragraph); rest.length;)
        draw_text(plot->out, css_class, MARGIN, y += LINE, utf8_take_line(&rest, cells));
    return y;
}

static double draw_header(const struct plot *plot)
{
    const struct chart *chart = plot->chart;
    char text[ERROR_MESSAGE_SIZE];

    draw_text(plot->out, "title", MARGIN, 29, slice_of(chart->title));
    double y = draw_paragraph(plot, "muted", 29, chart->source) + 4;
    y = draw_paragraph(plot, "strong", y, chart->summary);
    y = draw_paragraph(plot, "warning", y, chart->filter ? chart->filter : "");

    for (size_t i = 0; i < chart->warnings->list.count; i++) {
        error_describe(chart->warnings->list.items[i], text);
        capitalise(text);
        y = draw_paragraph(plot, "warning", y, text);
    }
    return y;
}

static void draw_axes(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    for (unsigned tick = 0; tick * plot->byte_step <= plot->byte_limit; tick++) {
        double y = y_of(plot, tick * plot->byte_step);
        draw_line(plot->out, "grid", LEFT, y, plot->width, 0);
        draw_text(plot->out, "muted end", LEFT - 6, y + 4,
                  slice_of(size_format((uint64_t)MIN(tick * plot->byte_step, 1.8e19)).text));
    }

    double span = timeline->end - timeline->start;
    double step = plot_tick_step(plot, plot->width / TICK_SPACING);
    for (uint64_t tick = plot_first_tick(plot, step); (double)tick * step <= timeline->end;
         tick++) {
        double x = LEFT + plot->width * ((double)tick * step - timeline->start) / span;
        draw_line(plot->out, "axis", x, plot->bottom, 0, 4);
        draw_text(plot->out, "muted middle", x, plot->bottom + 18,
                  slice_of(axis_format(timeline, (double)tick * step).text));
    }
    if (!timeline->is_in_seconds)
        draw_text(plot->out, "muted", MARGIN, plot->bottom + 18, slice_of("event"));
}

/** Keeps a label that is centred on `x` inside the picture. */
static double label_x(const struct plot *plot, double x, struct slice label)
{
    double half = (double)utf8_width(label) * CELL_WIDTH / 2;
    return MAX(MIN(x, plot->chart->width - MARGIN - half), MARGIN + half);
}

/** The last few OOMs each have a line of text above the plot. */
static size_t labelled_oom_count(const struct timeline *timeline)
{
    return MIN(timeline->ooms.count, (size_t)LABELLED_OOMS);
}

static void draw_ooms(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    for (size_t i = 0; i < timeline->ooms.count; i++) {
        const struct oom_mark *oom = &timeline->ooms.items[i];
        size_t from_last = timeline->ooms.count - 1 - i;
        bool has_label = from_last < LABELLED_OOMS;
        double x = x_of(plot, (double)oom->bucket + 0.5);
        double top = has_label
                         ? plot->top - LINE * (double)(labelled_oom_count(timeline) - from_last + 1)
                         : plot->top;
        struct chart_text text = describe_oom(timeline, oom);

        output_text(plot->out, "<g><title>");
        xml_text(plot->out, text.text);
        output_text(plot->out, "</title>");
        draw_line(plot->out, "oom", x, top, 0, plot->bottom - top);
        output_text(plot->out, "</g>\n");

        /* It ends at its line where there is room, and so crosses no later line. */
        struct slice label =
            utf8_fit(slice_of(text.text), (size_t)((plot->chart->width - 2 * MARGIN) / CELL_WIDTH));
        double width = (double)utf8_width(label) * CELL_WIDTH;
        if (has_label)
            draw_text(plot->out, "oom-label halo", MAX(x - 5 - width, MARGIN), top + 10, label);
    }
}

/** For a timeline that is not an allocator's. */
static void draw_named_marks(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    const char *mark = plot->chart->mark_name;
    double labelled_until = 0;
    for (size_t i = 0; i < timeline->buckets.count; i++) {
        double x = x_of(plot, (double)i + 0.5);
        if (!timeline->buckets.items[i].mark_count)
            continue;
        draw_line(plot->out, "oom", x, plot->top - 2, 0, PLOT_HEIGHT + 2);
        if (x > labelled_until) {
            draw_text(plot->out, "oom-label middle", x, plot->top - 6, slice_of(mark));
            labelled_until = x + (double)(strlen(mark) + 1) * CELL_WIDTH;
        }
    }
}

static void draw_peak(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    double top = plot->top - (plot->chart->mark_name ? LINE : 0);
    char label[64];
    uint64_t peak = peak_of(timeline)->peak_allocated;
    double x = x_of(plot, (double)timeline->peak_bucket + 0.5), y = y_of(plot, (double)peak);
    snprintf(label, sizeof(label), "%s %s", label_timeline_peak(timeline), size_format(peak).text);
    draw_line(plot->out, "pointer", x, top, 0, y - top);
    output_format(
        plot->out,
        "<circle class=\"peak\" cx=\"%s\" cy=\"%s\" r=\"3.5\"><title>%s bytes</title></circle>\n",
        pixels(x).text, pixels(y).text, count_format(peak).text);
    draw_text(plot->out, "strong middle halo", label_x(plot, x, slice_of(label)), top - 4,
              slice_of(label));
}

/** The label is at the left, where memory is usually low, and below the labels of the marks. */
static void draw_limit(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    if (!timeline->limit.bytes)
        return;

    double y = has_limit_line(timeline) ? y_of(plot, (double)timeline->limit.bytes) : plot->top;
    if (has_limit_line(timeline))
        draw_line(plot->out, "limit", LEFT, y, plot->width, 0);
    draw_text(plot->out, "limit-label halo", LEFT + 6, y + (y + LINE < plot->bottom ? 15 : -6),
              slice_of(describe_limit(timeline).text));
}

static double draw_bands(const struct plot *plot, double y)
{
    const struct timeline *timeline = plot->timeline;
    for (size_t band = 0; band < timeline->band_count; band++) {
        y += LINE + 9;
        struct slice name = utf8_fit(timeline->bands[band], (size_t)(plot->width / CELL_WIDTH));
        double last_x = LEFT + plot->width - (double)utf8_width(name) * CELL_WIDTH;
        draw_text(plot->out, "muted", MIN(x_of(plot, (double)band_start(timeline, band)), last_x),
                  y - 9, name);
        output_text(plot->out, "<path class=\"band\" d=\"");
        trace_band(plot, BIT(band), y - 1);
        output_text(plot->out, "\"/>\n");
    }
    return y;
}

static double draw_legend(const struct plot *plot, double y)
{
    const struct timeline *timeline = plot->timeline;
    size_t columns = MAX((size_t)(plot->width / (LEGEND_CELLS * CELL_WIDTH)), (size_t)1);
    size_t rows = (timeline->series_count + columns) / columns;
    double column_width = plot->width / (double)columns;

    struct legend legend = legend_of(timeline);
    char heading[64];
    snprintf(heading, sizeof(heading), "At the %s:", name_timeline_peak(timeline));
    draw_text(plot->out, "muted", LEFT, y += LINE + 8, slice_of(heading));
    for (size_t i = 0; i <= timeline->series_count; i++) {
        size_t column = i / rows;
        double x = LEFT + column_width * (double)column,
               baseline = y + LINE * (double)(i % rows + 1);
        bool is_series = i < timeline->series_count;
        size_t series = is_series ? legend.series[i] : 0;
        if (is_series)
            output_format(
                plot->out,
                "<rect class=\"s%zu\" x=\"%s\" y=\"%s\" width=\"16\" height=\"12\" rx=\"2\"/>",
                series_color(timeline, series), pixels(x).text, pixels(baseline - 10).text);
        else
            draw_line(plot->out, "reserved", x, baseline - 4, 16, 0);

        struct chart_text name =
            is_series ? describe_series(timeline, series) : (struct chart_text){""};
        uint64_t bytes =
            is_series ? peak_of(timeline)->series[series] : peak_of(timeline)->peak_reserved;
        draw_text(plot->out, "strong end", x + 13 * CELL_WIDTH, baseline,
                  slice_of(size_format(bytes).text));
        draw_text(plot->out, "plain", x + 14.5 * CELL_WIDTH, baseline,
                  utf8_fit(slice_of(is_series ? name.text : line_name(plot)),
                           (size_t)MAX(column_width / CELL_WIDTH - 16, 0.0)));
    }
    return y + LINE * (double)rows;
}

/** Returns the height. */
static double draw(struct plot *plot)
{
    plot->top = draw_header(plot) + LINE * (2.5 + (double)labelled_oom_count(plot->timeline));
    plot->bottom = plot->top + PLOT_HEIGHT;
    draw_axes(plot);
    draw_areas(plot);
    if (plot->chart->mark_name)
        draw_named_marks(plot);
    draw_ooms(plot);
    draw_peak(plot);
    draw_limit(plot);
    return draw_legend(plot, draw_bands(plot, plot->bottom + 20)) + MARGIN;
}

void write_chart_svg(struct output *out, const struct chart *chart)
{
    struct output nowhere = output_nowhere();
    struct plot plot = {
        .out = &nowhere,
        .chart = chart,
        .timeline = chart->timeline,
        .left = LEFT,
        .width = MAX(chart->width - CHART_MARGIN_PIXELS, 1.0),
    };
    plot_set_scale(&plot, MOST_GRID_LINES);

    svg_open(out, "timeline", chart->width, (double)(uint64_t)draw(&plot), 12, NULL);
    output_format(out,
                  "<style>\n%s</style>\n<rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n",
                  TIMELINE_CSS);
    plot.out = out;
    draw(&plot);
    output_text(out, "</svg>\n");
}
