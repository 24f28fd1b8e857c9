#include "commands/browse/keys.h"

#include "commands/browse/jumps.h"
#include "commands/browse/moves.h"
#include "commands/browse/prompt.h"
#include "commands/browse/screen.h"
#include "commands/browse/search.h"

#define TIME_KEYS "[],.+=-0poOsS<>:e"
#define SNAPSHOT_KEYS "fFgGd"

static bool is_among(int key, const char *keys)
{
    return key > 0 && key < PRESS_BACKSPACE && strchr(keys, key);
}

/** The one after `index`, or before it, in a circle. */
static size_t rotate(size_t index, size_t count, bool is_backward)
{
    return (index + (is_backward ? count - 1 : 1)) % count;
}

static void toggle_page(struct browser *browser, enum page page)
{
    browser->page = browser->page == page ? PAGE_NONE : page;
    browser->first_page_row = 0;
}

static void press_time_key(struct browser *browser, int key)
{
    struct time_axis *axis = browser->axis;
    int direction = is_among(key, "[,OS<") ? -1 : 1;
    if (is_among(key, "[]"))
        time_axis_go_by_column(axis, direction);
    else if (is_among(key, ",."))
        time_axis_go(axis, (int64_t)axis->cursor + direction);
    else if (is_among(key, "+=-"))
        time_axis_zoom(axis, key != '-');
    else if (key == '0')
        time_axis_show_all(axis);
    else if (key == 'p')
        jump_to_peak(browser);
    else if (is_among(key, "oO"))
        jump_to_oom(browser, direction);
    else if (is_among(key, "sS"))
        jump_to_step(browser, direction);
    else if (is_among(key, "<>"))
        jump_to_end_of_life(browser, direction);
    else if (key == ':')
        prompt_open(browser, PROMPT_MOMENT);
    else
        toggle_page(browser, PAGE_EVENT);
}

static void switch_frames(struct browser *browser, bool is_backward)
{
    static const enum frame_choice ORDER[FRAME_CHOICE_COUNT] = {
        FRAMES_COMPACT, FRAMES_USER, FRAMES_PYTHON, FRAMES_DEFAULT, FRAMES_ALL};
    size_t index = 0;
    while (ORDER[index] != browser->frames)
        index++;
    browser->frames = ORDER[rotate(index, FRAME_CHOICE_COUNT, is_backward)];
}

/** Whether the file tells allocations apart by it. */
static bool offers_grouping(const struct browser *browser, enum dimension dimension)
{
    const struct spans *spans = browser->device->spans;
    switch (dimension) {
    case BY_SITE:
    case BY_CATEGORY:
    case BY_PHASE:
        return true;
    case BY_STEP:
        return spans->steps.count;
    case BY_ANNOTATION:
        return spans->annotations.count;
    case BY_LABEL:
        return spans->label_of;
    case BY_STREAM:
    case BY_POOL:
        return snapshot_has_layout(browser->analysis->snapshot);
    default:
        return false;
    }
}

static void switch_grouping(struct browser *browser, bool is_backward)
{
    do
        browser->grouping = (enum dimension)rotate(browser->grouping, DIMENSION_COUNT, is_backward);
    while (!offers_grouping(browser, browser->grouping));
    browser->only_owner = NO_INDEX;
    browser->tables[PANE_TOP].selected = 0;
    if (browser->pane >= PANE_ALLOCATIONS)
        browser_say(browser, "The flame graph (1), the tree (2) and the top (3) are now by %s.",
                    dimension_name(browser->grouping));
}

static void switch_device(struct browser *browser)
{
    size_t count = browser->analysis->devices.count;
    if (count == 1) {
        browser_say(browser, "The file has only this device.");
        return;
    }
    browser_choose_device(browser, rotate((size_t)(browser->axis - browser->axes), count, false));
    browser->page = PAGE_NONE;
}

static void press_snapshot_key(struct browser *browser, int key)
{
    if (is_among(key, "fF"))
        switch_frames(browser, key == 'F');
    else if (is_among(key, "gG"))
        switch_grouping(browser, key == 'G');
    else
        switch_device(browser);
}

