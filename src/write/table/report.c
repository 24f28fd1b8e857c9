#include "write/table/report.h"

#include "base/utf8.h"
#include "write/table/cell.h"
#include "write/table/internal.h"

#include <stdarg.h>

enum {
    JSON_SCHEMA = 1,
    WIDEST_PROSE = 100, /* Longer lines are hard to read, however wide the terminal. */
};

struct slice report_contents(struct report *report, struct buffer *buffer)
{
    struct slice text = slice_of("");
    if (!report->failure)
        report->failure = buffer_finish(buffer, &text);
    return text;
}

struct slice report_spell(struct report *report, struct cell cell)
{
    buffer_truncate(&report->scratch, 0);
    cell_format(&report->scratch, cell, report->format);
    return report_contents(report, &report->scratch);
}

/* JSON. */

static void break_line(struct report *report, const char *otherwise)
{
    bool stays = report->row_depth && report->depth >= report->row_depth;
    output_text(report->out, stays ? otherwise : "\n");
    output_repeat(report->out, "  ", stays ? 0 : report->depth);
}

static void begin_member(struct report *report, const char *key)
{
    output_text(report->out, report->needs_gap ? "," : "");
    break_line(report, report->needs_gap ? " " : "");
    if (key) {
        output_add(report->out, report_spell(report, TEXT_CELL(key)));
        output_text(report->out, ": ");
    }
    report->needs_gap = true;
}

static void open_container(struct report *report, const char *key, bool is_array)
{
    if (report->format != REPORT_JSON)
        return;
    if (report->depth)
        begin_member(report, key);
    output_text(report->out, is_array ? "[" : "{");
    report->arrays = report->arrays << 1 | is_array;
    report->depth++;
    report->needs_gap = false;
}

void report_object(struct report *report, const char *key)
{
    open_container(report, key, false);
}

void report_array(struct report *report, const char *key)
{
    open_container(report, key, true);
}

void report_close(struct report *report)
{
    if (report->format != REPORT_JSON)
        return;

    bool ends_row = report->depth-- == report->row_depth;
    if (ends_row)
        report->row_depth = 0;
    else if (report->needs_gap)
        break_line(report, "");
    output_text(report->out, report->arrays & 1 ? "]" : "}");
    report->arrays >>= 1;
    report->needs_gap = true;
}

void report_field(struct report *report, const char *key, struct cell cell)
{
    if (report->format != REPORT_JSON)
        return;
    begin_member(report, key);
    output_add(report->out, report_spell(report, cell));
}

/* Sentences. */

struct output *report_pause(struct report *report)
{
    output_text(report->out, report->is_in_list && report->format == REPORT_HTML ? "</ul>\n" : "");
    report->is_in_list = false;
    return report->out;
}

void report_begin_paragraph(struct report *report)
{
    output_text(report_pause(report), report->needs_gap ? "\n" : "");
    report->needs_gap = true;
}

/** What sets off a kind of paragraph in each format for people. */
struct markup {
    const char *text, *markdown, *element;
};

/** Whether a line may end at `at`: at a space, but not between a figure and its unit. */
static bool may_break(struct slice text, size_t at)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "us", "ms", "s", NULL};
    if (at == text.length)
        return true;
    if (text.data[at] != ' ')
        return false;

    struct slice next = slice_from(text, at + 1);
    next.length = MIN(next.length, strcspn(next.data, " .,;:)"));
    return !is_digit(text.data[at - 1]) || !slice_any(slice_is, next, UNITS);
}

void report_wrap(struct report *report, const char *lead, size_t indent, struct slice text,
                 size_t width)
{
    for (; text.length; lead = "") {
        size_t end = utf8_fit(text, width - MIN(width, indent)).length;
        while (end && !may_break(text, end))
            end--;
        while (!end || !may_break(text, end))
            end++;

        output_format(report->out, "%*s", (int)indent, lead);
        output_begin_line(report->out, slice_until(text, end));
        output_text(report->out, "\n");
        text = slice_trim(slice_from(text, end));
    }
}

static void write_marked_up(struct report *report, struct markup markup, struct cell cell)
{
    struct slice text = report_spell(report, cell);
    if (report->format == REPORT_HTML) {
        output_format(report->out, "<%s>%s</%s>\n", markup.element, text.data, markup.element);
        return;
    }

    if (report->format == REPORT_TEXT)
        report_wrap(report, markup.text, strlen(markup.text), text,
                    MIN(report->width, (size_t)WIDEST_PROSE));
    else
        report_wrap(report, markup.markdown, strlen(markup.markdown), text, SIZE_MAX);
}

