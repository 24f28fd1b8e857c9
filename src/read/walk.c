#include "read/walk.h"

#include "base/bounds.h"
#include "read/bytes/rest.h"
#include "read/profiler_trace/profiler_trace.h"

enum {
    MAX_NON_RECORDS = 100000
};

static struct error *read_record(struct document *document);

static struct error *push(struct document *document, struct value value)
{
    return VEC_PUSH(&document->stack.values, value);
}

/* Each read_ function consumes one value and pushes it. */

/** Joins events, and limits invalid items, which the schema reports only at the list's end. */
static struct error *compact_list(struct document *document, size_t base, size_t *non_records)
{
    struct value *last = &VEC_LAST(&document->stack.values);
    if (document->stack.values.count > base + 1 && value_join_events(last - 1, last))
        document->stack.values.count--;

    *non_records += last->kind < VALUE_LIST || (last->kind == VALUE_MAP && !last->count);
    return *non_records > MAX_NON_RECORDS
               ? advise_damaged(error_create(ERROR_INVALID, "the items of this list are not dicts"))
               : NULL;
}

static struct error *read_list(struct document *document,
                               struct error *(*read_item)(struct document *document))
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_LIST)
        return document_read_whole(document);

    size_t base = document->stack.values.count;
    struct container list;
    struct error *err;
    TRY(document_enter(document, shape, &list));
    for (size_t non_records = 0; document_advance(document, &list, &err);) {
        TRY(error_in_item(read_item(document), (size_t)list.visited - 1));
        TRY(compact_list(document, base, &non_records));
    }
    return err ? err
               : value_stack_close(&document->stack, &document->schema->store, VALUE_LIST, base);
}

static struct error *read_records(struct document *document)
{
    return read_list(document, read_record);
}

/** Every event has its pool's id, nearly always the same, and only the library decodes a list. */
static struct error *read_pair(struct document *document)
{
    struct slice raw;
    struct recent_pair *recent = &document->recent_pair;
    TRY(document->syntax->take(document, &raw));
    if (raw.length == recent->length && memcmp(raw.data, recent->bytes, raw.length) == 0)
        return push(document, recent->value);

    TRY(document->syntax->decode(document, raw));
    if (VEC_LAST(&document->stack.values).kind == VALUE_PAIR &&
        raw.length <= sizeof(recent->bytes)) {
        recent->value = VEC_LAST(&document->stack.values);
        recent->length = raw.length;
        memcpy(recent->bytes, raw.data, raw.length);
    }
    return NULL;
}

static struct error *read_member(struct document *document)
{
    enum key key;
    TRY(document->syntax->key(document, &key));
    if (key == KEY_COUNT)
        return document->syntax->take(document, NULL);

    TRY(push(document, value_with_id(VALUE_TEXT, key)));
    if (key == KEY_FRAMES)
        return error_in_key(document_read_cached(document, VALUE_STACK), key_name(key));
    if (key == KEY_FORWARD_FRAMES)
        return error_in_key(document_read_cached(document, VALUE_TRACEBACK), key_name(key));
    if (key == KEY_BLOCKS || key == KEY_HISTORY)
        return error_in_key(read_records(document), key_name(key));
    return key == KEY_EVENT_POOL || key == KEY_POOL ? read_pair(document)
                                                    : document_read_whole(document);
}

/** Reads a segment, a block, a history entry, an event or an annotation. */
static struct error *read_record(struct document *document)
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_MAP)
        return document_read_whole(document);

    size_t base = document->stack.values.count;
    struct container map;
    struct error *err;
    TRY(document_enter(document, shape, &map));
    while (document_advance(document, &map, &err))
        TRY(read_member(document));
    TRY(err);
    return value_stack_close(&document->stack, &document->schema->store, VALUE_MAP, base);
}

/* The outer levels hand each segment to the schema and forget it. */

static struct error *walk_section(struct document *document, enum section section)
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_LIST) {
        TRY(error_in_section(document_read_whole(document), section));
        struct value other = document_pop(document);
        return schema_add_section(document->schema, section, &other);
    }

    struct container list;
    struct error *err;
    TRY(document_enter(document, shape, &list));
    while (document_advance(document, &list, &err)) {
        size_t index = (size_t)list.visited - 1;
        TRY(error_in_section(error_in_item(read_record(document), index), section));

        struct value segment = document_pop(document);
        TRY(schema_add_segment(document->schema, section, index, &segment));
        arena_reset(&document->schema->store.items);
    }
    return err;
}

static struct error *walk_history(struct document *document, enum key key)
{
    struct error *err = key == KEY_DEVICE_TRACES ? read_list(document, read_records)
                        : key == KEY_SETTINGS || key == KEY_RECORDING
                            ? document_read_whole(document)
                            : read_records(document);
    TRY(error_in_key(err, key_name(key)));

    struct value value = document_pop(document);
    return schema_add_history(document->schema, key, &value);
}

static struct error *skip_list(struct document *document,
                               struct error *(*skip_item)(struct document *document))
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_LIST)
        return document->syntax->take(document, NULL);

    struct container list;
    struct error *err;
    TRY(document_enter(document, shape, &list));
    while (document_advance(document, &list, &err))
        TRY(skip_item(document));
    return err;
}

