/* The timeline without scripts. Its shapes stretch to any width; its text is HTML, and does not. */
#include "write/chart/plot.h"
#include "write/html/page.h"
#include "write/prose_size.h"
#include "write/short_label.h"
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
    for (size_t shown = 0; shown < MIN(timeline->ooms.count, (size_t)MOST_OOM_MARKS); shown++) {
        const struct oom_mark *oom = &timeline->ooms.items[timeline->ooms.count - 1 - shown];
        output_format(plot->out, "<span class=\"oom\" style=\"left:%s\"",
                      across(plot, (double)oom->bucket + 0.5).text);
        xml_attribute(plot->out, "title", describe_oom(timeline, oom).text);
        output_format(plot->out, ">%s</span>\n", shown ? "" : "<b>OOM</b>");
    }
    output_format(plot->out, "<span class=\"peak\" style=\"left:%s;top:%s\"></span>\n",
                  across(plot, (double)timeline->peak_bucket + 0.5).text,
                  down(plot, (double)peak_of(timeline)->peak_allocated).text);
}

static void write_limit(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    if (!timeline->limit.bytes)
        return;

    output_format(plot->out, "<span class=\"limit%s\" style=\"top:%s\"><b title=\"%s\">",
                  has_limit_line(timeline) ? "" : " above",
                  down(plot, (double)timeline->limit.bytes).text,
                  exact_size_format(timeline->limit.bytes).text);
    xml_text(plot->out, describe_limit(timeline).text);
    output_text(plot->out, "</b></span>\n");
}

static void write_bands(const struct plot *plot)
{
    for (size_t band = 0; band < plot->timeline->band_count; band++) {
        output_format(plot->out, "<div class=\"band\"><div><i style=\"--start:%s\"></i>",
                      across(plot, (double)band_start(plot->timeline, band)).text);
        xml_text(plot->out, short_label_of(plot->timeline->bands[band]).text);
        output_format(plot->out,
                      "</div><svg viewBox=\"0 0 %d 2\" preserveAspectRatio=\"none\"><path d=\"",
                      UNITS);
        trace_band(plot, BIT(band), 1);
        output_text(plot->out, "\"/></svg></div>\n");
    }
}

static void write_legend(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    const struct bucket *peak = peak_of(timeline);
    struct legend legend = legend_of(timeline);
    output_format(plot->out, "<figcaption>At the %s:<ul class=\"legend wide\">\n",
                  name_timeline_peak(timeline));
    for (size_t i = 0; i < legend.count; i++) {
        size_t series = legend.series[i];
        output_format(plot->out,
                      "<li><i class=\"s%zu\"></i><b title=\"%s\">%s</b><code title=\"%s\">",
                      series_color(timeline, series), exact_size_format(peak->series[series]).text,
                      size_format(peak->series[series]).text,
                      exact_size_format(timeline->series_highest[series]).text);
        xml_text(plot->out, describe_series(timeline, series).text);
        output_text(plot->out, "</code></li>\n");
    }
    output_format(plot->out,
                  "<li><i class=\"line\"></i><b "
                  "title=\"%s\">%s</b><span>reserved</span></li>\n</ul></figcaption>\n",
                  exact_size_format(peak->peak_reserved).text,
                  size_format(peak->peak_reserved).text);
}

void page_timeline(struct output *out, const struct timeline *timeline)
{
    struct plot plot = {.out = out, .timeline = timeline, .width = UNITS, .bottom = UNITS};
    plot_set_scale(&plot, MOST_GRID_LINES);

    output_text(out, "<figure class=\"timeline\">\n<div class=\"plot\">\n");
    write_axes(&plot);
    output_format(out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n", UNITS, UNITS);
    draw_areas(&plot);
    output_text(out, "</svg>\n");
    write_limit(&plot);
    write_marks(&plot);
    output_text(out, "</div>\n");
    if (timeline->ooms.count) {
        output_format(out, "<p class=\"last-oom\" title=\"%s\">",
                      exact_size_format(VEC_LAST(&timeline->ooms).request).text);
        xml_text(out, describe_oom(timeline, &VEC_LAST(&timeline->ooms)).text);
        output_text(out, "</p>\n");
    }
    write_bands(&plot);
    write_legend(&plot);
    output_text(out, "</figure>\n");
}
