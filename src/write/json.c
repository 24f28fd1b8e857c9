#include "write/json.h"

#include "base/utf8.h"

static void add_string(struct buffer *out, struct slice text, bool escapes_markup)
{
    buffer_add_byte(out, '"');
    while (text.length) {
        uint32_t code_point;
        text = slice_from(text, utf8_decode(text, &code_point));

        bool is_markup = code_point == '<' || code_point == '>' || code_point == '&';
        if (utf8_is_control(code_point) || (is_markup && escapes_markup)) {
            buffer_format(out, "\\u%04x", code_point);
            continue;
        }
        if (code_point == '"' || code_point == '\\')
            buffer_add_byte(out, '\\');
        utf8_encode(out, code_point);
    }
    buffer_add_byte(out, '"');
}

void json_add_string(struct buffer *out, struct slice text)
{
    add_string(out, text, false);
}

void json_add_string_for_page(struct buffer *out, struct slice text)
{
    add_string(out, text, true);
}
