#include "base/utf8.h"

#include <stdio.h>

const struct width_range UTF8_WIDTH_RANGES[] = {
    {0x0300, 0x036F, 0},   {0x1100, 0x115F, 2},   {0x1AB0, 0x1AFF, 0}, {0x1DC0, 0x1DFF, 0},
    {0x200B, 0x200F, 0},   {0x20D0, 0x20FF, 0},   {0x2E80, 0x3098, 2}, {0x3099, 0x309A, 0},
    {0x309B, 0xA4CF, 2},   {0xAC00, 0xD7A3, 2},   {0xF900, 0xFAFF, 2}, {0xFE00, 0xFE0F, 0},
    {0xFE20, 0xFE2F, 0},   {0xFE30, 0xFE6F, 2},   {0xFF00, 0xFF60, 2}, {0xFFE0, 0xFFE6, 2},
    {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
};
const size_t UTF8_WIDTH_RANGE_COUNT = COUNT_OF(UTF8_WIDTH_RANGES);

size_t utf8_decode_exactly(struct slice text, uint32_t *ret)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;

    *ret = bytes[0];
    if (bytes[0] < 0x80)
        return 1;

    *ret = 0xDC00U + bytes[0];
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > text.length)
        return 1;

    uint32_t code_point = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 1;
        code_point = code_point << 6 | (bytes[i] & 0x3FU);
    }
    if (code_point < SMALLEST[length] || code_point > 0x10FFFF)
        return 1;

    *ret = code_point;
    return length;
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
    static const uint32_t LEAD[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;

    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
    bytes[0] = (char)(LEAD[length] | code_point);
    buffer_add(out, (struct slice){bytes, length});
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

static size_t cells_of(uint32_t code_point)
{
    for (size_t i = 0; i < UTF8_WIDTH_RANGE_COUNT && code_point >= UTF8_WIDTH_RANGES[i].first;
         i++) {
        if (code_point <= UTF8_WIDTH_RANGES[i].last)
            return UTF8_WIDTH_RANGES[i].cells;
    }
    return 1;
}

bool utf8_is_visible(uint32_t code_point)
{
    bool is_blank = code_point == 0xA0 || code_point == 0xAD || code_point == 0x3000 ||
                    code_point == 0xFEFF || (code_point >= 0x2000 && code_point <= 0x200A) ||
                    (code_point >= 0x2028 && code_point <= 0x202F) ||
                    (code_point >= 0x205F && code_point <= 0x206F);
    return !is_blank && !utf8_is_control(code_point) && cells_of(code_point) > 0;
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
