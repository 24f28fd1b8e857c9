#include "read/unpack.h"

#include "read/sniff.h"

/* Enough for a file that was compressed twice by accident, and an end to one that holds itself. */
enum {
    MAX_LAYERS = 4
};

struct error *unpack_compressed(struct source **source)
{
    for (int layers = 0; layers <= MAX_LAYERS; layers++) {
        TRY(source_fill(*source, SNIFF_BYTES));
        enum content content = sniff(source_window(*source));
        if (content != CONTENT_GZIP && content != CONTENT_ZSTD)
            return NULL;
        TRY(content == CONTENT_GZIP ? unpack_gzip(source) : unpack_zstd(source));
    }
    return error_advise(
        error_create(ERROR_LIMIT, "the data is compressed more than %d times over", MAX_LAYERS),
        "decompress it first");
}

struct error *unpack_damaged(const struct source *inner, const char *codec, const char *reason)
{
    struct error *err = error_create(ERROR_INVALID, "the %s data is damaged (%s)", codec, reason);
    return error_advise(source_blame(inner, source_offset(inner), err),
                        "copy or compress the file again");
}
