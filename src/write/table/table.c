#include "write/table/cell.h"
#include "write/table/internal.h"

enum {
    CSV_BATCH_BYTES = 64 << 10
};

static bool format_has_column(const struct report *report, const struct column *column)
{
    if (report_is_for_people(report))
        return column->title;
    return column->key &&
           (report->format == REPORT_JSON ? report->table.key != NULL : report->table.is_main);
}

static const char *class_of(const struct column *column, struct cell cell)
{
    if (cell.kind == CELL_CHANGE && cell.index)
        return cell.index > 0 ? " class=\"number up\"" : " class=\"number down\"";
    if (!column->title[0] && (cell.kind == CELL_BAR || !cell.text.length))
        return " class=\"drawn\"";
    return column->is_text ? "" : " class=\"number\"";
}

static void add_html_line(struct report *report, const struct cell *cells, const char *element)
{
    output_text(report->out, "<tr>");
    for (size_t i = 0; i < report->table.column_count; i++) {
        if (!shows_column(report, i))
            continue;

        /* The style sheet picks by title the columns that a narrow screen does without. */
        const struct column *column = &report->table.columns[i];
        output_format(report->out, "<%s%s data-of=\"%s\"", element, class_of(column, cells[i]),
                      column->title);
        if (cells[i].kind == CELL_BYTES)
            output_format(report->out, " title=\"%s\"", exact_size_format(cells[i].number).text);
        else if (cells[i].kind == CELL_CHANGE)
            output_format(report->out, " title=\"%s\"", exact_change_format(cells[i].index).text);
        output_format(report->out, ">%s</%s>", report_spell(report, cells[i]).data, element);
    }
    output_text(report->out, "</tr>\n");
}

static void add_markdown_line(struct report *report, const struct cell *cells)
{
    const char *joint = "| ";
    for (size_t i = 0; i < report->table.column_count; i++) {
        if (!shows_column(report, i))
            continue;
        output_text(report->out, joint);
        output_add(report->out, report_spell(report, cells[i]));
        joint = " | ";
    }
    output_text(report->out, " |\n");
}

static void flush_csv(struct report *report)
{
    output_add(report->out, report_contents(report, &report->cells));
    buffer_truncate(&report->cells, 0);
}

static void add_line(struct report *report, const struct cell *cells)
{
    if (report->format == REPORT_TEXT) {
        text_table_add_row(report, cells);
    } else if (report->format == REPORT_MARKDOWN) {
        add_markdown_line(report, cells);
    } else {
        add_csv_line(&report->cells, cells, report->shown_columns);
        if (report->cells.bytes.count >= CSV_BATCH_BYTES)
            flush_csv(report);
    }
}

static void add_header(struct report *report)
{
    struct cell cells[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < report->table.column_count; i++) {
        const struct column *column = &report->table.columns[i];
        const char *name = report->format == REPORT_CSV ? column->key : column->title;
        cells[i] = TEXT_CELL(name ? name : "");
    }

    report->has_header = true;
    if (report_is_for_people(report))
        report_begin_paragraph(report);
    if (report->format == REPORT_HTML) {
        output_text(report->out, "<div class=\"table\"><table>\n<thead>");
        add_html_line(report, cells, "th");
        output_text(report->out, "</thead>\n<tbody>\n");
        return;
    }

    add_line(report, cells);
    if (report->format != REPORT_MARKDOWN)
        return;

    for (size_t i = 0; i < report->table.column_count; i++)
        output_text(report->out, !shows_column(report, i)           ? ""
                                 : report->table.columns[i].is_text ? "|---"
                                                                    : "|--:");
    output_text(report->out, "|\n");
}

void report_table(struct report *report, struct table table)
{
    report_resume_table(report, table);
    report->has_header = false;
    report->layout = (struct text_layout){0};

    /* People are not shown a table without rows, but a program needs its header or its array. */
    if (table.key)
        report_array(report, table.key);
    if (report->format == REPORT_CSV && table.is_main)
        add_header(report);
}

void report_open_row(struct report *report, const struct cell *cells)
{
    if (!report->shown_columns)
        return;
    if (report->format != REPORT_JSON) {
        if (!report->has_header)
            add_header(report);
        if (report->format == REPORT_HTML)
            add_html_line(report, cells, "td");
        else
            add_line(report, cells);
        return;
    }

    report_object(report, NULL);
    report->row_depth = report->row_depth ? report->row_depth : report->depth;
    for (size_t i = 0; i < report->table.column_count; i++) {
        if (shows_column(report, i))
            report_field(report, report->table.columns[i].key, cells[i]);
    }
}

void report_row(struct report *report, const struct cell *cells)
{
    report_open_row(report, cells);
    if (report->shown_columns)
        report_close(report);
}

void report_resume_table(struct report *report, struct table table)
{
    report->table = table;
    report->shown_columns = 0;
    for (size_t i = 0; i < table.column_count; i++)
        report->shown_columns |= format_has_column(report, &table.columns[i]) ? BIT(i) : 0;
}

void report_end_table(struct report *report)
{
    if (report->format == REPORT_CSV)
        flush_csv(report);
    else
        text_table_flush(report);
    if (report->format == REPORT_HTML && report->has_header)
        output_text(report->out, "</tbody></table></div>\n");
    if (report->table.key)
        report_close(report);
}
