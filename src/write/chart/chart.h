/* A timeline as a picture: SVG, or text for a terminal. */
#pragma once

#include "base/number.h"
#include "base/output.h"
#include "base/warnings.h"
#include "model/timeline.h"

struct chart {
    const struct timeline *timeline;
    const char *title;
    const char *source; /* The file and the device. */
    const char *summary;
    const char *filter; /* What is filtered, and how much is left; NULL or empty if nothing is. */
    const struct warnings *warnings;
    double width; /* In pixels. */
    /* For a timeline that is not an allocator's. NULL stands for "reserved" and "OOM". */
    const char *line_name, *mark_name;
};

/* What the axes take of the width. */
enum {
    CHART_MARGIN_PIXELS = 116,
    CHART_MARGIN_COLUMNS = 12
};

void write_chart_svg(struct output *out, const struct chart *chart);
/** Only the plot, with a column for each bucket, and its axes. */
void write_chart_text(struct output *out, const struct timeline *timeline, bool use_color);

struct series_symbol {
    char text[24];
};

/** What fills a series in that plot. */
struct series_symbol series_symbol(const struct timeline *timeline, size_t series, bool use_color);

/** The series for a legend: by their size at the peak, then by their most, and the rest last. */
struct legend {
    size_t series[MAX_SERIES];
    size_t count;
};

struct legend legend_of(const struct timeline *timeline);

struct chart_text {
    char text[300];
};

/** A series' name, and its most if it holds much less at the peak. */
struct chart_text describe_series(const struct timeline *timeline, size_t series);
/** "OOM at 1.2 s: 512.0 MiB for model.py:12:forward" */
struct chart_text describe_oom(const struct timeline *timeline, const struct oom_mark *oom);

/** "cgroup limit 4.0 GiB", and " (above the chart)" if it is. */
struct chart_text describe_limit(const struct timeline *timeline);

/** The most bytes that a chart must show. A limit far above the rest is left out. */
uint64_t chart_top(const struct timeline *timeline);

static inline bool has_limit_line(const struct timeline *timeline)
{
    return timeline->limit.bytes && timeline->limit.bytes <= chart_top(timeline);
}

/** The number of a series' colour. */
size_t series_color(const struct timeline *timeline, size_t series);

/** The first bucket in which an annotation is open. */
size_t band_start(const struct timeline *timeline, size_t band);

/** "1.5 s" or "5163". */
struct number_text axis_format(const struct timeline *timeline, double position);
