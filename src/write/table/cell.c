#include "write/table/cell.h"

#include "base/utf8.h"
#include "write/bar.h"
#include "write/json.h"
#include "write/label.h"
#include "write/prose_size.h"
#include "write/short_label.h"
#include "write/xml.h"

#include <inttypes.h>
#include <stdio.h>

enum csv_need {
    NEEDS_QUOTES = 1,
    NEEDS_ESCAPES = 2,
};

/** It has no branch, so that the compiler can take many bytes at once. */
static unsigned find_csv_needs(struct slice text)
{
    unsigned char needs = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        needs |= ((byte == ',') | (byte == '"')) ? NEEDS_QUOTES : 0;
        needs |= ((byte < ' ') | (byte > '~') | (byte == '"')) ? NEEDS_ESCAPES : 0;
    }
    return needs;
}

/** As a spreadsheet reads it. */
static bool starts_like_formula(struct slice text)
{
    struct slice rest = slice_trim(text);
    return rest.length && (rest.data[0] == '=' || rest.data[0] == '+' || rest.data[0] == '-' ||
                           rest.data[0] == '@');
}

static void add_csv_escaped(struct buffer *out, struct slice text)
{
    while (text.length) {
        bool has_quote = slice_contains(text, "\"");
        utf8_add_printable(out, slice_split(&text, '"'));
        buffer_add_text(out, has_quote ? "\"\"" : "");
    }
}

static void add_csv_string(struct buffer *out, struct slice text)
{
    unsigned needs = find_csv_needs(text);
    if (needs & NEEDS_QUOTES)
        buffer_add_byte(out, '"');
    if (starts_like_formula(text))
        buffer_add_byte(out, '\'');

    if (needs & NEEDS_ESCAPES)
        add_csv_escaped(out, text);
    else
        buffer_add(out, text);
    if (needs & NEEDS_QUOTES)
        buffer_add_byte(out, '"');
}

/** GitHub also makes links of bare addresses, and a line that starts like a list is one. */
static bool is_markdown_syntax(struct slice text, size_t at)
{
    struct slice before = slice_until(text, at), rest = slice_from(text, at);
    bool starts_item = at == 0
                           ? strchr("-+=", rest.data[0]) != NULL
                           : slice_count_leading_digits(text) == at &&
                                 (slice_starts_with(rest, ". ") || slice_starts_with(rest, ") "));
    return strchr("\\`*_[]<>|&~#$@", rest.data[0]) || slice_starts_with(rest, "://") ||
           (rest.data[0] == '.' && slice_ends_with(before, "www")) || starts_item;
}

static void add_markdown(struct buffer *out, struct slice text)
{
    size_t start = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] && is_markdown_syntax(text, at)) {
            /* No escape keeps an email address from becoming a link. */
            bool is_at_sign = text.data[at] == '@';
            utf8_add_printable(out, slice_from(slice_until(text, at), start));
            buffer_add_text(out, is_at_sign ? "`@`" : "\\");
            start = at + is_at_sign;
        }
    }
    utf8_add_printable(out, slice_from(text, start));
}

static void add_text(struct buffer *out, struct slice text, enum report_format format)
{
    if (format == REPORT_JSON)
        json_add_string(out, text);
    else if (format == REPORT_CSV)
        add_csv_string(out, text);
    else if (format == REPORT_MARKDOWN)
        add_markdown(out, text);
    else if (format == REPORT_HTML)
        xml_escape(out, text);
    else
        utf8_add_printable(out, text);
}

/** Whether it reads the same in a code span, in a table too, and to a careless renderer. */
static bool fits_code_span(struct slice text)
{
    static const char *const USUAL[] = {"<module>", "<lambda>", "<listcomp>", NULL};
    bool has_text = slice_trim(text).length;
    if (slice_any(slice_ends_with, text, USUAL))
        text.length = slice_find_last_of(text, "<");
    return has_text && slice_find_last_of(text, "`|\\<[") == SLICE_NOT_FOUND;
}

/** Outside a code span, GitHub shows the ":100:" of "model.py:100:forward" as an emoji. */
static void add_code(struct buffer *out, struct slice text, enum report_format format)
{
    bool is_span = format == REPORT_MARKDOWN && fits_code_span(text);
    buffer_add_text(out, is_span ? "`" : format == REPORT_HTML ? "<code>" : "");
    add_text(out, text, is_span ? REPORT_TEXT : format);
    buffer_add_text(out, is_span ? "`" : format == REPORT_HTML ? "</code>" : "");
}

static void add_text_and_code(struct buffer *out, struct slice text, enum report_format format)
{
    while (text.length) {
        add_text(out, slice_split(&text, CODE_START[0]), format);
        if (text.length)
            add_code(out, slice_split(&text, CODE_END[0]), format);
    }
}

