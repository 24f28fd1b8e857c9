#include "read/bytes/sniff.h"
#include "read/bytes/unpack.h"
#include "read/literal.h"
#include "read/pickle/pickle.h"
#include "read/read.h"
#include "read/settings/saved_stats.h"
#include "read/walk.h"

static struct error *unpack(struct source **in)
{
    TRY(unpack_compressed(in));
    enum content content = sniff(source_window(*in));
    if (content == CONTENT_HTML)
        TRY(unpack_html(in));
    else if (content == CONTENT_TORCH_ZIP)
        TRY(unpack_torch_zip(in));
    else if (content == CONTENT_TORCH_LEGACY)
        TRY(skip_torch_legacy_header(*in));
    return source_fill(*in, SNIFF_BYTES);
}

static bool is_list_of_profiler_events(struct slice start)
{
    return slice_starts_with(slice_trim(start), "[") && slice_contains(start, "\"ph\"") &&
           slice_contains(start, "\"ts\"") && !slice_contains(start, "\"blocks\"");
}

/** Without Kineto, PyTorch itself writes a bare list, whose process is named "CPU functions". */
static struct error *refuse_profiler_events(struct slice start)
{
    if (slice_contains(start, "\"CPU functions\""))
        return error_advise(
            error_create(ERROR_FOREIGN, "this trace is from PyTorch's profiler without Kineto, so "
                                        "it has only operator times, and no memory or stacks"),
            "write a snapshot with torch.cuda.memory._dump_snapshot(), or use torch.profiler in "
            "a build where torch.autograd.kineto_available() is true");
    return error_advise(
        error_create(ERROR_FOREIGN, "this is only the list of events from a profiler trace"),
        "use the whole trace, as torch.profiler wrote it");
}

static struct error *decode(struct source *in, const struct read_options *options,
                            struct schema *schema)
{
    enum content content = sniff(source_window(in));
    if (content != CONTENT_PICKLE && content != CONTENT_MSGPACK && content != CONTENT_JSON)
        return sniff_refuse(source_window(in));

    TRY(source_check_size(in));
    if (content == CONTENT_PICKLE)
        return read_pickle(in, schema->wants_activity ? READ_SEGMENTS : options->depth,
                           options->avoids_shortcuts, schema);
    if (content == CONTENT_MSGPACK)
        return read_document(in, &MSGPACK_SYNTAX, schema);

    in->at = (const uint8_t *)slice_skip_byte_order_mark(source_window(in)).data;
    if (is_list_of_profiler_events(source_window(in)))
        return refuse_profiler_events(source_window(in));

    bool is_stats = is_saved_stats(source_window(in));
    if (is_stats && options->saved_stats)
        return read_saved_stats(in, options->saved_stats);

    struct error *err = read_document(in, &JSON_SYNTAX, schema);
    if (!err || err->kind != ERROR_FOREIGN || !is_stats)
        return err;
    error_destroy(err);
    return error_advise(error_create(ERROR_FOREIGN, "these are saved statistics, not a snapshot"),
                        "use them as the --baseline of check or report");
}

static struct error *fill_snapshot(struct source *in, const struct read_options *options,
                                   struct snapshot *snapshot, struct warnings *warnings)
{
    CLEANUP(schema_deinit) struct schema schema = {0};
    TRY(schema_init(&schema, snapshot, in, options->depth == READ_HISTORY, warnings));
    schema.wants_activity = options->depth == READ_ACTIVITY;
    schema.has_segment_keys = has_segment_keys(source_window(in));
    if (options->literal)
        TRY(literal_begin(&schema.store, options->literal));
    TRY(decode(in, options, &schema));
    return schema_finish(&schema);
}

struct error *read_snapshot(int fd, const struct read_options *options, struct snapshot *snapshot,
                            struct warnings *warnings)
{
    CLEANUP(source_destroy_at) struct source *in = NULL;
    TRY(source_create(fd, options->max_input, &in));
    in->progress = options->progress;
    return read_snapshot_from(&in, options, snapshot, warnings);
}

struct error *read_snapshot_from(struct source **in, const struct read_options *options,
                                 struct snapshot *snapshot, struct warnings *warnings)
{
    TRY(unpack(in));

    struct slice start = source_window(*in);
    bool has_keys = has_snapshot_keys(start) || sniff(start) == CONTENT_PYTHON_TEXT ||
                    (options->saved_stats && is_saved_stats(start));
    struct error *err = fill_snapshot(*in, options, snapshot, warnings);

    /* A text file that begins "[INFO]" is another kind of file, not a damaged snapshot. */
    if (err && !has_keys && (err->kind == ERROR_INVALID || err->kind == ERROR_LIMIT))
        err->kind = ERROR_FOREIGN;
    if (err && !has_keys && err->kind == ERROR_CUT_SHORT)
        err->kind = ERROR_EMPTY;
    return err;
}
