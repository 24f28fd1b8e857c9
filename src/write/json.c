#include "write/json.h"

#include "base/utf8.h"

enum escaping {
    ESCAPE_USUAL,
    ESCAPE_MARKUP,
    ESCAPE_INVALID,
};

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<' && c != '>' && c != '&';
}

/** Returns the length of the first character of `text`. */
static size_t add_character(struct buffer *out, struct slice text, enum escaping escaping)
{
    uint32_t code_point;
    size_t length = escaping == ESCAPE_INVALID ? utf8_decode_exactly(text, &code_point)
                                               : utf8_decode(text, &code_point);

    bool is_markup = code_point == '<' || code_point == '>' || code_point == '&' ||
                     code_point == 0xFFFE || code_point == 0xFFFF;
    if (utf8_is_control(code_point) || utf8_is_surrogate(code_point) ||
        (is_markup && escaping == ESCAPE_MARKUP)) {
        buffer_format(out, "\\u%04x", code_point);
        return length;
    }
    if (code_point == '"' || code_point == '\\')
        buffer_add_byte(out, '\\');
    utf8_encode(out, code_point);
    return length;
}

static void add_string(struct buffer *out, struct slice text, enum escaping escaping)
{
    buffer_add_byte(out, '"');
    while (text.length) {
        size_t plain = 0;
        while (plain < text.length && is_plain(text.data[plain]))
            plain++;
        buffer_add(out, slice_until(text, plain));
        text = slice_from(text, plain ? plain : add_character(out, text, escaping));
    }
    buffer_add_byte(out, '"');
}

void json_add_string(struct buffer *out, struct slice text)
{
    add_string(out, text, ESCAPE_USUAL);
}

void json_add_string_for_page(struct buffer *out, struct slice text)
{
    add_string(out, text, ESCAPE_MARKUP);
}

void json_add_exact_string(struct buffer *out, struct slice text)
{
    add_string(out, text, ESCAPE_INVALID);
}
