/*
 * Aligns a table in the terminal's width. If it is too wide, it loses its bars first. Cells that
 * still do not fit go on a line below their row, each after its column's title.
 */
#include "base/utf8.h"
#include "write/bar.h"
#include "write/table/internal.h"

enum {
    ALIGNED_ROWS = 4096, /* A longer table is written in parts, and its columns only ever widen. */
    COLUMN_GAP = 2,
};

static size_t waiting_rows(const struct report *report)
{
    return report->cell_widths.count / MAX(report->table.column_count, (size_t)1);
}

static size_t cell_width(const struct report *report, size_t row, size_t column)
{
    return report->cell_widths.items[row * report->table.column_count + column];
}

static bool is_bar(const struct report *report, size_t column)
{
    return report->layout.bars & BIT(column);
}

/** The widest cell that takes at most `room`. `ret` is whether enough of them do. */
static size_t widest_within(const struct report *report, size_t column, size_t room, bool *ret)
{
    size_t widest = is_bar(report, column) ? BAR_CELLS : 0, fitting = 0, others = 0;
    for (size_t row = 0; row < waiting_rows(report); row++) {
        size_t width = cell_width(report, row, column);
        bool is_header = row == 0 && !report->layout.is_set;
        widest = width <= room ? MAX(widest, width) : widest;
        fitting += width && width <= room && !is_header;
        others += width > room;
    }
    *ret = !others || (report->table.columns[column].is_text && fitting >= others);
    return widest;
}

/** A last column of text that follows another only adds detail, so the bars do not yield to it. */
static bool has_room_for_bars(const struct report *report)
{
    size_t end = 0, needed = 0;
    bool follows_text = false, all_fit;
    for (size_t i = 0; i < report->table.column_count; i++) {
        if (!shows_column(report, i))
            continue;

        bool is_text = report->table.columns[i].is_text && !is_bar(report, i);
        size_t before = end;
        end += widest_within(report, i, SIZE_MAX, &all_fit) + COLUMN_GAP;
        needed = is_text && follows_text ? before : end;
        follows_text = is_text;
    }
    return needed <= report->width + COLUMN_GAP;
}

static void set_layout(struct report *report)
{
    struct text_layout *layout = &report->layout;
    size_t widest_indent = report->width * 3 / 5;
    if (!layout->is_set) {
        layout->has_bars = has_room_for_bars(report);
        layout->first_below = report->table.column_count;
    }

    for (size_t i = 0, start = 0; i < layout->first_below; i++) {
        if (!shows_column(report, i) || (is_bar(report, i) && !layout->has_bars))
            continue;

        bool fits;
        size_t room = start ? report->width - MIN(report->width, start) : SIZE_MAX;
        size_t widest = widest_within(report, i, room, &fits);
        if (!fits && !layout->is_set) {
            layout->first_below = i;
            break;
        }

        /* A line below begins under the second column, or under a later one of text if that is
         * near. */
        bool is_near_text =
            report->table.columns[i].is_text && !is_bar(report, i) && start <= widest_indent;
        if (!layout->is_set && (!layout->indent || is_near_text))
            layout->indent = start;
        layout->widths[i] = MAX(layout->widths[i], widest);
        start += layout->widths[i] ? layout->widths[i] + COLUMN_GAP : 0;
    }
    layout->indent = MAX(MIN(layout->indent, widest_indent), (size_t)COLUMN_GAP);
}

static size_t widest_word(struct slice text)
{
    size_t widest = 0;
    while (text.length) {
        size_t width = utf8_width(slice_split(&text, ' '));
        widest = MAX(widest, width);
    }
    return widest;
}

/** `*used` is how far the present line goes, or 0 if none is begun. */
static void write_below(struct report *report, const char *title, struct slice text, size_t *used)
{
    buffer_truncate(&report->scratch, 0);
    buffer_add_text(&report->scratch, title);
    buffer_add_text(&report->scratch, title[0] ? ": " : "");
    buffer_add(&report->scratch, text);
    text = report_contents(report, &report->scratch);

    size_t width = utf8_width(text);
    if (*used && *used + COLUMN_GAP + width <= report->width) {
        output_repeat(report->out, " ", COLUMN_GAP);
        output_add(report->out, text);
        *used += COLUMN_GAP + width;
        return;
    }

    output_text(report->out, *used ? "\n" : "");
    size_t indent = report->layout.indent;
    *used = indent + width <= report->width ? indent + width : 0;
    if (*used) {
        output_repeat(report->out, " ", indent);
        output_begin_line(report->out, text);
    } else {
        report_wrap(report, "", indent + widest_word(text) <= report->width ? indent : COLUMN_GAP,
                    text, report->width);
    }
}

/** Returns the first column whose cell is not written. */
static size_t write_line(struct report *report, size_t row, const struct slice *cells)
{
    const struct text_layout *layout = &report->layout;
    size_t column = 0, spaces = 0;
    for (bool is_first = true; column < layout->first_below; column++) {
        size_t width = cell_width(report, row, column);
        if (is_bar(report, column) && !layout->has_bars)
            continue;
        if (width > layout->widths[column])
            break;

        /* Spaces are written only before more text, so that no line ends in any. */
        size_t padding = layout->widths[column] - width;
        bool is_text = report->table.columns[column].is_text;
        spaces += is_text ? 0 : padding;
        if (cells[column].length) {
            output_repeat(report->out, " ", spaces);
            (is_first ? output_begin_line : output_add)(report->out, cells[column]);
            is_first = false;
            spaces = 0;
        }
        spaces += (is_text ? padding : 0) + (layout->widths[column] ? COLUMN_GAP : 0);
    }
    output_text(report->out, "\n");
    return column;
}

static void write_row(struct report *report, size_t row, struct slice *waiting)
{
    struct slice cells[MAX_COLUMNS];
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        cells[i] = i < report->table.column_count ? slice_split(waiting, '\0') : slice_of("");

    size_t column = write_line(report, row, cells), used = 0;
    bool is_header = row == 0 && !report->layout.is_set;
    for (; !is_header && column < report->table.column_count; column++) {
        if (cells[column].length && !is_bar(report, column))
            write_below(report, report->table.columns[column].title, cells[column], &used);
    }
    output_text(report->out, used ? "\n" : "");
}

void text_table_flush(struct report *report)
{
    struct slice waiting = report_contents(report, &report->cells);
    if (report->cell_widths.count && !report->failure) {
        set_layout(report);
        for (size_t row = 0; row < waiting_rows(report); row++)
            write_row(report, row, &waiting);
        report->layout.is_set = true;
    }
    buffer_truncate(&report->cells, 0);
    report->cell_widths.count = 0;
}

void text_table_add_row(struct report *report, const struct cell *cells)
{
    if (!report->failure)
        report->failure = VEC_RESERVE(&report->cell_widths, report->table.column_count);
    if (report->failure)
        return;

    for (size_t i = 0; i < report->table.column_count; i++) {
        struct slice text = shows_column(report, i) ? report_spell(report, cells[i]) : slice_of("");
        while (slice_ends_with(text, " "))
            text.length--;
        buffer_add(&report->cells, text);
        buffer_add_byte(&report->cells, '\0');
        report->cell_widths.items[report->cell_widths.count++] = utf8_width(text);
        report->layout.bars |= cells[i].kind == CELL_BAR ? BIT(i) : 0;
    }
    if (waiting_rows(report) == ALIGNED_ROWS)
        text_table_flush(report);
}
