/* Data for the page's script, as columns of whole numbers. script/packed.js reads them. */
#pragma once

#include "base/buffer.h"
#include "base/output.h"

/** Seven bits to a byte, the lowest first. */
static inline void pack_number(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_byte(out, (char)(number | 0x80));
    buffer_add_byte(out, (char)number);
}

/** Twice its magnitude, and one more if it is negative. */
static inline void pack_change(struct buffer *out, int64_t change)
{
    pack_number(out, change < 0 ? 1 - 2 * (uint64_t)change : 2 * (uint64_t)change);
}

/** Its length, and then its bytes. */
MUST_CHECK struct error *pack_text(struct buffer *out, struct buffer *text);

/** Replaces the contents. */
MUST_CHECK struct error *compress_packed(struct buffer *packed);

/** An element with the id "data-NAME", which holds the compressed bytes in Base64. */
void page_add_packed(struct output *out, const char *name, const struct buffer *compressed);