__attribute__((format(printf, 3, 0))) static void
write_paragraph(struct report *report, struct markup markup, const char *format, va_list arguments)
{
    if (!report_is_for_people(report))
        return;

    char text[LONGEST_SENTENCE];
    vsnprintf(text, sizeof(text), format, arguments);
    report_begin_paragraph(report);
    write_marked_up(report, markup, PROSE_CELL(text));
}

void report_end_section(struct report *report)
{
    if (report->format == REPORT_HTML && report->is_in_section)
        output_text(report_pause(report), "</section>\n");
    report->is_in_section = false;
}

void report_section(struct report *report, const char *id, const char *title)
{
    report_end_section(report);
    report->is_in_section = true;
    report_begin_paragraph(report);
    if (report->format == REPORT_HTML)
        output_format(report->out, "<section id=\"%s\">\n", id);
    write_marked_up(report, (struct markup){"== ", "## ", "h2"}, TEXT_CELL(title));
}

void report_title(struct report *report, const char *title)
{
    report_begin_paragraph(report);
    write_marked_up(report, (struct markup){"== ", "# ", "h1"}, TEXT_CELL(title));
}

void report_heading(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(report, (struct markup){"== ", report->is_in_section ? "### " : "## ", "h3"},
                    format, arguments);
    va_end(arguments);
}

void report_say(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(report, (struct markup){"", "", "p"}, format, arguments);
    va_end(arguments);
}

static void begin_list(struct report *report)
{
    report_begin_paragraph(report);
    output_text(report->out, report->format == REPORT_HTML ? "<ul>\n" : "");
    report->is_in_list = true;
}

static void write_command(struct report *report, const char *indent, const char *line)
{
    if (report->format == REPORT_MARKDOWN)
        output_format(report->out, "%s%s\n", indent, line);
    else if (report->format == REPORT_TEXT)
        output_format(report->out, "%s%s\n", indent, report_spell(report, TEXT_CELL(line)).data);
    else if (report->format == REPORT_HTML)
        output_format(report->out,
                      report->is_in_list ? "<li class=\"command\"><code>%s</code></li>\n"
                                         : "<p class=\"command\"><code>%s</code></p>\n",
                      report_spell(report, TEXT_CELL(line)).data);
}

void report_command(struct report *report, const char *line)
{
    if (report->format == REPORT_MARKDOWN)
        report_begin_paragraph(report);
    write_command(report, "    ", line);
}

void report_item_command(struct report *report, const char *line)
{
    write_command(report, report->format == REPORT_MARKDOWN ? "\n      " : "      ", line);
}

void report_item(struct report *report, bool is_first, struct cell cell)
{
    if (!report_is_for_people(report))
        return;
    if (is_first && report->format != REPORT_TEXT)
        begin_list(report);
    write_marked_up(report, (struct markup){"  - ", "- ", "li"}, cell);
}

void report_finding(struct report *report, enum tone tone, const char *lead, const char *format,
                    ...)
{
    static const char *const CLASSES[] = {"plain", "good", "warning", "bad"};

    char text[LONGEST_SENTENCE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    if (!report->is_in_list)
        begin_list(report);
    if (report->format == REPORT_TEXT) {
        char line[LONGEST_SENTENCE + 100];
        snprintf(line, sizeof(line), "%.80s. %s", lead, text);
        write_marked_up(report, (struct markup){tone == TONE_BAD ? "! " : "- ", "", ""},
                        PROSE_CELL(line));
        return;
    }

    const char *prose = report_spell(report, PROSE_CELL(text)).data;
    if (report->format == REPORT_HTML)
        output_format(report->out, "<li class=\"finding %s\"><strong>%s.</strong> %s</li>\n",
                      CLASSES[tone], lead, prose);
    else
        output_format(report->out, "- **%s.** %s\n", lead, prose);
}

void report_notes(struct report *report, const struct warnings *warnings)
{
    report_array(report, "notes");
    for (size_t i = 0; i < warnings->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(warnings->list.items[i], message);
        report_field(report, NULL, TEXT_CELL(message));
        if (report->format != REPORT_TEXT)
            report_say(report, "Note: %s.", message);
    }
    report_close(report);
}

struct report report_begin(struct output *out, enum report_format format, size_t width)
{
    struct report report = {.out = out, .format = format, .width = width};
    report_object(&report, NULL);
    report_field(&report, "schema", INDEX_CELL(JSON_SCHEMA));
    return report;
}

struct error *report_end(struct report *report)
{
    report_end_section(report);
    report_close(report);
    output_text(report->out, report->format == REPORT_JSON ? "\n" : "");
    return report->failure;
}

void report_deinit(struct report *report)
{
    buffer_deinit(&report->cells);
    VEC_DEINIT(&report->cell_widths);
    buffer_deinit(&report->scratch);
}
