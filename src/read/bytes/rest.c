#include "read/bytes/rest.h"

#include "read/bytes/sniff.h"

enum {
    LONGEST_SIGN = 16
};

/** Words that every encoding has as they are, and that a job's other output does not have. */
static bool has_sign_of_snapshot(struct slice bytes)
{
    static const char *const SIGNS[] = {"device_traces",
                                        "active_allocated",
                                        "segment_type",
                                        "traceEvents",
                                        "_Traces",
                                        "\"base64\":",
                                        NULL};
    return slice_any(slice_contains, bytes, SIGNS);
}

static struct error *error_appended(const struct source *source, uint64_t offset, const char *what)
{
    struct error *err = error_create(ERROR_INVALID, "%s was appended to the file", what);
    return error_advise(source_error_at(source, offset, err),
                        "keep one snapshot in each file, and open it with \"wb\", not \"ab\"");
}

static struct error *skip_padding(struct source *source)
{
    for (;; source->at++) {
        TRY(source_fill(source, 1));
        if (source->at == source->end || (*source->at && !is_space((char)*source->at)))
            return NULL;
    }
}

static struct error *read_rest_of_layer(struct source *source)
{
    uint64_t offset = source_offset(source);
    TRY(skip_padding(source));
    TRY(source_fill(source, LONGEST_SIGN));
    enum content content = sniff(source_window(source));
    if (content == CONTENT_GZIP || content == CONTENT_ZSTD)
        return error_appended(source, offset, "compressed data, perhaps another snapshot,");

    while (!has_sign_of_snapshot(source_window(source))) {
        if (source->finished) {
            source->at = source->end;
            return NULL;
        }

        /* Keep enough to find a sign that lies across two windows. */
        source->at = source->end - MIN(source_available(source), (size_t)LONGEST_SIGN);
        TRY(source_fill(source, LONGEST_SIGN + 1));
    }
    return error_appended(source, offset, "another snapshot");
}

struct error *read_rest(struct source *source)
{
    for (; source; source = source->inner)
        TRY(read_rest_of_layer(source));
    return NULL;
}
