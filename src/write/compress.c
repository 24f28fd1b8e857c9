#include "write/compress.h"

#include "base/vec.h"

#define ZLIB_CONST
#include <zlib.h>

#if MEMVIZ_HAVE_ZSTD
#include <zstd.h>
#endif

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8,
    LARGEST_PIECE = 1 << 30, /* zlib counts in 32 bits. */
    /* It should reach back to the same stack in the last step. A reader needs as much memory. */
    ZSTD_WINDOW_BITS = 25,
};

struct compressor {
    enum compression compression;
    struct output *out;
    z_stream gzip;
    void *zstd;
    char chunk[64 * 1024];
};

#if MEMVIZ_HAVE_ZSTD

static struct error *begin_zstd(struct compressor *compressor)
{
    compressor->zstd = ZSTD_createCCtx();
    if (!compressor->zstd)
        return error_no_memory();
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_windowLog, ZSTD_WINDOW_BITS);
    return NULL;
}

static struct error *add_zstd(struct compressor *compressor, struct slice bytes, bool is_last)
{
    ZSTD_inBuffer input = {bytes.data, bytes.length, 0};
    size_t left;
    do {
        ZSTD_outBuffer output = {compressor->chunk, sizeof(compressor->chunk), 0};
        left = ZSTD_compressStream2(compressor->zstd, &output, &input,
                                    is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left))
            return error_no_memory(); /* With valid parameters, nothing else can fail. */
        output_add(compressor->out, (struct slice){compressor->chunk, output.pos});
    } while (is_last ? left : input.pos < input.size);
    return NULL;
}

static void end_zstd(struct compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
}

#else

static struct error *begin_zstd(struct compressor *compressor)
{
    (void)compressor;
    return error_advise(error_create(ERROR_USAGE, "this build of memviz cannot write zstd"),
                        "use a name that ends in .gz, or rebuild with libzstd installed");
}

static struct error *add_zstd(struct compressor *compressor, struct slice bytes, bool is_last)
{
    (void)bytes, (void)is_last;
    return begin_zstd(compressor);
}

static void end_zstd(struct compressor *compressor)
{
    (void)compressor;
}

#endif

struct error *compressor_create(enum compression compression, struct output *out,
                                struct compressor **ret)
{
    TRY(ALLOCATE(ret, 1));
    (*ret)->compression = compression;
    (*ret)->out = out;
    if (compression == COMPRESSION_GZIP &&
        deflateInit2(&(*ret)->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory();
    return compression == COMPRESSION_ZSTD ? begin_zstd(*ret) : NULL;
}

void compressor_destroy(struct compressor *compressor)
{
    if (compressor && compressor->compression == COMPRESSION_GZIP)
        deflateEnd(&compressor->gzip);
    if (compressor && compressor->compression == COMPRESSION_ZSTD)
        end_zstd(compressor);
    free(compressor);
}

static struct error *add_gzip(struct compressor *compressor, struct slice bytes, bool is_last)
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

struct error *compressor_add(struct compressor *compressor, struct slice bytes, bool is_last)
{
    if (compressor->compression == COMPRESSION_GZIP)
        return add_gzip(compressor, bytes, is_last);
    if (compressor->compression == COMPRESSION_ZSTD)
        return add_zstd(compressor, bytes, is_last);
    output_add(compressor->out, bytes);
    return NULL;
}
