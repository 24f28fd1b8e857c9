/*
 * What the parts of the SVG writer share. The page is a header, the frames, and a bar that only
 * the script uses. flame.js lays out frames by the same rules when it zooms.
 */
#pragma once

#include "write/label.h"
#include "write/svg/paint.h"
#include "write/xml.h"

enum {
    MARGIN = 14,
    TEXT_INSET = 4
};

struct canvas {
    struct output *out;
    const struct graph *graph;
    struct painter painter;

    double width;
    double font_size;
    double cell_width; /* Of one character. */
    double frame_height;
    double min_share; /* Thinner frames are not drawn. */
    double frames_top;
    size_t row_count;

    /* The script also gets frames down to this share, to search and to show when it zooms. */
    double min_listed_share;
    bool is_painted[PAINT_COUNT];

    struct buffer scratch;
};

/** Whether a node is at least `min_share` wide. Then so are its ancestors. */
bool canvas_shows(const struct canvas *canvas, size_t node, double min_share);

/** The first node after `node` that is so wide, or else the number of nodes. */
size_t canvas_next(const struct canvas *canvas, size_t node, double min_share);

/** Writes the header, or only measures it if `out` is NULL. `ret` is where it ends. */
MUST_CHECK struct error *draw_header(struct canvas *canvas, struct output *out, double *ret);
MUST_CHECK struct error *draw_frames(struct canvas *canvas);

/** Sets `min_listed_share` as low as the script's data can afford. */
MUST_CHECK struct error *plan_script_data(struct canvas *canvas);
MUST_CHECK struct error *write_script_data(struct canvas *canvas);

/** Writes "1.5 GiB (1,610,612,736 bytes)" or "12 samples". */
void write_exact_weight(struct output *out, const struct graph *graph, struct amount weight);

/* The files beside this one, which the build embeds. */
extern const char FLAME_CSS[], FLAME_DARK_CSS[], FLAME_JS[];
