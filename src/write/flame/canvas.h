/*
 * What the parts of the SVG writer share. They draw the picture that shows without a script. The
 * script replaces it with its own, which it lays out by the same rules.
 */
#pragma once

#include "write/flame/paint.h"
#include "write/label.h"
#include "write/xml.h"

struct canvas {
    struct output *out;
    const struct graph *graph;
    struct graph_metrics metrics;
    struct painter painter;

    double frames_top;
    size_t row_count;
    bool is_drawn[PAINT_COUNT];

    struct buffer scratch, text;
};

/** The first node after `node` that is wide enough to draw, or else the number of nodes. */
size_t canvas_next(const struct canvas *canvas, size_t node);

/** Writes the header, or only measures it if `out` is NULL. `ret` is where it ends. */
MUST_CHECK struct error *draw_header(struct canvas *canvas, struct output *out, double *ret);
MUST_CHECK struct error *draw_frames(struct canvas *canvas);

/** Writes "1.5 GiB (1,610,612,736 bytes)" or "12 samples". */
void write_exact_weight(struct output *out, const struct graph *graph, struct amount weight);
