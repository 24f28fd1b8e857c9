/* The words and colours that the three charts share. */
#include "write/chart/chart.h"
#include "write/short_label.h"

size_t series_color(const struct timeline *timeline, size_t series)
{
    return series == timeline->unknown_series ? MAX_SERIES : series;
}

static bool comes_before(const struct timeline *timeline, size_t a, size_t b)
{
    const uint64_t *at_peak = peak_of(timeline)->series;
    if (a == MAX_SERIES - 1)
        return false;
    return at_peak[a] != at_peak[b] ? at_peak[a] > at_peak[b]
                                    : timeline->series_highest[a] > timeline->series_highest[b];
}

struct legend legend_of(const struct timeline *timeline)
{
    struct legend legend = {0};
    for (; legend.count < timeline->series_count; legend.count++) {
        size_t at = legend.count;
        for (; at > 0 && comes_before(timeline, legend.count, legend.series[at - 1]); at--)
            legend.series[at] = legend.series[at - 1];
        legend.series[at] = legend.count;
    }
    return legend;
}

struct chart_text describe_series(const struct timeline *timeline, size_t series)
{
    struct chart_text out;
    uint64_t highest = timeline->series_highest[series];
    bool is_larger_elsewhere = highest / 2 > peak_of(timeline)->series[series];
    snprintf(out.text, sizeof(out.text), is_larger_elsewhere ? "%s (up to %s)" : "%s",
             shortest_label_of(timeline->series[series]).text, size_format(highest).text);
    return out;
}

struct chart_text describe_oom(const struct timeline *timeline, const struct oom_mark *oom)
{
    char count[64] = "OOM", time[64];
    uint32_t in_bucket = timeline->buckets.items[oom->bucket].mark_count;
    if (in_bucket > 1)
        snprintf(count, sizeof(count), "%s OOMs, the last", count_format(in_bucket).text);
    if (oom->seconds < 0)
        snprintf(time, sizeof(time), "event %d", (int)oom->event);
    else
        snprintf(time, sizeof(time), "%s", duration_format(oom->seconds).text);

    struct chart_text out;
    snprintf(out.text, sizeof(out.text), "%.40s at %.20s: %.12s%s%s", count, time,
             size_format(oom->request).text, oom->site.length ? " for " : ", with no stack",
             shortest_label_of(oom->site).text);
    return out;
}

struct chart_text describe_limit(const struct timeline *timeline)
{
    struct chart_text out;
    snprintf(out.text, sizeof(out.text), "%s %s%s", timeline->limit.name,
             size_format(timeline->limit.bytes).text,
             has_limit_line(timeline) ? "" : " (above the chart)");
    return out;
}
