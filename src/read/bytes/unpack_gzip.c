#include "read/bytes/unpack.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct gzip {
    z_stream stream;
    bool between_members;
};

static struct error *inflate_some(struct gzip *gzip, struct source *inner)
{
    TRY(source_require(inner, 1));
    gzip->stream.next_in = inner->at;
    gzip->stream.avail_in = (uInt)MIN(source_available(inner), (size_t)UINT_MAX);

    int status = inflate(&gzip->stream, Z_NO_FLUSH);
    inner->at = gzip->stream.next_in;
    gzip->between_members = status == Z_STREAM_END;

    if (status == Z_MEM_ERROR)
        return error_no_memory();
    if (status != Z_OK && status != Z_STREAM_END)
        return unpack_damaged(inner, "gzip", gzip->stream.msg ? gzip->stream.msg : zError(status));
    return NULL;
}

static struct error *produce(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    struct gzip *gzip = state;
    gzip->stream.next_out = out;
    gzip->stream.avail_out = (uInt)room;

    while (gzip->stream.avail_out == room) {
        /* Like gzip itself, join members and ignore whatever follows the last. */
        if (gzip->between_members) {
            TRY(source_fill(inner, 2));
            if (!slice_starts_with(source_window(inner), "\x1F\x8B"))
                break;
            inflateReset(&gzip->stream);
        }
        TRY(inflate_some(gzip, inner));
    }
    *ret = room - gzip->stream.avail_out;
    return NULL;
}

static void destroy(void *state)
{
    struct gzip *gzip = state;
    inflateEnd(&gzip->stream);
    free(gzip);
}

struct error *unpack_gzip(struct source **source)
{
    static const struct decoder DECODER = {produce, destroy};
    enum {
        EXPECT_GZIP_HEADER = 16
    };

    struct gzip *gzip = calloc(1, sizeof(*gzip));
    if (!gzip || inflateInit2(&gzip->stream, MAX_WBITS + EXPECT_GZIP_HEADER) != Z_OK) {
        free(gzip);
        return error_no_memory();
    }
    return source_decode(source, &DECODER, gzip);
}