static void choose_pane(struct browser *browser, size_t pane)
{
    if (pane >= browser_pane_count(browser)) {
        browser_say(browser, browser->analysis ? "This file has no segments, and so no pins."
                                               : "Folded text has only stacks.");
        return;
    }
    browser->pane = (enum pane)pane;
    browser->page = PAGE_NONE;
    browser->only_owner = NO_INDEX;
    browser->is_on_timeline = false;
}

/** Undoes one thing at a time, the latest kind first. */
static struct error *go_back(struct browser *browser)
{
    if (browser->page)
        browser->page = PAGE_NONE;
    else if (browser->searched[0])
        return search_for(browser, "");
    else if (browser->pane == PANE_ALLOCATIONS && browser->only_owner != NO_INDEX)
        choose_pane(browser, PANE_TOP);
    else if (!pane_is_table(browser->pane) && browser->graph.zoom_path.names.count)
        return frame_cursor_zoom(&browser->graph, 0);
    else if (browser_has_timeline(browser))
        time_axis_show_all(browser->axis);
    return NULL;
}

static int arrow_of(int key)
{
    static const int ARROWS[PRESS_NOTHING] = {['h'] = PRESS_LEFT,
                                              ['j'] = PRESS_DOWN,
                                              ['k'] = PRESS_UP,
                                              ['l'] = PRESS_RIGHT,
                                              [' '] = PRESS_PAGE_DOWN};
    return key < PRESS_NOTHING && ARROWS[key] ? ARROWS[key] : key;
}

static struct error *press_general_key(struct browser *browser, int key)
{
    if (key == PRESS_ESCAPE || (key == 'q' && browser->page))
        return go_back(browser);
    if (is_among(key, "nN"))
        return search_again(browser, key == 'n' ? 1 : -1);

    if (key == 'q')
        browser->is_done = true;
    else if (key == '?')
        toggle_page(browser, PAGE_HELP);
    else if (key == 'b')
        browser->shows_bytes = !browser->shows_bytes;
    else if (is_among(key, "/w"))
        prompt_open(browser, key == '/' ? PROMPT_SEARCH : PROMPT_SAVE);
    else if (key >= '1' && key < '1' + PANE_COUNT)
        choose_pane(browser, (size_t)(key - '1'));
    else if (key == PRESS_TAB || key == PRESS_BACK_TAB)
        choose_pane(browser, rotate(browser->pane, browser_pane_count(browser), key != PRESS_TAB));
    else
        return press_move_key(browser, arrow_of(key));
    return NULL;
}

bool only_moves_in_time(const struct browser *browser, int key)
{
    bool is_sideways = arrow_of(key) == PRESS_LEFT || arrow_of(key) == PRESS_RIGHT;
    bool arrows_move_in_time =
        !browser->page && (browser->is_on_timeline || pane_is_table(browser->pane));
    return browser_has_timeline(browser) && !browser->prompt &&
           (is_among(key, "[],.sS") || (is_sideways && arrows_move_in_time));
}

struct error *press_key(struct browser *browser, const struct options *options, int key)
{
    browser->is_done = key == PRESS_STOP;
    if (key == PRESS_STOP || key == PRESS_NOTHING)
        return NULL;

    browser->message[0] = '\0';
    browser->match.number = 0;
    if (browser->prompt)
        return prompt_press_key(browser, options, key);

    if (is_among(key, TIME_KEYS SNAPSHOT_KEYS) && !browser->analysis)
        browser_say(browser, "Folded text has only stacks.");
    else if (is_among(key, TIME_KEYS) && !browser_has_timeline(browser))
        browser_say(browser, "The file has no log of %s, only its final state.",
                    device_name(browser->device->replay.device).text);
    else if (is_among(key, TIME_KEYS))
        press_time_key(browser, key);
    else if (is_among(key, SNAPSHOT_KEYS))
        press_snapshot_key(browser, key);
    else
        return press_general_key(browser, key);
    return NULL;
}