static struct error *skip_event(struct document *document)
{
    document->schema->snapshot->skipped_events = true;
    return document->syntax->take(document, NULL);
}

static struct error *skip_events(struct document *document)
{
    return skip_list(document, skip_event);
}

/** After an unescaped quote, the scanner reads the following events as part of this one. */
static struct error *take_profiler_event(struct document *document, struct slice *ret)
{
    struct error *err = document->syntax->take(document, ret);
    struct slice rest = source_window(document->in);
    bool is_endless = err && ((err->kind == ERROR_CUT_SHORT && document->in->finished) ||
                              rest.length >= MAX_VALUE_BYTES);
    size_t phase = is_endless ? slice_find(rest, "\"ph\"") : SLICE_NOT_FOUND;
    if (phase == SLICE_NOT_FOUND || !slice_contains(slice_from(rest, phase + 1), "\"ph\""))
        return err;

    error_destroy(err);
    return error_advise(error_create(ERROR_INVALID, "this event never ends"),
                        UNESCAPED_QUOTE_ADVICE);
}

static struct error *walk_profiler_events(struct document *document)
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_LIST)
        return advise_damaged(error_create(ERROR_INVALID, "expected a list of events"));

    struct container list;
    struct error *err;
    TRY(document_enter(document, shape, &list));
    while (document_advance(document, &list, &err)) {
        struct slice event;
        TRY(error_in_item(take_profiler_event(document, &event), (size_t)list.visited - 1));
        TRY(error_in_item(profiler_trace_add_event(document->profiler_trace, document, event),
                          (size_t)list.visited - 1));
    }
    return err;
}

static struct error *read_base_time(struct document *document)
{
    TRY(document_read_whole(document));
    struct value time = document_pop(document);
    document->profiler_trace->base_time =
        time.kind == VALUE_INTEGER && time.bits <= INT64_MAX ? (int64_t)time.bits : 0;
    return NULL;
}

/** The first keys are decoded, so that a message can list them. */
static struct error *read_root_key(struct document *document, enum key *ret)
{
    struct root_keys *keys = &document->schema->root_keys;
    if (keys->count >= LISTED_KEYS) {
        keys->count++;
        return document->syntax->key(document, ret);
    }

    TRY(document->syntax->key(document, NULL));
    struct value key = document_pop(document);
    root_keys_add_value(keys, &document->schema->store, &key);
    *ret = key.kind == VALUE_TEXT && key.id < KEY_COUNT ? (enum key)key.id : KEY_COUNT;
    return NULL;
}

static struct error *walk_root_member(struct document *document, bool seen[KEY_COUNT + 1])
{
    enum key key;
    TRY(read_root_key(document, &key));

    bool is_repeat = seen[key];
    seen[key] = true;
    if (key == KEY_BASE_TIME)
        return read_base_time(document);

    bool is_history = schema_wants_history(document->schema, key);
    bool is_profiler_trace =
        key == KEY_TRACE_EVENTS && document->syntax == &JSON_SYNTAX && !seen[KEY_SEGMENTS];
    if (key == KEY_DEVICE_TRACES && !is_history)
        return skip_list(document, skip_events);
    if (key != KEY_SEGMENTS && key != KEY_HOST_SEGMENTS && !is_history && !is_profiler_trace)
        return document->syntax->take(document, NULL);

    if (is_repeat)
        return advise_damaged(
            error_in_key(error_create(ERROR_INVALID, "this key appears twice"), key_name(key)));
    if (is_profiler_trace)
        return error_in_key(walk_profiler_events(document), key_name(key));
    if (is_history)
        return walk_history(document, key);
    return walk_section(document, key == KEY_SEGMENTS ? SECTION_SEGMENTS : SECTION_HOST);
}

static struct error *walk_root(struct document *document)
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape != SHAPE_MAP)
        return walk_section(document, SECTION_ROOT);

    bool seen[KEY_COUNT + 1] = {false};
    struct container map;
    struct error *err;
    TRY(document_enter(document, shape, &map));
    while (document_advance(document, &map, &err))
        TRY(walk_root_member(document, seen));
    TRY(err);
    if (seen[KEY_SEGMENTS])
        return NULL;
    if (!seen[KEY_TRACE_EVENTS] || document->syntax != &JSON_SYNTAX)
        return schema_no_segments(document->schema, seen[KEY_TRACE_EVENTS]);

    document->profiler_trace->input_bytes = source_offset(document->in);
    return profiler_trace_finish(document->profiler_trace, document->schema->warnings);
}

static void document_deinit(struct document *document)
{
    VEC_DEINIT(&document->stack.values);
    stack_cache_deinit(&document->cache);
    stack_cache_deinit(&document->traceback_cache);
    buffer_deinit(&document->scratch);
}

struct error *read_document(struct source *in, const struct syntax *syntax, struct schema *schema)
{
    CLEANUP(profiler_trace_deinit) struct profiler_trace records = {.step_frame = NO_ID};
    records.snapshot = schema->snapshot;
    records.wants_activity = schema->wants_activity;
    CLEANUP(document_deinit)
    struct document document = {syntax, in, schema, .profiler_trace = &records};
    TRY(schema->store.literal ? walk_literally(&document) : walk_root(&document));
    TRY(syntax->finish(&document));
    return read_rest(in);
}
