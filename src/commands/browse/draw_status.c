/* The last two rows: what is selected, or a message or a prompt; and the main keys. */
#include "base/utf8.h"
#include "commands/browse/draw.h"
#include "write/short_label.h"

enum {
    MOST_HINTS = 16,
    GAP_CELLS = 2,
};

struct hints {
    struct hint {
        const char *key, *effect;
    } list[MOST_HINTS];
    size_t count;
};

static void add_hint(struct hints *hints, const char *key, const char *effect)
{
    hints->list[hints->count++] = (struct hint){key, effect};
}

static void add_prompt_hints(const struct browser *browser, struct hints *hints)
{
    if (browser->prompt == PROMPT_REPLACE) {
        add_hint(hints, "y", "replace it");
        add_hint(hints, "n", "choose another name");
    } else {
        add_hint(hints, "Enter", browser->prompt == PROMPT_SAVE ? "save" : "go");
        add_hint(hints, "Ctrl-U", "clear");
    }
    add_hint(hints, "Esc", "cancel");
}

static void add_page_hints(const struct browser *browser, struct hints *hints)
{
    add_hint(hints, "Esc", "back");
    add_hint(hints, "↑↓", "scroll");
    if (browser->page == PAGE_EVENT)
        add_hint(hints, "←→", "event");
    if (browser->page != PAGE_HELP)
        add_hint(hints, "f", "frames");
    if (browser->page == PAGE_ALLOCATION && browser_has_timeline(browser))
        add_hint(hints, "<>", "its first, last moment");
}

/** The most useful come first, as a narrow screen loses the last. */
static void add_main_hints(const struct browser *browser, struct hints *hints)
{
    if (browser->is_on_timeline) {
        add_hint(hints, "←→", "time");
        add_hint(hints, "↓", "select");
    } else if (pane_is_table(browser->pane)) {
        add_hint(hints, "Enter", browser->pane == PANE_TOP ? "list" : "stacks");
    } else {
        add_hint(hints, "Enter", "zoom");
    }

    if (browser->searched[0])
        add_hint(hints, "n", "next");
    else if (!browser->is_on_timeline &&
             (pane_is_table(browser->pane) ? browser->only_owner != NO_INDEX
                                           : browser->graph.zoom != 0))
        add_hint(hints, "Esc", "back");
    add_hint(hints, "/", "search");

    if (browser_has_timeline(browser)) {
        add_hint(hints, "p", "peak");
        if (browser->axis->curve.ooms.count)
            add_hint(hints, "o", "OOM");
        if (browser->device->spans->steps.count)
            add_hint(hints, "s", "step");
        add_hint(hints, browser->is_on_timeline ? "+-" : "[]",
                 browser->is_on_timeline ? "zoom" : "time");
    }
    add_hint(hints, "w", "save");
    if (browser_has_timeline(browser)) {
        add_hint(hints, ",.", "one event");
        add_hint(hints, ":", "go to");
    }
    add_hint(hints, "b", "exact");
}

static size_t cells_of(struct hint hint)
{
    return utf8_width(slice_of(hint.key)) + 1 + strlen(hint.effect) + GAP_CELLS;
}

static void draw_hint(struct pen *pen, struct hint hint)
{
    pen_text(pen, STYLE_CURSOR, hint.key);
    pen_format(pen, STYLE_PLAIN, " %s%*s", hint.effect, GAP_CELLS, "");
}

static void draw_hints(const struct browser *browser, struct pen pen)
{
    static const struct hint HELP = {"?", "keys"}, QUIT = {"q", "quit"};
    struct hints hints = {0};
    if (browser->prompt)
        add_prompt_hints(browser, &hints);
    else if (browser->page)
        add_page_hints(browser, &hints);
    else
        add_main_hints(browser, &hints);

    bool is_main = !browser->prompt && !browser->page;
    size_t kept = is_main ? cells_of(HELP) + cells_of(QUIT) : 0;
    for (size_t i = 0;
         i < hints.count && cells_of(hints.list[i]) + kept <= pen_room(&pen) + GAP_CELLS; i++)
        draw_hint(&pen, hints.list[i]);
    if (is_main) {
        draw_hint(&pen, HELP);
        draw_hint(&pen, QUIT);
    }
}

