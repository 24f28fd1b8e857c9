#include "commands/browse/search.h"

#include "commands/browse/table.h"

struct error *frame_matches(const struct browser *browser, size_t node, bool *ret)
{
    *ret = false;
    if (!node)
        return NULL;

    struct slice name = flame_tree_name(&browser->graph.tree, node);
    TRY(patterns_match(&browser->search, name.data, ret));
    struct slice shown = label_in_words(name);
    return *ret || shown.data == name.data ? NULL
                                           : patterns_match(&browser->search, shown.data, ret);
}

/** A column counts even if the screen is too narrow for it. */
struct error *row_matches(const struct browser *browser, size_t row, bool *ret)
{
    *ret = false;
    for (const struct table_column *column = table_columns(browser->pane);
         column->field != FIELD_COUNT && !*ret && browser->searched[0]; column++) {
        struct short_label cell;
        if (column->field != FIELD_ADDRESS && column->field < FIELD_CATEGORY)
            continue;
        TRY(table_cell(browser, row, column->field, &cell));
        TRY(patterns_match(&browser->search, cell.text, ret));
    }
    return NULL;
}

struct matches {
    VEC(size_t) list; /* Nodes or rows, in order. */
};

static struct error *find_rows(const struct browser *browser, struct matches *ret)
{
    for (size_t row = 0; row < browser_row_count(browser); row++) {
        bool is_match;
        TRY(row_matches(browser, row, &is_match));
        if (is_match)
            TRY(VEC_PUSH(&ret->list, row));
    }
    return NULL;
}

/** A large tree has each label many times, so each is tried once. */
static struct error *find_frames(const struct browser *browser, struct matches *ret)
{
    AUTO_FREE struct verdict {
        bool is_known, is_match;
    } *verdicts = NULL;
    TRY(ALLOCATE(&verdicts, browser->profile.labels.count));

    const struct flame_tree *tree = &browser->graph.tree;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        struct verdict *verdict = &verdicts[tree->nodes.items[node].label];
        if (!verdict->is_known)
            TRY(frame_matches(browser, node, &verdict->is_match));
        verdict->is_known = true;
        if (verdict->is_match)
            TRY(VEC_PUSH(&ret->list, node));
    }
    return NULL;
}

/** The index of the match after `from`, or before it; for a `direction` of 0, the first. */
static size_t choose_match(const struct matches *matches, size_t from, int direction)
{
    size_t count = matches->list.count, index = 0;
    while (direction && index < count && matches->list.items[index] < from + (direction > 0))
        index++;
    return (index + count - (direction < 0)) % count;
}

static void say_no_match(struct browser *browser)
{
    const char *advice = "";
    if (pane_is_table(browser->pane))
        advice = " The flame graph (1) searches whole stacks.";
    else if (browser->analysis && browser->frames != FRAMES_ALL)
        advice = " Press f for other frames.";
    browser_say(browser, "No match for %s.%s", browser->searched, advice);
}

struct error *search_again(struct browser *browser, int direction)
{
    if (!browser->searched[0]) {
        browser_say(browser, "There is no search yet. Press / to begin one.");
        return NULL;
    }

    bool is_table = pane_is_table(browser->pane);
    AUTO_FREE struct matches matches = {0};
    TRY(is_table ? find_rows(browser, &matches) : find_frames(browser, &matches));
    if (!matches.list.count) {
        say_no_match(browser);
        return NULL;
    }

    struct table_cursor *table = &browser->tables[browser->pane];
    size_t index =
        choose_match(&matches, is_table ? table->selected : browser->graph.selected, direction);
    browser->match = (struct match_place){index + 1, matches.list.count};
    browser->is_on_timeline = false;
    browser->page = PAGE_NONE;
    if (!is_table)
        return frame_cursor_select(&browser->graph, (uint32_t)matches.list.items[index]);
    browser_select_row(browser, matches.list.items[index]);
    return NULL;
}

struct error *search_for(struct browser *browser, const char *expression)
{
    patterns_deinit(&browser->search);
    snprintf(browser->searched, sizeof(browser->searched), "%s", expression);
    if (!expression[0])
        return NULL;

    struct error *err = patterns_add(&browser->search, browser->searched);
    if (!err)
        return search_again(browser, 0);
    browser->searched[0] = '\0';
    return browser_say_error(browser, err);
}
