#include "read/document.h"
#include "read/pickle/pickle.h"
#include "read/read.h"
#include "read/sniff.h"
#include "read/unpack.h"

static struct error *unpack(struct source **in)
{
    TRY(unpack_compressed(in));
    if (sniff(source_window(*in)) != CONTENT_HTML)
        return NULL;

    TRY(unpack_html(in));
    return source_fill(*in, SNIFF_BYTES);
}

static struct error *decode(struct source *in, const struct read_options *options,
                            struct schema *schema)
{
    switch (sniff(source_window(in))) {
    case CONTENT_PICKLE:
        return read_pickle(in, options->depth, schema);
    case CONTENT_MSGPACK:
        return read_document(in, &MSGPACK_SYNTAX, schema);
    case CONTENT_JSON:
        in->at = (const uint8_t *)slice_skip_byte_order_mark(source_window(in)).data;
        return read_document(in, &JSON_SYNTAX, schema);
    default:
        return sniff_refuse(source_window(in));
    }
}

static struct error *fill_snapshot(struct source *in, const struct read_options *options,
                                   struct snapshot *snapshot, struct warnings *warnings)
{
    struct schema schema;
    struct error *err =
        schema_init(&schema, snapshot, in, options->depth == READ_HISTORY, warnings);
    if (!err)
        err = decode(in, options, &schema);
    if (!err)
        err = schema_finish(&schema);
    schema_deinit(&schema);
    return err;
}

struct error *read_snapshot(int fd, const struct read_options *options, struct snapshot *snapshot,
                            struct warnings *warnings)
{
    struct source *in;
    TRY(source_create(fd, options->max_input, &in));

    in->progress = options->progress;
    struct error *err = unpack(&in);
    if (!err)
        err = fill_snapshot(in, options, snapshot, warnings);
    source_destroy(in);
    return err;
}
