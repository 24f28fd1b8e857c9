/* The flame graph, with its root at the top. The callers of the zoomed frame fill their rows. */
#include "base/utf8.h"
#include "commands/browse/draw.h"
#include "commands/browse/search.h"

enum {
    ROWS_BELOW_SELECTED = 3 /* So that it can be seen where the next key leads. */
};

struct flame_drawing {
    const struct browser *browser;
    struct area area;
    size_t first_depth;
    struct buffer scratch, fitted;
};

static void flame_drawing_deinit(struct flame_drawing *drawing)
{
    buffer_deinit(&drawing->scratch);
    buffer_deinit(&drawing->fitted);
}

static enum style style_of_frame(const struct flame_node *node)
{
    bool is_light = node->depth % 2 == 0;
    switch (node->depth ? node->kind : KIND_GROUP) {
    case KIND_USER:
    case KIND_UNKNOWN:
        return is_light ? STYLE_USER_LIGHT : STYLE_USER;
    case KIND_LIBRARY:
    case KIND_PYTHON:
        return is_light ? STYLE_LIBRARY_LIGHT : STYLE_LIBRARY;
    case KIND_GROUP:
        return STYLE_GROUP;
    default:
        return node->kind >= KIND_NO_STACK ? STYLE_OTHER
               : is_light                  ? STYLE_NATIVE_LIGHT
                                           : STYLE_NATIVE;
    }
}

static int column_of(const struct frame_cursor *graph, double position)
{
    const struct flame_node *zoom = &graph->tree.nodes.items[graph->zoom];
    double share = (position - amount_to_double(zoom->start)) / amount_to_double(zoom->total);
    return share > 0 ? (int)(MIN(share, 1.0) * screen_columns() + 0.5) : 0;
}

/** The cells of a frame, which are none if it is too thin. */
static struct pen place_of(const struct flame_drawing *drawing, uint32_t index)
{
    const struct frame_cursor *graph = &drawing->browser->graph;
    const struct flame_node *node = &graph->tree.nodes.items[index];
    double start = amount_to_double(node->start);
    struct pen pen = pen_for_row(drawing->area.top + (int)node->depth - (int)drawing->first_depth);
    if (index <= graph->zoom)
        return pen;
    return (struct pen){pen.row, column_of(graph, start),
                        column_of(graph, start + amount_to_double(node->total))};
}

/** The name, and the weight if there is room for both. */
static struct error *draw_label(struct flame_drawing *drawing, uint32_t node, enum style style,
                                struct pen pen)
{
    const struct flame_tree *tree = &drawing->browser->graph.tree;
    struct number_text weight = browser_weight(drawing->browser, tree->nodes.items[node].total);
    size_t weight_cells = strlen(weight.text) + 2;

    struct label_forms forms;
    struct slice label;
    TRY(label_forms(tree, node, &drawing->scratch, &forms));
    TRY(label_fit(&forms, pen_room(&pen), weight_cells, &drawing->fitted, &label));
    pen_add(&pen, style, label);
    if (pen_room(&pen) >= weight_cells)
        pen_format(&pen, style, "  %s", weight.text);
    pen_fill(&pen, style, pen.end);
    return NULL;
}

static struct error *draw_frame(struct flame_drawing *drawing, uint32_t node, struct pen pen)
{
    const struct browser *browser = drawing->browser;
    if (pen.row < drawing->area.top || pen.row >= drawing->area.top + drawing->area.rows)
        return NULL;

    bool is_match;
    TRY(frame_matches(browser, node, &is_match));
    enum style style = style_of_row(browser, node == browser->graph.selected, is_match);
    if (style == STYLE_PLAIN && node < browser->graph.zoom)
        style = STYLE_MUTED;
    else if (style == STYLE_PLAIN)
        style = style_of_frame(&browser->graph.tree.nodes.items[node]);

    /* Without colours, only brackets show where a frame ends. */
    if (screen_has_color() || pen_room(&pen) < 2) {
        pen_text(&pen, style, style == STYLE_SELECTED ? "▸" : screen_has_color() ? "▏" : "|");
    } else {
        struct pen last = {pen.row, pen.end - 1, pen.end};
        pen.end--;
        pen_text(&pen, style, "[");
        pen_text(&last, style, "]");
    }
    return draw_label(drawing, node, style, pen);
}

/** The depth of the deepest frame that is wide enough to draw, or is selected. */
static size_t find_deepest(const struct flame_drawing *drawing)
{
    const struct frame_cursor *graph = &drawing->browser->graph;
    const struct flame_node *nodes = graph->tree.nodes.items;
    size_t deepest = nodes[graph->selected].depth;
    for (uint32_t node = graph->zoom; node < nodes[graph->zoom].end;) {
        struct pen pen = place_of(drawing, node);
        deepest = pen_room(&pen) ? MAX(deepest, nodes[node].depth) : deepest;
        node = pen_room(&pen) ? node + 1 : nodes[node].end;
    }
    return deepest;
}

static struct error *draw_frames(struct flame_drawing *drawing)
{
    const struct frame_cursor *graph = &drawing->browser->graph;
    const struct flame_node *nodes = graph->tree.nodes.items;
    for (uint32_t node = graph->zoom; node;) {
        node = nodes[node].parent;
        TRY(draw_frame(drawing, node, place_of(drawing, node)));
    }

    for (uint32_t node = graph->zoom; node < nodes[graph->zoom].end;) {
        struct pen pen = place_of(drawing, node);
        if (pen_room(&pen))
            TRY(draw_frame(drawing, node, pen));
        node = pen_room(&pen) ? node + 1 : nodes[node].end;
    }

    /* The selected frame shows, however thin it is. */
    struct pen pen = place_of(drawing, graph->selected);
    if (pen_room(&pen))
        return NULL;
    pen.column = MIN(pen.column, screen_columns() - 1);
    pen.end = pen.column + 1;
    return draw_frame(drawing, graph->selected, pen);
}

struct error *draw_flame_graph(struct browser *browser, struct area area)
{
    const struct frame_cursor *graph = &browser->graph;
    CLEANUP(flame_drawing_deinit) struct flame_drawing drawing = {browser, .area = area};
    size_t count = find_deepest(&drawing) + 1, *first = &browser->first_rows[PANE_FLAME];
    size_t selected = graph->tree.nodes.items[graph->selected].depth;
    size_t zoom = graph->tree.nodes.items[graph->zoom].depth;

    /* The callers of the zoomed frame are the first to give way. */
    *first = MAX(*first, zoom - MIN(zoom, (size_t)1));
    scroll_to(first, MIN(selected + ROWS_BELOW_SELECTED, count - 1), count, area.rows);
    scroll_to(first, selected, count, area.rows);
    drawing.first_depth = *first;
    TRY(draw_frames(&drawing));

    size_t below = count - MIN(count, *first + (size_t)area.rows);
    char text[48];
    snprintf(text, sizeof(text), " ↓ %zu more row%s", below, plural(below));
    struct pen pen = pen_for_row(area.top + area.rows - 1);
    pen.column = pen.end - (int)utf8_width(slice_of(text));
    if (below && selected + 1 < *first + (size_t)area.rows)
        pen_text(&pen, STYLE_PLAIN, text);
    return NULL;
}