static void add_html_prose(struct buffer *out, struct slice text)
{
    for (struct marked_size size; take_marked_size(&text, &size);) {
        add_text_and_code(out, size.before, REPORT_HTML);
        buffer_format(out, "<span title=\"%s\">", size.exact.text);
        xml_escape(out, size.shown);
        buffer_add_text(out, "</span>");
    }
    add_text_and_code(out, text, REPORT_HTML);
}

static void add_prose(struct buffer *out, struct slice text, enum report_format format)
{
    if (format == REPORT_HTML) {
        add_html_prose(out, text);
        return;
    }

    /* The marks go first, as what Markdown must escape depends on the text around a size. */
    char prose[2 * LONGEST_SENTENCE];
    snprintf(prose, sizeof(prose), "%.*s", (int)MIN(text.length, sizeof(prose)), text.data);
    if (format == REPORT_JSON || format == REPORT_CSV) {
        prose_make_plain(prose);
        add_text(out, slice_of(prose), format);
    } else {
        prose_unmark_sizes(prose);
        add_text_and_code(out, slice_of(prose), format);
    }
}

/** `at` has the room of a number_text. It gives the end. */
static inline char *write_exact_number(char *at, const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_INDEX:
    case CELL_CHANGE:
        return integer_write(at, (struct integer){(uint64_t)cell->index, cell->index < 0});
    case CELL_BOOL:
        return stpcpy(at, cell->number ? "true" : "false");
    case CELL_BYTES:
    case CELL_COUNT:
    case CELL_HANDLE:
    case CELL_ADDRESS:
        return integer_write(at, (struct integer){cell->number, false});
    default:
        return real_write(at, cell->real, 6);
    }
}

static struct number_text exact_number(struct cell cell)
{
    struct number_text out;
    *write_exact_number(out.text, &cell) = '\0';
    return out;
}

static struct number_text readable_number(struct cell cell)
{
    struct number_text out;
    uint64_t microseconds;
    switch (cell.kind) {
    case CELL_BYTES:
        return size_format(cell.number);
    case CELL_CHANGE:
        return change_format(cell.index);
    case CELL_COUNT:
        return count_format(cell.number);
    case CELL_ADDRESS:
        return address_format(cell.number);
    case CELL_SHARE:
        return percent_format(cell.real, 1);
    case CELL_SECONDS:
        return duration_format(cell.real);
    case CELL_INSTANT:
        microseconds = (uint64_t)(cell.real * 2e6 + 1) / 2;
        snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%06" PRIu64, microseconds / 1000000,
                 microseconds % 1000000);
        return out;
    default:
        return exact_number(cell);
    }
}

void cell_format(struct buffer *out, struct cell cell, enum report_format format)
{
    bool is_exact = format == REPORT_JSON || format == REPORT_CSV;
    bool is_handle = cell.kind == CELL_HANDLE || cell.kind == CELL_ADDRESS;
    const char *quote = is_handle && format == REPORT_JSON ? "\"" : "";

    if (cell.kind == CELL_NONE) {
        buffer_add_text(out, format == REPORT_JSON ? "null" : "");
    } else if (cell.kind == CELL_FRAME && !is_exact) {
        add_code(out, slice_of(short_label_of(cell.text).text), format);
    } else if (cell.kind == CELL_PROSE) {
        add_prose(out, cell.text, format);
    } else if (cell.kind >= CELL_TEXT) {
        add_text(out, cell.text, format);
    } else if (cell.kind == CELL_LITERAL) {
        buffer_add(out, cell.text);
    } else if (cell.kind == CELL_BAR && format == REPORT_HTML) {
        buffer_format(out, "<span class=\"bar\"><i style=\"width:%s\"></i></span>",
                      percent_format(MIN(cell.real, 1.0), 1).text);
    } else if (cell.kind == CELL_BAR && !is_exact) {
        add_bar(out, cell.real);
    } else {
        buffer_add_text(out, quote);
        buffer_add_text(out, (is_exact ? exact_number(cell) : readable_number(cell)).text);
        buffer_add_text(out, quote);
    }
}

static void add_csv_cell(struct buffer *out, const struct cell *cell)
{
    if (cell->kind == CELL_NONE)
        return;

    if (cell->kind == CELL_TEXT || cell->kind == CELL_FRAME) {
        add_csv_string(out, cell->text);
    } else if (cell->kind >= CELL_LITERAL) {
        cell_format(out, *cell, REPORT_CSV);
    } else if (VEC_RESERVE(&out->bytes, sizeof(struct number_text))) {
        out->failed = true;
    } else {
        char *start = out->bytes.items;
        out->bytes.count = (size_t)(write_exact_number(start + out->bytes.count, cell) - start);
    }
}

void add_csv_line(struct buffer *out, const struct cell *cells, uint32_t columns)
{
    while (columns) {
        add_csv_cell(out, &cells[__builtin_ctz(columns)]);
        columns &= columns - 1;
        buffer_add_byte(out, columns ? ',' : '\n');
    }
}
