#include "read/document.h"

#include "base/bounds.h"
#include "read/literal.h"
#include "read/trace/trace.h"

static struct error *read_record(struct document *document);

enum key document_find_key(const struct document *document, struct slice text)
{
    uint32_t id;
    bool is_known = intern_find(&document->schema->store.stacks->strings, text, &id);
    return is_known && id < KEY_COUNT ? (enum key)id : KEY_COUNT;
}

struct error *document_enter(struct document *document, enum shape shape, struct container *ret)
{
    if (++document->depth > MAX_NESTING)
        return source_blame(document->in, source_offset(document->in), error_too_deep());
    *ret = (struct container){.shape = shape};
    return document->syntax->enter(document, ret);
}

bool document_advance(struct document *document, struct container *container, struct error **err)
{
    bool has_more = false;
    *err = document->syntax->next(document, container, &has_more);
    if (has_more)
        container->visited++;
    else
        document->depth--;
    return has_more && !*err;
}

static struct error *push(struct document *document, struct value value)
{
    return VEC_PUSH(&document->stack.values, value);
}

static struct value pop(struct document *document)
{
    return document->stack.values.items[--document->stack.values.count];
}

/* Each read_ function consumes one value and pushes it. */

struct error *document_read_whole(struct document *document)
{
    struct slice raw;
    TRY(document->syntax->take(document, &raw));
    return document->syntax->decode(document, raw);
}

static struct error *read_frames(struct document *document)
{
    /* Looking at what comes next moves past any space. */
    enum shape shape;
    uint32_t stack;
    TRY(document->syntax->peek(document, &shape));
    size_t guessed = stack_cache_guess(&document->cache, source_window(document->in), &stack);
    document->in->at += guessed;
    if (guessed)
        return push(document, value_with_id(VALUE_STACK, stack));

    struct slice raw;
    TRY(document->syntax->take(document, &raw));
    if (stack_cache_find(&document->cache, raw, &stack))
        return push(document, value_with_id(VALUE_STACK, stack));

    TRY(document->syntax->decode(document, raw));
    struct value frames = VEC_LAST(&document->stack.values);
    return frames.kind == VALUE_STACK ? stack_cache_add(&document->cache, raw, frames.id) : NULL;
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
    while (document_advance(document, &list, &err))
        TRY(error_in_item(read_item(document), (size_t)list.visited - 1));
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
        return error_in_key(read_frames(document), key_name(key));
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
        struct value other = pop(document);
        return schema_add_section(document->schema, section, &other);
    }

    struct container list;
    struct error *err;
    TRY(document_enter(document, shape, &list));
    while (document_advance(document, &list, &err)) {
        size_t index = (size_t)list.visited - 1;
        TRY(error_in_section(error_in_item(read_record(document), index), section));

        struct value segment = pop(document);
        TRY(schema_add_segment(document->schema, section, index, &segment));
        arena_reset(&document->schema->store.items);
    }
    return err;
}

static struct error *walk_history(struct document *document, enum key key)
{
    struct error *err = key == KEY_DEVICE_TRACES ? read_list(document, read_records)
                        : key == KEY_SETTINGS    ? document_read_whole(document)
                                                 : read_records(document);
    TRY(error_in_key(err, key_name(key)));

    struct value value = pop(document);
    return schema_add_history(document->schema, key, &value);
}

static struct error *walk_trace_events(struct document *document)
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
        TRY(document->syntax->take(document, &event));
        TRY(error_in_item(trace_add_event(document->trace, document, event),
                          (size_t)list.visited - 1));
    }
    return err;
}

static struct error *read_base_time(struct document *document)
{
    TRY(document_read_whole(document));
    struct value time = pop(document);
    document->trace->base_time =
        time.kind == VALUE_INTEGER && time.bits <= INT64_MAX ? (int64_t)time.bits : 0;
    return NULL;
}

static struct error *walk_root_member(struct document *document, bool seen[KEY_COUNT + 1])
{
    enum key key;
    TRY(document->syntax->key(document, &key));

    bool is_repeat = seen[key];
    seen[key] = true;
    if (key == KEY_TRACE_EVENTS && document->syntax == &JSON_SYNTAX && !seen[KEY_SEGMENTS])
        return error_in_key(walk_trace_events(document), key_name(key));
    if (key == KEY_BASE_TIME)
        return read_base_time(document);

    bool is_history = schema_wants_history(document->schema, key);
    if (key != KEY_SEGMENTS && key != KEY_HOST_SEGMENTS && !is_history)
        return document->syntax->take(document, NULL);

    if (is_repeat)
        return advise_damaged(
            error_in_key(error_create(ERROR_INVALID, "this key appears twice"), key_name(key)));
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
        return schema_no_segments(seen[KEY_TRACE_EVENTS]);

    document->trace->input_bytes = source_offset(document->in);
    return trace_finish(document->trace, document->schema->warnings);
}

static struct error *read_literal_root(struct document *document)
{
    TRY(literal_read_value(document));
    return literal_finish(document->schema, &VEC_LAST(&document->stack.values));
}

struct error *read_document(struct source *in, const struct syntax *syntax, struct schema *schema)
{
    struct trace_records trace = {schema->snapshot, .wants_activity = schema->wants_activity,
                                  .step_frame = NO_ID};
    struct document document = {.syntax = syntax, .in = in, .schema = schema, .trace = &trace};
    struct error *err = schema->store.literal ? read_literal_root(&document) : walk_root(&document);
    if (!err)
        err = syntax->finish(&document);

    trace_records_deinit(&trace);
    VEC_DEINIT(&document.stack.values);
    stack_cache_deinit(&document.cache);
    buffer_deinit(&document.scratch);
    return err;
}
