/* Windows PowerShell writes UTF-16 when a program's output is sent to a file. */
#include "read/bytes/unpack.h"

#include "base/utf8.h"

struct utf16 {
    bool is_big_endian;
    struct buffer decoded;
    size_t given; /* Of `decoded`. */
};

static uint32_t unit_at(const struct utf16 *state, const uint8_t *at)
{
    return (uint32_t)at[!state->is_big_endian] << 8 | at[state->is_big_endian];
}

static struct error *decode_window(struct utf16 *state, struct source *inner)
{
    TRY(source_fill(inner, 4));
    buffer_truncate(&state->decoded, 0);
    state->given = 0;

    /* A surrogate pair must not be parted by the end of the window. */
    while (source_available(inner) >= (inner->finished ? 2U : 4U)) {
        uint32_t code = unit_at(state, inner->at);
        inner->at += 2;
        uint32_t next = source_available(inner) >= 2 ? unit_at(state, inner->at) : 0;
        if (code >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            inner->at += 2;
        }
        utf8_encode(&state->decoded, code);
    }
    return buffer_finish(&state->decoded, &(struct slice){0});
}

static struct error *produce(void *opaque, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    struct utf16 *state = opaque;
    if (state->given == state->decoded.bytes.count)
        TRY(decode_window(state, inner));

    *ret = MIN(room, state->decoded.bytes.count - state->given);
    if (*ret)
        memcpy(out, state->decoded.bytes.items + state->given, *ret);
    state->given += *ret;
    return NULL;
}

static void destroy(void *opaque)
{
    struct utf16 *state = opaque;
    buffer_deinit(&state->decoded);
    free(state);
}

struct error *unpack_utf16(struct source **source)
{
    static const struct decoder DECODER = {produce, destroy};

    struct utf16 *state;
    TRY(ALLOCATE(&state, 1));
    state->is_big_endian = (*source)->at[0] == 0xFE || (*source)->at[0] == 0;
    return source_decode(source, &DECODER, state);
}
