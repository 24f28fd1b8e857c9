/* The shapes and scales that the SVG timeline and the report's share. */
#pragma once

#include "write/chart/chart.h"

struct plot {
    struct output *out;
    const struct chart *chart;
    const struct timeline *timeline;
    double left, width; /* Of the plot alone, as are the next two. */
    double top, bottom;
    double byte_step, byte_limit;
};

/** Sets `byte_limit`, and a `byte_step` that gives at most so many lines. */
void plot_set_scale(struct plot *plot, unsigned most_lines);
/** The distance between at most so many ticks of the time axis. */
double plot_tick_step(const struct plot *plot, double most_ticks);
/** The first tick is this many steps from 0. */
uint64_t plot_first_tick(const struct plot *plot, double step);

static inline double x_of(const struct plot *plot, double bucket)
{
    return plot->left + plot->width * bucket / (double)plot->timeline->buckets.count;
}

static inline double y_of(const struct plot *plot, double bytes)
{
    return plot->bottom - (plot->bottom - plot->top) * bytes / plot->byte_limit;
}

static inline const char *line_name(const struct plot *plot)
{
    return plot->chart && plot->chart->line_name ? plot->chart->line_name : "reserved";
}

/** Writes a path for each series, and one for the reserved bytes. */
void draw_areas(const struct plot *plot);
/** Writes the path data of the annotation with this bit. */
void trace_band(const struct plot *plot, unsigned bit, double y);
