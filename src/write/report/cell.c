#include "write/report/cell.h"

#include "base/utf8.h"
#include "write/bar.h"
#include "write/label.h"

#include <inttypes.h>

struct brief brief_of(struct slice label)
{
    struct buffer buffer = {0};
    struct label_parts parts;
    struct slice text = label;
    if (label_split(label, &parts) && slice_contains(parts.function, "::")) {
        shorten_cpp_name(&buffer, parts.function);
        if (buffer_finish(&buffer, &text))
            text = label;
    }

    /* The end of a long path or name says more than its start. */
    struct brief brief;
    size_t cut = text.length - MIN(text.length, sizeof(brief.text) - sizeof(ELLIPSIS));
    while (cut && cut < text.length && (text.data[cut] & 0xC0) == 0x80)
        cut++;
    snprintf(brief.text, sizeof(brief.text), "%s%.*s", cut ? ELLIPSIS : "",
             (int)(text.length - cut), text.data + cut);
    buffer_deinit(&buffer);
    return brief;
}

static void add_json_string(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    while (text.length) {
        uint32_t code_point;
        text = slice_from(text, utf8_decode(text, &code_point));

        char escape[8];
        if (utf8_is_control(code_point)) {
            snprintf(escape, sizeof(escape), "\\u%04x", code_point & 0xFF);
            buffer_add_text(out, escape);
            continue;
        }
        if (code_point == '"' || code_point == '\\')
            buffer_add_byte(out, '\\');
        utf8_encode(out, code_point);
    }
    buffer_add_byte(out, '"');
}

/** Appends printable text, with `escape` before each of `specials`. */
static void add_escaped(struct buffer *out, struct slice text, const char *specials, char escape)
{
    size_t start = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] && strchr(specials, text.data[at])) {
            utf8_add_printable(out, slice_from(slice_until(text, at), start));
            buffer_add_byte(out, escape);
            start = at;
        }
    }
    utf8_add_printable(out, slice_from(text, start));
}

static void add_csv_string(struct buffer *out, struct slice text)
{
    bool needs_quotes = slice_find_last_of(text, "\",") != SLICE_NOT_FOUND;
    struct slice start = slice_trim(text);

    /* A spreadsheet would take these for the start of a formula. */
    buffer_add_text(out, needs_quotes ? "\"" : "");
    buffer_add_text(out, start.length && start.data[0] && strchr("=+-@", start.data[0]) ? "'" : "");
    add_escaped(out, text, "\"", '"');
    buffer_add_text(out, needs_quotes ? "\"" : "");
}

static void add_text(struct buffer *out, struct slice text, enum report_format format)
{
    if (format == REPORT_JSON)
        add_json_string(out, text);
    else if (format == REPORT_CSV)
        add_csv_string(out, text);
    else
        add_escaped(out, text, format == REPORT_MARKDOWN ? "\\`*_[]<>|&~#$@" : "", '\\');
}

static struct number_text exact_number(struct cell cell)
{
    switch (cell.kind) {
    case CELL_INDEX:
        return integer_format((struct integer){(uint64_t)cell.index, cell.index < 0});
    case CELL_BOOL:
        return cell.number ? (struct number_text){"true"} : (struct number_text){"false"};
    case CELL_BYTES:
    case CELL_COUNT:
    case CELL_HANDLE:
        return integer_format((struct integer){cell.number, false});
    default:
        return real_format(cell.real, 6);
    }
}

static struct number_text readable_number(struct cell cell)
{
    struct number_text out;
    uint64_t microseconds;
    switch (cell.kind) {
    case CELL_BYTES:
        return size_format(cell.number);
    case CELL_COUNT:
        return count_format(cell.number);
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
    const char *quote = cell.kind == CELL_HANDLE && format == REPORT_JSON ? "\"" : "";

    if (cell.kind == CELL_NONE) {
        buffer_add_text(out, format == REPORT_JSON ? "null" : "");
    } else if (cell.kind == CELL_FRAME && !is_exact) {
        add_text(out, slice_of(brief_of(cell.text).text), format);
    } else if (cell.kind >= CELL_TEXT) {
        add_text(out, cell.text, format);
    } else if (cell.kind == CELL_LITERAL) {
        buffer_add(out, cell.text);
    } else if (cell.kind == CELL_BAR && !is_exact) {
        add_bar(out, cell.real);
    } else {
        buffer_add_text(out, quote);
        buffer_add_text(out, (is_exact ? exact_number(cell) : readable_number(cell)).text);
        buffer_add_text(out, quote);
    }
}
