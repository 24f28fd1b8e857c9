#include "commands/browse/moves.h"

#include "commands/browse/screen.h"

/** The row that a key leads to, in a list of `count`. */
static size_t row_after_key(const struct browser *browser, int key, size_t row, size_t count)
{
    size_t last = MAX(count, (size_t)1) - 1;
    size_t distance =
        key == PRESS_UP || key == PRESS_DOWN ? 1 : (size_t)MAX(browser->pane_rows - 2, 1);
    if (key == PRESS_UP || key == PRESS_PAGE_UP)
        return row - MIN(row, distance);
    if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN)
        return MIN(row + distance, last);
    return key == PRESS_HOME ? 0 : key == PRESS_END ? last : row;
}

static bool is_sideways(int key)
{
    return key == PRESS_LEFT || key == PRESS_RIGHT;
}

static int direction_of(int key)
{
    return key == PRESS_LEFT ? -1 : 1;
}

static void move_on_timeline(struct browser *browser, int key)
{
    struct time_axis *axis = browser->axis;
    if (is_sideways(key))
        time_axis_go_by_column(axis, direction_of(key));
    else if (key == PRESS_HOME || key == PRESS_END)
        time_axis_go(axis, key == PRESS_HOME ? LOG_START : axis->end);
    else if (key == PRESS_ENTER || key == PRESS_BACKSPACE)
        time_axis_zoom(axis, key == PRESS_ENTER);
    else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN)
        browser->is_on_timeline = false;
}

static struct error *move_in_flame_graph(struct browser *browser, int key)
{
    struct frame_cursor *graph = &browser->graph;
    const struct flame_node *nodes = graph->tree.nodes.items;
    uint32_t node = graph->selected;
    if (key == PRESS_ENTER)
        return frame_cursor_zoom(graph, node);
    if (key == PRESS_BACKSPACE)
        return frame_cursor_zoom_out(graph);
    if (is_sideways(key))
        return frame_cursor_select(graph, frame_beside(graph, direction_of(key)));

    if (key == PRESS_UP && !node)
        browser->is_on_timeline = browser_has_timeline(browser);

    /* A frame's widest child comes right after it. */
    size_t depth = row_after_key(browser, key, nodes[node].depth, graph->tree.nodes.count);
    while (nodes[node].depth > depth)
        node = nodes[node].parent;
    while (nodes[node].depth < depth && node + 1 < nodes[node].end)
        node++;
    return frame_cursor_select(graph, node);
}

static struct error *move_in_tree(struct browser *browser, int key)
{
    struct frame_cursor *graph = &browser->graph;
    AUTO_FREE struct tree_rows rows = {0};
    TRY(list_tree_rows(graph, &rows));
    if (key == PRESS_LEFT || key == PRESS_BACKSPACE) {
        TRY(frame_cursor_select(graph, graph->zoom));
        return frame_cursor_zoom_out(graph);
    }
    if (key == PRESS_UP && !rows.selected)
        browser->is_on_timeline = browser_has_timeline(browser);

    struct chain chain =
        rows.list.items[row_after_key(browser, key, rows.selected, rows.list.count)].chain;
    TRY(frame_cursor_select(graph, (uint32_t)chain.last));
    bool zooms = (key == PRESS_RIGHT || key == PRESS_ENTER) && rows.selected;
    return zooms ? frame_cursor_zoom(graph, (uint32_t)chain.first) : NULL;
}

static struct error *open_owner(struct browser *browser)
{
    struct slice name = browser->sites.items[browser->tables[PANE_TOP].selected].name;
    struct owner_names *names;
    TRY(analysis_names(browser->analysis, browser->grouping, &names));
    for (uint32_t id = 0; id < owner_name_count(names); id++) {
        if (slice_compare(owner_text(names, id), name) == 0)
            browser->only_owner = id;
    }
    browser->pane = PANE_ALLOCATIONS;
    browser->tables[PANE_ALLOCATIONS] = (struct table_cursor){0};
    return NULL;
}

/** The page outlives the heap of this moment, so the segment is copied. */
static void open_allocation(struct browser *browser, const struct allocation_row *row)
{
    browser->opened = *row;
    if (row->segment) {
        browser->opened_segment = *row->segment;
        browser->opened_segment_size = segment_size(browser->view.heap, row->segment);
        browser->opened.segment = &browser->opened_segment;
    }
    browser->page = PAGE_ALLOCATION;
    browser->first_page_row = 0;
}

static struct error *move_in_table(struct browser *browser, int key)
{
    size_t count = browser_row_count(browser), row = browser->tables[browser->pane].selected;
    if (key == PRESS_ENTER && count && browser->pane == PANE_TOP)
        return open_owner(browser);

    if (key == PRESS_ENTER && count) {
        open_allocation(browser, browser_allocation(browser));
    } else if (key == PRESS_BACKSPACE && browser->only_owner != NO_INDEX) {
        browser->only_owner = NO_INDEX;
        browser->pane = PANE_TOP;
    } else if (key == PRESS_UP && !row) {
        browser->is_on_timeline = browser_has_timeline(browser);
    } else if (is_sideways(key) && browser_has_timeline(browser)) {
        move_on_timeline(browser, key);
    } else if (count) {
        browser_select_row(browser, row_after_key(browser, key, row, count));
    }
    return NULL;
}

static void move_in_page(struct browser *browser, int key)
{
    if (key == PRESS_ENTER || key == PRESS_BACKSPACE ||
        (key == PRESS_LEFT && browser->page != PAGE_EVENT))
        browser->page = PAGE_NONE;
    else if (is_sideways(key) && browser->page == PAGE_EVENT)
        time_axis_go(browser->axis, (int64_t)browser->axis->cursor + direction_of(key));
    else
        browser->first_page_row = row_after_key(browser, key, browser->first_page_row, INT32_MAX);
}

struct error *press_move_key(struct browser *browser, int key)
{
    if (key < PRESS_UP && key != PRESS_ENTER && key != PRESS_BACKSPACE)
        return NULL;

    if (browser->page)
        move_in_page(browser, key);
    else if (browser->is_on_timeline)
        move_on_timeline(browser, key);
    else if (pane_is_table(browser->pane))
        return move_in_table(browser, key);
    else
        return browser->pane == PANE_TREE ? move_in_tree(browser, key)
                                          : move_in_flame_graph(browser, key);
    return NULL;
}
