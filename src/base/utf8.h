/* UTF-8 that may be damaged: decoding, cleaning and measuring, the same in every locale. */
#pragma once

#include "base/buffer.h"

enum {
    REPLACEMENT_CHARACTER = 0xFFFD
};

/**
 * Decodes the first character of `text`, which must not be empty, and returns its length in
 * bytes. An invalid byte gives U+FFFD. So does an encoded surrogate, as a whole: it is how Python
 * stores one invalid byte of a file name.
 */
size_t utf8_decode(struct slice text, uint32_t *ret);
/** The same, but a surrogate is itself, and an invalid byte is Python's surrogate for it. */
size_t utf8_decode_exactly(struct slice text, uint32_t *ret);
bool utf8_is_valid(struct slice text);
/** Appends a code point up to U+10FFFF. A surrogate is encoded like any other, as Python does. */
void utf8_encode(struct buffer *out, uint32_t code_point);
/** Reads the first `digits` bytes of `text` as the hexadecimal part of an escape like \u00e9. */
bool utf8_parse_escape(struct slice text, size_t digits, uint32_t *ret);

static inline bool utf8_is_surrogate(uint32_t code_point)
{
    return code_point >= 0xD800 && code_point <= 0xDFFF;
}

bool utf8_is_control(uint32_t code_point);
/** Appends `text` with a space for each control character and U+FFFD for each invalid byte. */
void utf8_add_printable(struct buffer *out, struct slice text);
/** The same in place, where an invalid byte can only become '?'. */
void utf8_make_printable(char *text);

struct character_name {
    char text[16];
};

/** For a message: the first character of `text` in quotes, or "U+00A0" if it cannot be seen. */
struct character_name utf8_name_character(struct slice text);
bool utf8_is_visible(uint32_t code_point);

/** The terminal cells that `text` takes: the sum over its code points, as in the SVG's script. */
size_t utf8_width(struct slice text);
/** The longest start of `text` that fits in `cells`. Accents stay with their letter. */
struct slice utf8_fit(struct slice text, size_t cells);
/** Removes a line of at most `cells` from `rest`, breaking at a space where there is one. */
struct slice utf8_take_line(struct slice *rest, size_t cells);

struct excerpt {
    char text[72];
};

/** For a message: the start of `text`, made printable, with "..." if there is more. */
struct excerpt excerpt_of(struct slice text);
