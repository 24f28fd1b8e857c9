#include "write/compress.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8,
    LARGEST_PIECE = 1 << 30, /* zlib counts in 32 bits. */
};

struct compressor {
    enum compression compression;
    struct output *out;
    z_stream gzip;
    char chunk[64 * 1024];
};

struct error *compressor_create(enum compression compression, struct output *out,
                                struct compressor **ret)
{
    *ret = calloc(1, sizeof(**ret));
    if (*ret && deflateInit2(&(*ret)->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK) {
        (*ret)->compression = compression;
        (*ret)->out = out;
        return NULL;
    }
    free(*ret);
    return error_no_memory();
}

void compressor_destroy(struct compressor *compressor)
{
    if (compressor)
        deflateEnd(&compressor->gzip);
    free(compressor);
}

struct error *compressor_add(struct compressor *compressor, struct slice bytes, bool is_last)
{
    z_stream *stream = &compressor->gzip;
    do {
        stream->next_in = (const Bytef *)bytes.data;
        stream->avail_in = (uInt)MIN(bytes.length, (size_t)LARGEST_PIECE);
        stream->next_out = (Bytef *)compressor->chunk;
        stream->avail_out = sizeof(compressor->chunk);
        if (deflate(stream, is_last && stream->avail_in == bytes.length ? Z_FINISH : Z_NO_FLUSH) ==
            Z_STREAM_ERROR)
            return error_create(ERROR_SYSTEM, "cannot compress the output");

        bytes = slice_from(bytes, (size_t)((const char *)stream->next_in - bytes.data));
        output_add(compressor->out, (struct slice){compressor->chunk,
                                                   sizeof(compressor->chunk) - stream->avail_out});
    } while (bytes.length || !stream->avail_out);
    return NULL;
}
