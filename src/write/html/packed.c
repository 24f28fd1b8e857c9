#include "write/html/packed.h"

#include <zlib.h>

enum {
    /* Higher levels take several times as long, and save a few percent. */
    COMPRESSION_LEVEL = 4,
    LINE_BYTES = 3000,
};

struct error *pack_text(struct buffer *out, struct buffer *text)
{
    struct slice finished;
    TRY(buffer_finish(text, &finished));
    pack_number(out, finished.length);
    buffer_add(out, finished);
    return NULL;
}

struct error *compress_packed(struct buffer *packed)
{
    struct slice bytes;
    TRY(buffer_finish(packed, &bytes));

    CLEANUP(buffer_deinit) struct buffer compressed = {0};
    uLongf length = compressBound(bytes.length);
    TRY(VEC_RESERVE(&compressed.bytes, length));
    if (compress2((Bytef *)compressed.bytes.items, &length, (const Bytef *)bytes.data, bytes.length,
                  COMPRESSION_LEVEL) != Z_OK)
        return error_no_memory();

    buffer_truncate(packed, 0);
    buffer_add(packed, (struct slice){compressed.bytes.items, length});
    return NULL;
}

/** Browsers need no padding. */
static void write_base64_line(struct output *out, const unsigned char *bytes, size_t count)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char line[LINE_BYTES / 3 * 4 + 1], *end = line;
    for (size_t bit = 0; bit < 8 * count; bit += 6) {
        size_t at = bit / 8;
        unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < count ? bytes[at + 1] : 0);
        *end++ = DIGITS[pair >> (10 - bit % 8) & 63];
    }
    *end++ = '\n';
    output_add(out, (struct slice){line, (size_t)(end - line)});
}

void page_add_packed(struct output *out, const char *name, const struct buffer *compressed)
{
    output_format(out, "<script type=\"text/plain\" id=\"data-%s\">\n", name);
    for (size_t at = 0; at < compressed->bytes.count; at += LINE_BYTES)
        write_base64_line(out, (const unsigned char *)compressed->bytes.items + at,
                          MIN(compressed->bytes.count - at, (size_t)LINE_BYTES));
    output_text(out, "</script>\n");
}
