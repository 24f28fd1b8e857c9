/* A table: a sentence with its total, the headings, and the rows that fit. */
#include "base/utf8.h"
#include "commands/browse/draw.h"
#include "commands/browse/search.h"
#include "commands/browse/table.h"
#include "write/bar.h"

enum {
    HEAD_ROWS = 2,
    GAP_CELLS = 2,
};

/** The cells of each field; 0 for one that is left out. */
struct widths {
    int of[FIELD_COUNT];
};

static int usual_width(const struct browser *browser, enum field field)
{
    const struct replay *replay = &browser->device->replay;
    switch (field) {
    case FIELD_SHARE:
        return (int)strlen("100.0%");
    case FIELD_BAR:
        return BAR_CELLS;
    case FIELD_BLOCKS:
        return (int)MAX(strlen("blocks"), strlen(count_format(browser->sites.total_blocks).text));
    case FIELD_ADDRESS:
        return (int)strlen("0x7f3a00000000");
    case FIELD_EVENT:
    case FIELD_FREED_EVENT:
        return MAX((int)strlen("event"), snprintf(NULL, 0, "%d", (int)replay->event_count));
    case FIELD_CATEGORY:
        return (int)strlen("optimizer_state");
    default:
        return (int)MAX(strlen("1023.9 MiB"),
                        strlen(browser_size(browser, browser->view.totals.reserved).text));
    }
}

/** A figure is never cut, so its column is as wide as the widest of the rows that are shown. */
static struct error *measure_field(const struct browser *browser, enum field field, size_t first,
                                   size_t end, int *ret)
{
    *ret = usual_width(browser, field);
    for (size_t row = first; row < end; row++) {
        struct short_label cell;
        TRY(table_cell(browser, row, field, &cell));
        *ret = MAX(*ret, (int)utf8_width(slice_of(cell.text)));
    }
    return NULL;
}

static struct error *plan_widths(const struct browser *browser, size_t first, size_t end,
                                 struct widths *ret)
{
    int room = screen_columns() + GAP_CELLS, names = 0;
    *ret = (struct widths){0};
    for (const struct table_column *column = table_columns(browser->pane);
         column->field != FIELD_COUNT; column++) {
        int *width = &ret->of[column->field];
        if (screen_columns() < column->narrowest)
            continue;
        if (column->field < FIELD_OWNER)
            TRY(measure_field(browser, column->field, first, end, width));
        else
            *width = 1;
        names += column->field >= FIELD_OWNER;
        room -= *width + GAP_CELLS;
    }

    for (enum field field = FIELD_OWNER; field < FIELD_COUNT && names; field++)
        ret->of[field] += ret->of[field] ? MAX(room, 0) / names : 0;
    return NULL;
}

static struct slice without_usual_namespaces(struct slice name)
{
    static const char *const NAMESPACES[] = {
        "torch::", "autograd::", "generated::", "at::", "native::", "c10::"};
    for (size_t i = 0; i < COUNT_OF(NAMESPACES); i++) {
        if (slice_starts_with(name, NAMESPACES[i]))
            name = slice_from(name, strlen(NAMESPACES[i]));
    }
    return name;
}

/** A name that is too long keeps its file and line, or in C++ its class. */
static struct error *draw_cell(struct pen *pen, enum style style, enum field field, int width,
                               const char *text)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0}, fitted = {0};
    struct slice shown = slice_of(text);
    int end = pen->column + width;
    if (field >= FIELD_OWNER) {
        struct label_forms forms;
        TRY(label_forms_of(shown, KIND_USER, KIND_USER, &scratch, &forms));
        forms.core = without_usual_namespaces(forms.core);
        TRY(label_fit(&forms, (size_t)width, 0, &fitted, &shown));
    } else if (field != FIELD_CATEGORY) {
        pen_fill(pen, style, end - (int)utf8_width(shown));
    }

    pen_add(pen, field == FIELD_BAR ? STYLE_CHART : style, shown);
    pen_fill(pen, style, end + GAP_CELLS);
    return NULL;
}

static struct error *draw_headings(const struct browser *browser, const struct widths *widths,
                                   struct pen pen)
{
    for (const struct table_column *column = table_columns(browser->pane);
         column->field != FIELD_COUNT; column++) {
        if (widths->of[column->field])
            TRY(draw_cell(&pen, STYLE_MUTED, column->field, widths->of[column->field],
                          column->heading ? column->heading : dimension_name(browser->grouping)));
    }
    return NULL;
}

static struct error *draw_row(const struct browser *browser, const struct widths *widths,
                              size_t row, struct pen pen)
{
    bool is_match;
    TRY(row_matches(browser, row, &is_match));
    enum style style =
        style_of_row(browser, row == browser->tables[browser->pane].selected, is_match);

    for (const struct table_column *column = table_columns(browser->pane);
         column->field != FIELD_COUNT; column++) {
        struct short_label cell;
        if (!widths->of[column->field])
            continue;
        TRY(table_cell(browser, row, column->field, &cell));
        TRY(draw_cell(&pen, style, column->field, widths->of[column->field], cell.text));
    }
    pen_fill(&pen, style, pen.end);
    return NULL;
}

static struct error *draw_total(const struct browser *browser, struct pen pen)
{
    const struct allocation_list *list = &browser->allocations;
    bool is_top = browser->pane == PANE_TOP;
    uint64_t count = is_top ? browser->sites.total_blocks : list->rows.count;
    struct number_text bytes = browser_size(browser, is_top ? browser->sites.total : list->bytes);

    if (browser->pane == PANE_PINS && !count) {
        pen_text(&pen, STYLE_PLAIN, "No live block keeps free memory from the driver.");
    } else if (browser->pane == PANE_PINS) {
        pen_format(&pen, STYLE_PLAIN, "%s live block%s keep%s %s of free memory from the driver.",
                   count_format(count).text, plural(count), count == 1 ? "s" : "", bytes.text);
    } else if (is_top || browser->only_owner == NO_INDEX) {
        pen_format(&pen, STYLE_PLAIN, "%s in %s %s%s.", bytes.text, count_format(count).text,
                   is_top ? "block" : "allocation", plural(count));
    } else {
        struct owner_names *names;
        TRY(analysis_names(browser->analysis, browser->grouping, &names));
        pen_format(&pen, STYLE_PLAIN, "%s allocation%s of the %s %s", count_format(count).text,
                   plural(count), dimension_name(browser->grouping),
                   short_label_of(owner_text(names, browser->only_owner)).text);
    }
    return NULL;
}

struct error *draw_table(struct browser *browser, struct area area)
{
    size_t count = browser_row_count(browser), *first = &browser->first_rows[browser->pane];
    int rows = area.rows - HEAD_ROWS;
    scroll_to(first, browser->tables[browser->pane].selected, count, rows);
    size_t end = MIN(*first + (size_t)rows, count);

    TRY(draw_total(browser, pen_for_row(area.top)));
    if (!count)
        return NULL;

    struct widths widths;
    TRY(plan_widths(browser, *first, end, &widths));
    TRY(draw_headings(browser, &widths, pen_for_row(area.top + 1)));
    for (size_t row = *first; row < end; row++)
        TRY(draw_row(browser, &widths, row,
                     pen_for_row(area.top + HEAD_ROWS + (int)(row - *first))));
    return NULL;
}
