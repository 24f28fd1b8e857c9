#include "read/bytes/unpack.h"

#if MEMVIZ_HAVE_ZSTD

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct zstd {
    ZSTD_DCtx *context;
    bool between_frames;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libzstd writes to `out` */
static struct error *produce(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    struct zstd *zstd = state;
    ZSTD_outBuffer output = {out, room, 0};

    while (output.pos == 0) {
        TRY(source_fill(inner, 1));
        ZSTD_inBuffer input = {inner->at, source_available(inner), 0};
        if (input.size == 0 && zstd->between_frames)
            break;

        size_t status = ZSTD_decompressStream(zstd->context, &output, &input);
        inner->at += input.pos;
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            return error_advise(
                error_create(ERROR_LIMIT,
                             "there is not enough memory for the window of this zstd data"),
                "compress it again without --long");
        if (ZSTD_isError(status))
            return unpack_damaged(inner, "zstd", ZSTD_getErrorName(status));

        zstd->between_frames = status == 0;
        if (input.size == 0 && output.pos == 0 && !zstd->between_frames)
            return source_cut_short(inner);
    }
    *ret = output.pos;
    return NULL;
}

static void destroy(void *state)
{
    struct zstd *zstd = state;
    ZSTD_freeDCtx(zstd->context);
    free(zstd);
}

struct error *unpack_zstd(struct source **source)
{
    static const struct decoder DECODER = {produce, destroy};

    struct zstd *zstd = calloc(1, sizeof(*zstd));
    if (!zstd || !(zstd->context = ZSTD_createDCtx())) {
        free(zstd);
        return error_no_memory();
    }

    /* Snapshots are repetitive, so people compress them with --long. */
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return source_decode(source, &DECODER, zstd);
}

#else

struct error *unpack_zstd(struct source **source)
{
    (void)source;
    return error_advise(error_create(ERROR_INVALID, "this build of memviz cannot read zstd"),
                        "pipe the file through zstd -dc, or rebuild with libzstd installed");
}

#endif