/** Of long text it shows the end, where the typing is. */
static void draw_prompt(const struct browser *browser, struct pen pen)
{
    static const char *const QUESTIONS[] = {[PROMPT_SEARCH] = "Search for: ",
                                            [PROMPT_MOMENT] = "Go to (187, step:2, time:1.5): ",
                                            [PROMPT_SAVE] = "Save the flame graph as: ",
                                            [PROMPT_REPLACE] = "This file exists. Replace it? "};
    pen_text(&pen, browser->prompt == PROMPT_REPLACE ? STYLE_ALERT : STYLE_STRONG,
             QUESTIONS[browser->prompt]);

    struct slice text = slice_of(browser->typed);
    for (uint32_t skipped; text.length && utf8_width(text) >= pen_room(&pen);)
        text = slice_from(text, utf8_decode(text, &skipped));
    pen_add(&pen, STYLE_PLAIN, text);
    if (browser->prompt != PROMPT_REPLACE)
        pen_text(&pen, STYLE_SELECTED, " ");
}

static struct error *draw_selected_frame(const struct browser *browser, struct pen pen)
{
    const struct frame_cursor *graph = &browser->graph;
    const struct flame_node *node = &graph->tree.nodes.items[graph->selected];
    struct graph caption = browser_caption(browser);
    if (graph_empty_message(&caption))
        return NULL;

    bool has_units = graph_has_units(&caption) && !browser->shows_bytes;
    pen_format(&pen, STYLE_STRONG, "%s%s%s", browser_weight(browser, node->total).text,
               has_units ? "" : " ", has_units ? "" : graph_count_name(&caption));
    pen_format(&pen, STYLE_PLAIN, "  %s  ",
               percent_format(graph_share(&caption, node->total), 1).text);
    if (browser->profile.is_differential)
        pen_format(&pen, STYLE_PLAIN, "%s  ", graph_format_change(&caption, node).text);

    CLEANUP(buffer_deinit) struct buffer scratch = {0}, fitted = {0};
    struct label_forms forms;
    struct slice name;
    TRY(label_forms(&graph->tree, graph->selected, &scratch, &forms));
    TRY(label_fit(&forms, pen_room(&pen), 0, &fitted, &name));
    pen_add(&pen, STYLE_PLAIN, name);
    if (forms.hint[0])
        pen_format(&pen, STYLE_MUTED, "  %s", forms.hint);
    return NULL;
}

static void draw_selected_row(const struct browser *browser, struct pen pen)
{
    size_t row = browser->tables[browser->pane].selected, count = browser_row_count(browser);
    const struct allocation_row *selected = browser_allocation(browser);
    if (!count)
        return;

    pen_format(&pen, STYLE_MUTED, "%s of %s  ", count_format(row + 1).text,
               count_format(count).text);
    pen_format(&pen, STYLE_STRONG, "%s bytes",
               count_format(selected ? selected->size : browser->sites.items[row].bytes).text);
    if (!selected) {
        pen_format(&pen, STYLE_PLAIN, "  %s", short_label_of(browser->sites.items[row].name).text);
        return;
    }

    if (row_is_made_in_log(selected))
        pen_format(&pen, STYLE_PLAIN, ", made at event %d", (int)selected->allocation->born);
    if (row_is_freed_in_log(selected))
        pen_format(&pen, STYLE_PLAIN, ", freed at event %d", (int)selected->allocation->released);
}

static void draw_column_size(const struct time_axis *axis, struct pen pen)
{
    struct span events = time_axis_events(axis, time_axis_column(axis, axis->cursor));
    if (events.last > events.first)
        pen_format(&pen, STYLE_MUTED, "This column has %s events. The keys , and . move by one.",
                   count_format((uint64_t)(events.last - events.first) + 1).text);
}

/** A long message also takes the row of the keys. */
static void draw_message(const struct browser *browser, struct area area)
{
    struct slice rest = slice_of(browser->message);
    for (int i = 0; i < area.rows; i++) {
        struct pen pen = pen_for_row(area.top + i);
        if (rest.length)
            pen_add(&pen, STYLE_STRONG, utf8_take_line(&rest, pen_room(&pen)));
        else
            draw_hints(browser, pen);
    }
}

struct error *draw_status(const struct browser *browser, struct area area)
{
    if (browser->message[0]) {
        draw_message(browser, area);
        return NULL;
    }

    struct pen pen = pen_for_row(area.top);
    draw_hints(browser, pen_for_row(area.top + 1));
    if (browser->match.number)
        pen_format(&pen, STYLE_PLAIN, "Match %zu of %zu:  ", browser->match.number,
                   browser->match.count);

    if (browser->prompt)
        draw_prompt(browser, pen);
    else if (browser->page)
        return NULL;
    else if (browser->is_on_timeline)
        draw_column_size(browser->axis, pen);
    else if (pane_is_table(browser->pane))
        draw_selected_row(browser, pen);
    else
        return draw_selected_frame(browser, pen);
    return NULL;
}
