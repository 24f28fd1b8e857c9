#include "write/chart/plot.h"

#include "write/short_label.h"
#include "write/xml.h"

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
static double decimal_step(double size)
{
    double power = 1e-6;
    while (power * 10 < size * 0.999)
        power *= 10;
    return power * (size <= power * 1.001 ? 1 : size <= power * 2 ? 2 : size <= power * 5 ? 5 : 10);
}

static double binary_step(double size)
{
    uint64_t step = 1;
    while ((double)step < size)
        step *= 2;
    return (double)step;
}

void plot_set_scale(struct plot *plot, unsigned most_lines)
{
    uint64_t top = chart_top(plot->timeline);
    double highest = (double)MAX(top, (uint64_t)1024);
    plot->byte_step = binary_step(highest / most_lines);
    plot->byte_limit = highest * 1.02;
}

double plot_tick_step(const struct plot *plot, double most_ticks)
{
    const struct timeline *timeline = plot->timeline;
    return decimal_step(
        MAX((timeline->end - timeline->start) / most_ticks, timeline->is_in_seconds ? 1e-6 : 1));
}

uint64_t plot_first_tick(const struct plot *plot, double step)
{
    return (uint64_t)(plot->timeline->start / step + 0.999999);
}

/** The first `count` series together, or with none the reserved bytes. */
static uint64_t height_of(const struct bucket *bucket, size_t count)
{
    uint64_t bytes = count ? 0 : bucket->peak_reserved;
    for (size_t series = 0; series < count; series++)
        bytes += bucket->series[series];
    return bytes;
}

static void trace_steps(const struct plot *plot, size_t count)
{
    const struct timeline *timeline = plot->timeline;
    struct number_text previous = {""};
    for (size_t i = 0; i < timeline->buckets.count; i++) {
        struct number_text y =
            real_format(y_of(plot, (double)height_of(&timeline->buckets.items[i], count)), 1);
        if (strcmp(y.text, previous.text) != 0)
            output_format(plot->out, i ? "H%sV%s" : "M%s %s", pixels(x_of(plot, (double)i)).text,
                          y.text);
        previous = y;
    }
    output_format(plot->out, "H%s", pixels(plot->left + plot->width).text);
}

/* Each area reaches down to the axis and is painted over the taller ones, so no seams show. */
void draw_areas(const struct plot *plot)
{
    const struct timeline *timeline = plot->timeline;
    for (size_t series = timeline->series_count; series-- > 0;) {
        output_format(plot->out, "<path class=\"s%zu\" d=\"", series_color(timeline, series));
        trace_steps(plot, series + 1);
        output_format(plot->out, "V%sH%sZ\"><title>", pixels(plot->bottom).text,
                      pixels(plot->left).text);
        xml_add(plot->out, slice_of(short_label_of(timeline->series[series]).text));
        output_format(plot->out, "&#10;%s bytes at the %s</title></path>\n",
                      count_format(peak_of(timeline)->series[series]).text,
                      name_timeline_peak(timeline));
    }
    output_text(plot->out, "<path class=\"reserved\" d=\"");
    trace_steps(plot, 0);
    output_format(plot->out, "\"><title>%s</title></path>\n", line_name(plot));
}

/* A range that is wide enough ends a little early, to part it from the next. */
void trace_band(const struct plot *plot, unsigned bit, double y)
{
    const struct bucket *buckets = plot->timeline->buckets.items;
    size_t count = plot->timeline->buckets.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (!(buckets[first].bands & bit))
            continue;
        while (end < count && buckets[end].bands & bit && !(buckets[end].band_starts & bit))
            end++;

        double left = x_of(plot, (double)first), right = x_of(plot, (double)end);
        output_format(plot->out, "M%s %sH%s", pixels(left).text, pixels(y).text,
                      pixels(right - (right - left > 6 ? 2 : 0)).text);
    }
}
