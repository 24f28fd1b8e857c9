#include "commands/browse/draw.h"

#include "base/utf8.h"
#include "commands/browse/page.h"

enum {
    FEWEST_COLUMNS = 40,
    FEWEST_ROWS = 8,
    FEWEST_ROWS_FOR_TIMELINE = 16,
    MOST_CHART_ROWS = 12,
    STATUS_ROWS = 2,
    WIDE_TABS_COLUMNS = 62,
};

struct title_item {
    const char *key;
    char text[80];
};

static size_t list_settings(const struct browser *browser, struct title_item ret[3])
{
    static const char *const FRAME_NAMES[] = {FRAME_CHOICES(AS_TEXT)};
    if (!browser->analysis)
        return 0;

    ret[0].key = browser->analysis->devices.count > 1 ? "d " : "";
    ret[1].key = "f ";
    ret[2].key = "g ";
    snprintf(ret[0].text, sizeof(ret[0].text), "%s",
             device_name(browser->device->replay.device).text);
    snprintf(ret[1].text, sizeof(ret[1].text), "%s frames", FRAME_NAMES[browser->frames]);
    snprintf(ret[2].text, sizeof(ret[2].text), "by %s", dimension_name(browser->grouping));
    return 3;
}

/** The file's name gives way to the settings, and keeps its end. */
static void draw_title(const struct browser *browser)
{
    struct title_item settings[3];
    size_t count = list_settings(browser, settings);
    int settings_cells = 0;
    for (size_t i = 0; i < count; i++)
        settings_cells += (int)(strlen(settings[i].key) + strlen(settings[i].text)) + 2;

    struct pen pen = pen_for_row(0);
    pen.end = MAX(screen_columns() - settings_cells, 0);
    struct slice name = slice_of(browser->file);
    pen_add(&pen, STYLE_STRONG,
            utf8_width(name) > pen_room(&pen) ? slice_after_last(name, "/") : name);

    pen = (struct pen){0, pen.end, screen_columns()};
    for (size_t i = 0; i < count; i++) {
        pen.column += pen.column ? 2 : 0;
        pen_text(&pen, STYLE_CURSOR, settings[i].key);
        pen_text(&pen, STYLE_PLAIN, settings[i].text);
    }
}

static void draw_tabs(const struct browser *browser, int row)
{
    static const char *const NAMES[] = {PANES(AS_TEXT)};
    struct pen pen = pen_for_row(row);
    for (enum pane pane = 0; pane < browser_pane_count(browser); pane++) {
        bool is_chosen = pane == browser->pane;
        pen_text(&pen, STYLE_MUTED, "─");
        if (is_chosen) {
            pen_format(&pen, browser->is_on_timeline ? STYLE_STRONG : STYLE_SELECTED, "[%d %s]",
                       (int)pane + 1, NAMES[pane]);
            continue;
        }
        pen_format(&pen, STYLE_CURSOR, " %d ", (int)pane + 1);
        if (screen_columns() >= WIDE_TABS_COLUMNS)
            pen_format(&pen, STYLE_PLAIN, "%s ", NAMES[pane]);
    }

    size_t notes = browser->notes->list.count + browser->moment_notes.list.count;
    char hint[48] = "";
    if (notes)
        snprintf(hint, sizeof(hint), " %zu note%s: see ? ", notes, plural(notes));
    size_t hint_cells = strlen(hint) < pen_room(&pen) ? strlen(hint) : 0;
    while (pen_room(&pen) > hint_cells)
        pen_text(&pen, STYLE_MUTED, "─");
    pen_text(&pen, STYLE_MUTED, hint);
}

static struct error *draw_page(struct browser *browser, struct area area)
{
    CLEANUP(page_text_deinit) struct page_text page = {.columns = (size_t)screen_columns() - 1};
    TRY(browser->page == PAGE_HELP ? write_help(browser, &page) : write_stacks(browser, &page));

    size_t count = page.lines.count, rows = (size_t)area.rows;
    size_t first = browser->first_page_row = MIN(browser->first_page_row, count - MIN(count, rows));
    for (size_t i = 0; i < rows && first + i < count; i++) {
        struct pen pen = pen_for_row(area.top + (int)i);
        const struct page_line *line = &page.lines.items[first + i];
        if (i + 1 == rows && first + rows < count)
            pen_format(&pen, STYLE_MUTED, "↓ %zu more lines", count - first - i);
        else
            pen_add(&pen, line->style, line->text);
    }
    return NULL;
}

static struct error *draw_pane(struct browser *browser, struct area area)
{
    browser->pane_rows = area.rows;
    if (browser->page)
        return draw_page(browser, area);
    if (pane_is_table(browser->pane))
        return draw_table(browser, area);

    struct graph caption = browser_caption(browser);
    const char *empty_message = graph_empty_message(&caption);
    if (!empty_message)
        return browser->pane == PANE_TREE ? draw_tree(browser, area)
                                          : draw_flame_graph(browser, area);
    struct pen pen = pen_for_row(area.top);
    pen_text(&pen, STYLE_PLAIN, empty_message);
    return NULL;
}

/** What is left of the timeline where there is no room or no log: its line of figures. */
static int timeline_rows(const struct browser *browser)
{
    if (!browser->analysis)
        return 0;
    if (!browser_has_timeline(browser) || screen_rows() < FEWEST_ROWS_FOR_TIMELINE)
        return 1;
    return MIN(screen_rows() / 6, MOST_CHART_ROWS) + ROWS_BELOW_CHART;
}

static struct error *draw_parts(struct browser *browser)
{
    int top = 1, bottom = screen_rows() - STATUS_ROWS;
    draw_title(browser);
    if (browser->page != PAGE_HELP) {
        int rows = timeline_rows(browser);
        if (rows)
            TRY(draw_timeline(browser, (struct area){top, rows}));
        draw_tabs(browser, top + rows);
        top += rows + 1;
    }
    TRY(draw_pane(browser, (struct area){top, bottom - top}));
    return draw_status(browser, (struct area){bottom, STATUS_ROWS});
}

struct error *draw_browser(struct browser *browser)
{
    screen_erase();
    struct pen pen = pen_for_row(0);
    if (screen_columns() < FEWEST_COLUMNS || screen_rows() < FEWEST_ROWS)
        pen_format(&pen, STYLE_PLAIN, "Too small: it needs %dx%d.", FEWEST_COLUMNS, FEWEST_ROWS);
    else
        TRY(draw_parts(browser));
    screen_show();
    return NULL;
}
