/* The page that ? opens. */
#include "base/utf8.h"
#include "commands/browse/page.h"

enum {
    KEY_CELLS = 11
};

enum need {
    NEEDS_NOTHING,
    NEEDS_SNAPSHOT,
    NEEDS_LOG,
};

/** A row without keys is a heading. */
static const struct {
    enum need need;
    const char *keys, *effect;
} ROWS[] = {
    {NEEDS_NOTHING, NULL, "Keys"},
    {NEEDS_NOTHING, "←↓↑→ hjkl", "Move. Page Up, Page Down, Home and End go further."},
    {NEEDS_LOG, "", "↑ at the top goes to the timeline, and ↓ comes back."},
    {NEEDS_NOTHING, "Enter", "Zoom in, or open a row. Backspace goes one level out."},
    {NEEDS_NOTHING, "Esc", "Close a page, end the search, or undo the zoom"},
    {NEEDS_NOTHING, "1-5 Tab", "Choose the view"},
    {NEEDS_NOTHING, "/ n N", "Search for a regular expression; next and previous match"},
    {NEEDS_LOG, "[ ]  , .", "Move in time by one column, or by one event"},
    {NEEDS_LOG, "+ - 0", "Zoom the timeline in, out, or all the way out"},
    {NEEDS_LOG, "p", "Go to the peak"},
    {NEEDS_LOG, "o O  s S", "Go to the next or previous OOM, or step (its highest point)"},
    {NEEDS_LOG, "< >", "Go to the first or last moment of the selected allocation"},
    {NEEDS_LOG, ":", "Go to any moment: 187, step:2, time:1.5, annotation:NAME, end"},
    {NEEDS_LOG, "e", "Show the stack of the event at the cursor, such as an OOM"},
    {NEEDS_SNAPSHOT, "f F", "Switch the frames: compact, user, python, default, all"},
    {NEEDS_SNAPSHOT, "g G", "Switch the grouping: site, category, phase, step and more"},
    {NEEDS_SNAPSHOT, "d", "Switch the device"},
    {NEEDS_NOTHING, "b", "Show exact numbers, or rounded ones again"},
    {NEEDS_NOTHING, "w", "Save the flame graph as SVG"},
    {NEEDS_NOTHING, "? q", "Show this page; quit"},
    {NEEDS_LOG, NULL, "Marks on the timeline, whose columns each show their highest event"},
    {NEEDS_LOG, "▲ ^ X", "The cursor, the peak, an OOM"},
    {NEEDS_LOG, "┬", "The start of a step; where there are many, of some of them"},
    {NEEDS_LOG, "━", "The life of the selected allocation"},
};

static struct error *write_notes(const struct warnings *notes, struct page_text *page)
{
    for (size_t i = 0; i < notes->list.count; i++) {
        char text[ERROR_MESSAGE_SIZE];
        error_describe(notes->list.items[i], text);
        capitalise(text);
        TRY(page_add(page, STYLE_PLAIN, "  - ", slice_of(text)));
    }
    return NULL;
}

struct error *write_help(const struct browser *browser, struct page_text *page)
{
    enum need met = browser_has_timeline(browser) ? NEEDS_LOG
                    : browser->analysis           ? NEEDS_SNAPSHOT
                                                  : NEEDS_NOTHING;
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        char lead[64] = "";
        if (ROWS[i].need > met)
            continue;
        if (ROWS[i].keys)
            snprintf(lead, sizeof(lead), "  %s%*s", ROWS[i].keys,
                     KEY_CELLS - (int)utf8_width(slice_of(ROWS[i].keys)), "");
        TRY(page_add(page, ROWS[i].keys ? STYLE_PLAIN : STYLE_STRONG, lead,
                     slice_of(ROWS[i].effect)));
    }

    if (browser->notes->list.count || browser->moment_notes.list.count)
        TRY(page_format(page, STYLE_STRONG, "Notes about this file"));
    TRY(write_notes(browser->notes, page));
    return write_notes(&browser->moment_notes, page);
}
