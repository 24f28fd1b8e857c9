/* The tree: a row for each run of frames, with its weight, its share of all, and a bar. */
#include "base/utf8.h"
#include "commands/browse/draw.h"
#include "commands/browse/search.h"
#include "write/bar.h"

enum {
    FEWEST_COLUMNS_FOR_SHARE = 50,
    FEWEST_COLUMNS_FOR_BAR = 100,
    INDENT_CELLS = 2,
};

static struct error *chain_matches(const struct browser *browser, struct chain chain, bool *ret)
{
    *ret = false;
    for (size_t node = chain.first; node <= chain.last && !*ret; node++)
        TRY(frame_matches(browser, node, ret));
    return NULL;
}

static struct error *draw_figures(const struct browser *browser, struct amount weight,
                                  int weight_cells, enum style style, struct pen *pen)
{
    struct graph caption = browser_caption(browser);
    double share = graph_share(&caption, weight);
    pen_format(pen, style, "%*s ", weight_cells, browser_weight(browser, weight).text);
    if (screen_columns() >= FEWEST_COLUMNS_FOR_SHARE)
        pen_format(pen, style, "%6s ", percent_format(share, 1).text);
    if (screen_columns() < FEWEST_COLUMNS_FOR_BAR)
        return NULL;

    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice bar;
    add_bar(&buffer, share);
    TRY(buffer_finish(&buffer, &bar));
    pen_add(pen, STYLE_CHART, bar);
    pen_text(pen, style, " ");
    return NULL;
}

static struct error *draw_row(const struct browser *browser, const struct tree_row *row,
                              int weight_cells, bool is_selected, struct pen pen)
{
    const struct flame_node *nodes = browser->graph.tree.nodes.items;
    bool is_match, is_leaf = nodes[row->chain.last].end == row->chain.last + 1;
    TRY(chain_matches(browser, row->chain, &is_match));
    enum style style = style_of_row(browser, is_selected, is_match);

    TRY(draw_figures(browser, nodes[row->chain.first].total, weight_cells, style, &pen));

    /* Half of the room is kept for the names. */
    size_t indent = MIN((size_t)row->level * INDENT_CELLS, pen_room(&pen) / 2);
    pen_fill(&pen, style, pen.column + (int)indent);
    pen_text(&pen, style, is_leaf ? "  " : row->is_closed ? "▸ " : "▾ ");

    CLEANUP(buffer_deinit) struct buffer line = {0};
    struct slice text;
    TRY(chain_format(&row->chain, pen_room(&pen), false, &line));
    TRY(buffer_finish(&line, &text));
    pen_add(&pen, style, text);
    pen_fill(&pen, style, pen.end);
    return NULL;
}

struct error *draw_tree(struct browser *browser, struct area area)
{
    AUTO_FREE struct tree_rows rows = {0};
    TRY(list_tree_rows(&browser->graph, &rows));
    size_t *first = &browser->first_rows[PANE_TREE];
    scroll_to(first, rows.selected, rows.list.count, area.rows);
    size_t end = MIN(*first + (size_t)area.rows, rows.list.count);

    size_t weight_cells = strlen("1023.9 MiB");
    for (size_t i = *first; i < end; i++) {
        struct amount weight =
            browser->graph.tree.nodes.items[rows.list.items[i].chain.first].total;
        weight_cells = MAX(weight_cells, strlen(browser_weight(browser, weight).text));
    }
    for (size_t i = *first; i < end; i++)
        TRY(draw_row(browser, &rows.list.items[i], (int)weight_cells, i == rows.selected,
                     pen_for_row(area.top + (int)(i - *first))));
    return NULL;
}
