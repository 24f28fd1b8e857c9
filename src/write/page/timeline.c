/* The page's timeline. Its shapes stretch to any width, and its text is HTML, which does not. */
#include "write/brief.h"
#include "write/page/page.h"
#include "write/timeline/plot.h"
#include "write/xml.h"

enum {
    UNITS = 1000, /* The width and the height of the shapes. */
    MOST_GRID_LINES = 6,
    MOST_TICKS = 8,
    MOST_OOM_MARKS = 100,
};

static struct number_text across(const struct plot *plot, double bucket)
{
    return percent_format(x_of(plot, bucket) / UNITS, 2);
}

static struct number_text down(const struct plot *plot, double bytes)
{
    return percent_format(MAX(y_of(plot, bytes), 0.0) / UNITS, 2);
}

static void write_axes(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    for (unsigned line = 0; line * plot->byte_step <= plot->byte_limit; line++)
        output_format(plot->out, "<span class=\"level\" style=\"top:%s\"><span>%s</span></span>\n",
                      down(plot, line * plot->byte_step).text,
                      size_format((uint64_t)MIN(line * plot->byte_step, 1.8e19)).text);

    double step = plot_tick_step(plot, MOST_TICKS);
    for (uint64_t tick = plot_first_tick(plot, step); (double)tick * step <= timeline->end;
         tick++) {
        double share = ((double)tick * step - timeline->start) / (timeline->end - timeline->start);
        output_format(plot->out, "<span class=\"tick%s%s\" style=\"left:%s\">%s%s</span>\n",
                      tick % 2 ? " minor" : "", share > 0.92 ? " last" : "",
                      percent_format(MAX(share, 0.0), 2).text,
                      timeline->is_in_seconds || tick ? "" : "event ",
                      axis_format(timeline, (double)tick * step).text);
    }
}

static void write_marks(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    size_t marks = 0;
    for (size_t i = timeline->buckets.count; i-- > 0 && marks < MOST_OOM_MARKS;) {
        if (timeline->buckets.items[i].mark_count)
            output_format(plot->out, "<span class=\"oom\" style=\"left:%s\">%s</span>\n",
                          across(plot, (double)i + 0.5).text, marks++ ? "" : "<b>OOM</b>");
    }
    output_format(plot->out, "<span class=\"peak\" style=\"left:%s;top:%s\"></span>\n",
                  across(plot, (double)timeline->peak_bucket + 0.5).text,
                  down(plot, (double)peak_of(timeline)->peak_allocated).text);
}

static void write_bands(const struct plot *plot)
{
    for (size_t band = 0; band < plot->timeline->band_count; band++) {
        output_text(plot->out, "<div class=\"band\">");
        xml_text(plot->out, brief_of(plot->timeline->bands[band]).text);
        output_format(plot->out,
                      "<svg viewBox=\"0 0 %d 2\" preserveAspectRatio=\"none\"><path d=\"", UNITS);
        trace_band(plot, BIT(band), 1);
        output_text(plot->out, "\"/></svg></div>\n");
    }
}

static void write_legend(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    const struct bucket *peak = peak_of(timeline);
    output_format(plot->out,
                  "<figcaption>The sites that were ever largest, and what each held at the "
                  "peak:<ul class=\"legend wide\">\n"
                  "<li><i class=\"line\"></i><b>%s</b><span>reserved</span></li>\n",
                  size_format(peak->peak_reserved).text);
    for (size_t series = timeline->series_count; series-- > 0;) {
        output_format(plot->out, "<li><i class=\"s%zu\"></i><b>%s</b><code>",
                      series_color(timeline, series), size_format(peak->series[series]).text);
        xml_text(plot->out, brief_of(timeline->series[series]).text);
        output_text(plot->out, "</code></li>\n");
    }
    output_text(plot->out, "</ul></figcaption>\n");
}

void page_timeline(struct output *out, const struct timeline *timeline, const char *reel)
{
    struct plot plot = {.out = out, .timeline = timeline, .width = UNITS, .bottom = UNITS};
    plot_set_scale(&plot, MOST_GRID_LINES);

    output_format(
        out,
        "<figure class=\"timeline\" data-reel=\"%s\">\n<div class=\"plot\" tabindex=\"0\" "
        "aria-label=\"Memory over time. The arrow keys pick a moment.\">\n",
        reel);
    write_axes(&plot);
    output_format(out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n", UNITS, UNITS);
    draw_areas(&plot);
    output_text(out, "</svg>\n");
    write_marks(&plot);
    output_text(out, "</div>\n");
    write_bands(&plot);
    write_legend(&plot);
    output_text(out, "</figure>\n");
}
