/* A flame tree with its caption and style: what the SVG and the terminal writer both draw. */
#pragma once

#include "base/output.h"
#include "base/warnings.h"
#include "model/flame_graph.h"
#include "model/heap.h"

#define DEFAULT_WIDTH 1200
#define DEFAULT_FONT_SIZE 12
#define DEFAULT_MIN_WIDTH 0.5

/** The first is the default: by kind, by change, or else as PALETTE_HOT. */
enum palette {
    PALETTE_AUTO,
    PALETTE_HOT,
    PALETTE_MEM,
    PALETTE_IO,
    PALETTE_WAKEUP,
    PALETTE_CHAIN,
    PALETTE_JAVA,
    PALETTE_JS,
    PALETTE_PERL,
    PALETTE_RED,
    PALETTE_GREEN,
    PALETTE_BLUE,
    PALETTE_AQUA,
    PALETTE_YELLOW,
    PALETTE_PURPLE,
    PALETTE_ORANGE,
};

struct background {
    bool is_fixed; /* Otherwise it follows the viewer's dark mode. */
    uint32_t top;  /* 0xRRGGBB */
    uint32_t bottom;
};

/** The width below which a frame is pruned. */
struct min_width {
    bool is_given;
    bool is_percent; /* Otherwise pixels. */
    double value;
};

/** The user's choices. Zero or NULL means the default. Strings are borrowed. */
struct graph_style {
    const char *title;
    const char *subtitle;
    const char *notes;
    const char *font;
    const char *count_name;
    const char *name_type;
    double width; /* Pixels; columns in a terminal. */
    double frame_height;
    double font_size;
    double font_width; /* Of an average character, as a share of the font size. */
    struct min_width min_width;
    struct amount total; /* Stands for 100%, if it is above the tree's own total. */
    enum palette palette;
    struct background background;
    bool colors_by_name;
    bool inverted;
    bool negate;
};

struct graph {
    const struct flame_graph *flame;
    const struct flame_tree *tree; /* That of `flame`. */
    const struct graph_style *style;
    const char *default_title;
    const char *source;        /* The file's name, or NULL. */
    const char *count_name;    /* The unit, unless the style has one; NULL for bytes or samples. */
    const char *how_to_read;   /* A sentence, or NULL. */
    const char *empty_message; /* In place of the usual ones, or NULL. */
    bool has_kinds; /* Whether it shows a snapshot, so that labels have kinds and weigh bytes. */

    /* Only when it was made from the snapshot itself. Else NULL. */
    const struct totals *totals;
    const int32_t *device; /* Also NULL unless one device was picked. */
    const char *moment;    /* NULL or empty for the end. */
    bool is_end_of_log;    /* So that the reader may have meant another moment. */
    const struct warnings *warnings;
};

enum {
    GRAPH_MARGIN = 14,
    TEXT_INSET = 4
};

/** The style's lengths in pixels, with the defaults filled in. */
struct graph_metrics {
    double width;
    double font_size;
    double cell_width; /* Of one character. */
    double frame_height;
    double min_share; /* Thinner frames are not drawn. */
};

struct graph_metrics graph_metrics_of(const struct graph_style *style);

/* For the two writers. */

const char *graph_count_name(const struct graph *graph);
/** Bytes, nanoseconds and FLOPs are shown in larger units, which then say what they are. */
bool graph_has_units(const struct graph *graph);
/** Whether graph_format_weight() rounds it. */
bool graph_rounds(const struct graph *graph, struct amount weight);
/** The weight that stands for 100%. */
struct amount graph_span(const struct graph *graph);
double graph_share(const struct graph *graph, struct amount weight);

/** "1.5 GiB" or "2.5 ms"; without units, "1,234". */
struct number_text graph_format_weight(const struct graph *graph, struct amount weight);
/** The same for a differential node's change, with its sign. */
struct number_text graph_format_change(const struct graph *graph, const struct flame_node *node);

/** What to say in place of a graph with no weight, or NULL if it has some. */
const char *graph_empty_message(const struct graph *graph);

/** A figure of the header, such as 1.5 GiB "reserved". */
struct figure {
    struct amount weight;
    const char *name;
};

enum {
    MAX_FIGURES = 5
};

size_t graph_figures(const struct graph *graph, struct figure ret[MAX_FIGURES]);
/** Appends "snap.pickle, device 1, at the peak", or as much of that as is known. */
void graph_describe_source(const struct graph *graph, struct buffer *out);
/** Appends "in seg_4096, stream_0": where the largest free block is. */
void graph_describe_free_block(const struct graph *graph, struct buffer *out);
