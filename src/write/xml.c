#include "write/xml.h"

#include "base/utf8.h"

#define DEFAULT_FONT                                                                               \
    "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', "       \
    "monospace"

/** What to write in place of a character, or NULL if it can stand as it is. */
static const char *substitute(uint32_t code_point)
{
    switch (code_point) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case REPLACEMENT_CHARACTER:
    case 0xFFFE: /* XML forbids these two. */
    case 0xFFFF:
        return "\xEF\xBF\xBD";
    default:
        return utf8_is_control(code_point) ? " " : NULL;
    }
}

void xml_add(struct output *out, struct slice text)
{
    size_t plain = 0;
    while (plain < text.length) {
        uint32_t code_point;
        size_t length = utf8_decode(slice_from(text, plain), &code_point);
        const char *replacement = substitute(code_point);
        if (replacement) {
            output_add(out, slice_until(text, plain));
            output_text(out, replacement);
            text = slice_from(text, plain + length);
        }
        plain = replacement ? 0 : plain + length;
    }
    output_add(out, text);
}

void xml_text(struct output *out, const char *text)
{
    xml_add(out, slice_of(text));
}

void xml_attribute(struct output *out, const char *name, const char *value)
{
    output_format(out, " %s=\"", name);
    xml_text(out, value);
    output_text(out, "\"");
}

void svg_open(struct output *out, double width, double height, double font_size, const char *font)
{
    output_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%s\" height=\"%s\" "
                  "viewBox=\"0 0 %s %s\" font-size=\"%s\"",
                  pixels(width).text, pixels(height).text, pixels(width).text, pixels(height).text,
                  pixels(font_size).text);
    xml_attribute(out, "font-family", font ? font : DEFAULT_FONT);
    output_text(out, ">\n");
}
