/* The selected frame and the zoom, which the flame graph and the tree share. */
#pragma once

#include "base/arena.h"
#include "write/flame/chain.h"

/** A frame by its name and those of its callers, which lets it be found in another tree. */
struct frame_path {
    struct arena arena;
    VEC(struct slice) names; /* Outermost first, without the root. */
};

/** A zeroed cursor is at the root. */
struct frame_cursor {
    struct flame_tree tree;
    uint32_t selected, zoom; /* Nodes. The first is the second, or lies within it. */
    struct frame_path selected_path, zoom_path;
};

void frame_cursor_deinit(struct frame_cursor *cursor);

/**
 * Builds the tree of `profile`, which it borrows, and goes as near as it can to the frames that
 * were last chosen. If `has_other_frames`, the stacks may have gained or lost some.
 */
MUST_CHECK struct error *frame_cursor_load(struct frame_cursor *cursor,
                                           const struct profile *profile, bool has_other_frames);

/** Zooms out if `node` lies outside the zoom. */
MUST_CHECK struct error *frame_cursor_select(struct frame_cursor *cursor, uint32_t node);
MUST_CHECK struct error *frame_cursor_zoom(struct frame_cursor *cursor, uint32_t node);
/** To the nearest caller that holds more. */
MUST_CHECK struct error *frame_cursor_zoom_out(struct frame_cursor *cursor);

/** The next frame of the same depth within the zoom, or else the selected one. */
uint32_t frame_beside(const struct frame_cursor *cursor, int direction);

/** A row of the tree: a run of frames that hold the same memory. */
struct tree_row {
    struct chain chain;
    uint32_t level;
    bool is_closed; /* It has children that are not listed. */
};

struct tree_rows {
    VEC(struct tree_row) list;
    size_t selected;
};

/** Lists the children of the large rows, and of those that lead to the selected frame. */
MUST_CHECK struct error *list_tree_rows(const struct frame_cursor *cursor, struct tree_rows *ret);
