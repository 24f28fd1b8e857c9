#include "write/xml.h"

#include "base/utf8.h"

#define DEFAULT_FONT                                                                               \
    "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', "       \
    "monospace"

/** What to write in place of a character, or NULL if it needs no escaping. */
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

/** Removes the plain characters and the next one, whose replacement goes to `ret`. */
static struct slice take_plain(struct slice *text, const char **ret)
{
    struct slice plain = slice_until(*text, 0);
    for (*ret = NULL; text->length && !*ret;) {
        uint32_t code_point;
        size_t length = utf8_decode(*text, &code_point);
        *ret = substitute(code_point);
        plain.length += *ret ? 0 : length;
        *text = slice_from(*text, length);
    }
    *ret = *ret ? *ret : "";
    return plain;
}

void xml_add(struct output *out, struct slice text)
{
    while (text.length) {
        const char *replacement;
        output_add(out, take_plain(&text, &replacement));
        output_text(out, replacement);
    }
}

void xml_escape(struct buffer *out, struct slice text)
{
    while (text.length) {
        const char *replacement;
        buffer_add(out, take_plain(&text, &replacement));
        buffer_add_text(out, replacement);
    }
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

void svg_open(struct output *out, const char *css_class, double width, double height,
              double font_size, const char *font)
{
    output_format(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"%s\" width=\"%s\" height=\"%s\" "
        "viewBox=\"0 0 %s %s\" font-size=\"%s\"",
        css_class, pixels(width).text, pixels(height).text, pixels(width).text, pixels(height).text,
        pixels(font_size).text);
    xml_attribute(out, "font-family", font ? font : DEFAULT_FONT);
    output_text(out, ">\n");
}
