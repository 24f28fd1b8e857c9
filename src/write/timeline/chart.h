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
void write_chart_text(struct output *out, const struct timeline *timeline);

/** "1.5 s" or "5163". */
struct number_text axis_format(const struct timeline *timeline, double position);
