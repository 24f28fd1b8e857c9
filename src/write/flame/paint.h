/* Decides each frame's colour. It depends on the frame alone, so it is the same on every run. */
#pragma once

#include "write/flame/graph.h"

enum {
    CHANGE_STEPS = 4, /* On each side of "unchanged". */
    HUE_COUNT = 10,
    SHADE_COUNT = 8,
    PAINT_UNCHANGED = KIND_COUNT + CHANGE_STEPS,
    PAINT_COUNT = KIND_COUNT + 2 * CHANGE_STEPS + 1 + HUE_COUNT * SHADE_COUNT + 1,
    PAINT_GONE = PAINT_COUNT - 1,
};

struct painter {
    const struct graph *graph;
    enum palette palette; /* PALETTE_AUTO only for colours by kind or by change. */
    double largest_change;
};

struct paint {
    char css_class[16];
    bool has_color; /* Otherwise the style sheet has it. */
    uint32_t color;
    const char *legend; /* NULL if the colour has no meaning. */
};

struct painter painter_for(const struct graph *graph);

/**
 * A number below PAINT_COUNT; when colours go by kind, the kind itself. Paints with the same
 * legend have neighbouring numbers.
 */
unsigned painter_choose(const struct painter *painter, size_t node);
struct paint painter_describe(const struct painter *painter, unsigned number);
/** The same for a frame other than the root, in a graph that is not differential. */
unsigned painter_choose_for_name(const struct painter *painter, struct slice name,
                                 enum label_kind kind);

bool is_paint_of_change(unsigned number);
/** Whether the palette has the paint. */
bool painter_uses(const struct painter *painter, unsigned number);
