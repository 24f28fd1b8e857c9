#include "base/utf8.h"

#include <stdio.h>
#include <utf8proc.h>

enum {
    EMOJI_SELECTOR = 0xFE0F,
    FIRST_EMOJI_BLOCK = 0x1F000,
};

size_t utf8_decode_exactly(struct slice text, uint32_t *ret)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    *ret = bytes[0];
    if (bytes[0] < 0x80)
        return 1;

    /* utf8proc refuses the surrogates that Python encodes. */
    if (text.length >= 3 && bytes[0] == 0xED && (bytes[1] & 0xE0) == 0xA0 &&
        (bytes[2] & 0xC0) == 0x80) {
        *ret = 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
        return 3;
    }

    utf8proc_int32_t code_point;
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)text.length, &code_point);
    *ret = length > 0 ? (uint32_t)code_point : 0xDC00U + bytes[0];
    return length > 0 ? (size_t)length : 1;
}

size_t utf8_decode(struct slice text, uint32_t *ret)
{
    size_t length = utf8_decode_exactly(text, ret);
    if (utf8_is_surrogate(*ret))
        *ret = REPLACEMENT_CHARACTER;
    return length;
}

bool utf8_is_valid(struct slice text)
{
    uint32_t code_point = 0;
    while (text.length && !utf8_is_surrogate(code_point))
        text = slice_from(text, utf8_decode_exactly(text, &code_point));
    return !utf8_is_surrogate(code_point);
}

void utf8_encode(struct buffer *out, uint32_t code_point)
{
    uint8_t bytes[4];
    utf8proc_ssize_t length = utf8proc_encode_char((utf8proc_int32_t)code_point, bytes);
    buffer_add(out, (struct slice){(const char *)bytes, (size_t)length});
}

bool utf8_parse_escape(struct slice text, size_t digits, uint32_t *ret)
{
    if (text.length < digits)
        return false;

    *ret = 0;
    for (size_t i = 0; i < digits; i++) {
        char letter = (char)(text.data[i] | 0x20);
        if (is_digit(text.data[i]))
            *ret = *ret << 4 | (uint32_t)(text.data[i] - '0');
        else if (letter >= 'a' && letter <= 'f')
            *ret = *ret << 4 | (uint32_t)(letter - 'a' + 10);
        else
            return false;
    }
    return true;
}

bool utf8_is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
}

static size_t count_printable_ascii(struct slice text)
{
    size_t count = 0;
    while (count < text.length && (unsigned char)(text.data[count] - ' ') < 0x7F - ' ')
        count++;
    return count;
}

void utf8_add_printable(struct buffer *out, struct slice text)
{
    while (text.length) {
        size_t length = count_printable_ascii(text);
        if (length) {
            buffer_add(out, slice_until(text, length));
        } else {
            uint32_t code_point;
            length = utf8_decode(text, &code_point);
            utf8_encode(out, utf8_is_control(code_point) ? ' ' : code_point);
        }
        text = slice_from(text, length);
    }
}

void utf8_make_printable(char *text)
{
    struct slice rest = slice_of(text);
    while ((rest = slice_from(rest, count_printable_ascii(rest))).length) {
        uint32_t code_point;
        size_t length = utf8_decode_exactly(rest, &code_point);
        if (utf8_is_control(code_point) || utf8_is_surrogate(code_point))
            memset(text + (rest.data - text), utf8_is_control(code_point) ? ' ' : '?', length);
        rest = slice_from(rest, length);
    }
}

static bool takes_no_room(utf8proc_category_t category)
{
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF;
}

static size_t cells_of(uint32_t code_point)
{
    /* The selector turns the narrow symbol before it into an emoji of two cells. */
    if (code_point < 0x80 || code_point == EMOJI_SELECTOR)
        return 1;

    /* A character that is newer than the library is probably an emoji or an ideograph. */
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code_point);
    if (category == UTF8PROC_CATEGORY_CN && code_point >= FIRST_EMOJI_BLOCK)
        return 2;

    /* utf8proc also gives 0 to spacing vowel signs, and to controls, which we show as spaces. */
    int cells = utf8proc_charwidth((utf8proc_int32_t)code_point);
    return cells || takes_no_room(category) ? (size_t)cells : 1;
}

bool utf8_is_visible(uint32_t code_point)
{
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code_point);
    bool is_blank = category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
                    category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CC;
    return code_point == ' ' || (!is_blank && !takes_no_room(category));
}

struct character_name utf8_name_character(struct slice text)
{
    struct character_name name;
    uint32_t code_point;
    size_t length = utf8_decode(text, &code_point);
    char quote = code_point == '\'' ? '"' : '\'';
    if (utf8_is_visible(code_point))
        snprintf(name.text, sizeof(name.text), "%c%.*s%c", quote, (int)length, text.data, quote);
    else
        snprintf(name.text, sizeof(name.text), "U+%04X", (unsigned)code_point);
    return name;
}

size_t utf8_width(struct slice text)
{
    size_t cells = count_printable_ascii(text);
    for (text = slice_from(text, cells); text.length;) {
        uint32_t code_point;
        text = slice_from(text, utf8_decode(text, &code_point));
        cells += cells_of(code_point);
    }
    return cells;
}

struct slice utf8_fit(struct slice text, size_t cells)
{
    size_t end = 0;
    while (end < text.length) {
        uint32_t code_point;
        size_t length = utf8_decode(slice_from(text, end), &code_point);
        if (cells_of(code_point) > cells)
            break;
        cells -= cells_of(code_point);
        end += length;
    }
    return slice_until(text, end);
}

struct slice utf8_take_line(struct slice *rest, size_t cells)
{
    /* Two cells hold any character, so every call makes progress. */
    struct slice line = utf8_fit(*rest, MAX(cells, (size_t)2));
    if (line.length < rest->length) {
        size_t space = slice_find_last_of(slice_until(*rest, line.length + 1), " ");
        if (space != SLICE_NOT_FOUND && space > 0)
            line.length = space;
    }
    *rest = slice_trim(slice_from(*rest, line.length));
    return line;
}

struct excerpt excerpt_of(struct slice text)
{
    struct excerpt out;
    size_t length = 0, room = sizeof(out.text) - sizeof("...");
    for (uint32_t code_point; length < text.length;) {
        size_t next = length + utf8_decode(slice_from(text, length), &code_point);
        if (next > room)
            break;
        length = next;
    }
    snprintf(out.text, sizeof(out.text), "%.*s%s", (int)length, text.data,
             length < text.length ? "..." : "");
    utf8_make_printable(out.text);
    return out;
}
