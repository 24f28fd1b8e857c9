#include "read/bytes/unpack.h"

#include "read/bytes/sniff.h"

/* Allows a file that was compressed twice by accident, but not one that contains itself. */
enum {
    MAX_LAYERS = 4
};

static struct error *remove_layers(struct source **source)
{
    for (int layers = 0; layers <= MAX_LAYERS; layers++) {
        TRY(source_fill(*source, SNIFF_BYTES));
        enum content content = sniff(source_window(*source));
        if (content != CONTENT_GZIP && content != CONTENT_ZSTD)
            return NULL;
        TRY(content == CONTENT_GZIP ? unpack_gzip(source) : unpack_zstd(source));
    }
    return error_advise(
        error_create(ERROR_LIMIT, "the data is compressed more than %d times", MAX_LAYERS),
        "decompress it first");
}

struct error *unpack_compressed(struct source **source)
{
    /* A thread that waits on a pipe could not be stopped. */
    bool is_regular_file = (*source)->file_size > 0;
    TRY(remove_layers(source));
    if (!is_regular_file || !(*source)->decoder || (*source)->finished)
        return NULL;

    TRY(read_ahead(source));
    return source_fill(*source, SNIFF_BYTES);
}

struct error *unpack_damaged(const struct source *inner, const char *codec, const char *reason)
{
    struct error *err = error_create(ERROR_INVALID, "the %s data is damaged (%s)", codec, reason);
    return error_advise(source_error_at(inner, source_offset(inner), err),
                        "copy or compress the file again");
}
