/* Text inside XML and HTML. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "base/output.h"

/** Writes any bytes so that they are plain text in an element or in a double-quoted attribute. */
void xml_add(struct output *out, struct slice text);
void xml_escape(struct buffer *out, struct slice text);
void xml_text(struct output *out, const char *text);
/** Writes ` NAME="VALUE"`. */
void xml_attribute(struct output *out, const char *name, const char *value);

/** A length in an SVG, to a hundredth of a pixel. */
static inline struct number_text pixels(double length)
{
    return real_format(length, 2);
}

/** Begins an SVG document. A NULL `font` is a monospaced one. */
void svg_open(struct output *out, const char *css_class, double width, double height,
              double font_size, const char *font);
