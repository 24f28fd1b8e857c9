/* Draws the browser. Nothing here changes a choice of the user's, only how far a list is scrolled.
 */
#pragma once

#include "commands/browse/screen.h"
#include "commands/browse/state.h"

/** The whole screen. The browser must be up to date. */
MUST_CHECK struct error *draw_browser(struct browser *browser);

/* The rest is for the files that draw its parts. */

/** Whole rows of the screen. */
struct area {
    int top, rows;
};

enum {
    ROWS_BELOW_CHART = 4 /* The axis, its labels, the moment and its event. */
};

MUST_CHECK struct error *draw_timeline(struct browser *browser, struct area area);
MUST_CHECK struct error *draw_flame_graph(struct browser *browser, struct area area);
MUST_CHECK struct error *draw_tree(struct browser *browser, struct area area);
MUST_CHECK struct error *draw_table(struct browser *browser, struct area area);
/** The last two rows: what is selected, or a message or a prompt; and the main keys. */
MUST_CHECK struct error *draw_status(const struct browser *browser, struct area area);

/** Changes `*first` as little as lets `rows` of the `count` show the selected one. */
static inline void scroll_to(size_t *first, size_t selected, size_t count, int rows)
{
    size_t shown = (size_t)MAX(rows, 1);
    *first = MIN(MIN(*first, selected), count - MIN(count, shown));
    *first = MAX(*first, selected + 1 - MIN(selected + 1, shown));
}

/** The selection is not shown while the arrows are on the timeline. */
static inline enum style style_of_row(const struct browser *browser, bool is_selected,
                                      bool is_match)
{
    return is_selected && !browser->is_on_timeline ? STYLE_SELECTED
           : is_match                              ? STYLE_MATCH
                                                   : STYLE_PLAIN;
}
