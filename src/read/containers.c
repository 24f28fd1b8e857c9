#include "read/containers.h"

#include "base/bounds.h"
#include "read/added_frames.h"
#include "read/event.h"
#include "read/literal.h"

static struct error *keep_container(struct value_store *store, enum value_kind kind,
                                    const struct value *items, size_t count, struct value *ret)
{
    uint8_t deepest = 0;
    for (size_t i = 0; i < count; i++)
        deepest = MAX(deepest, items[i].depth);
    if (deepest >= MAX_NESTING)
        return error_too_deep();

    struct value *copy = NULL;
    if (count) {
        copy = count <= UINT32_MAX ? arena_allocate(&store->items, count * sizeof(*copy)) : NULL;
        if (!copy)
            return error_no_memory();
        memcpy(copy, items, count * sizeof(*copy));
    }

    *ret = (struct value){.kind = (uint8_t)kind,
                          .depth = (uint8_t)(deepest + 1),
                          .count = (uint32_t)count,
                          .items = copy};
    return NULL;
}

static bool are_all(const struct value *items, size_t count, enum value_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        if (items[i].kind != kind)
            return false;
    }
    return count > 0;
}

static struct error *make_stack(struct value_store *store, const struct value *frames, size_t count,
                                struct value *ret)
{
    TRY(VEC_RESERVE(&store->frame_ids, count));
    for (size_t i = 0; i < count; i++)
        store->frame_ids.items[i] = frames[i].id;

    *ret = value_of_kind(VALUE_STACK);
    return stack_table_add_stack(store->stacks, (struct id_list){store->frame_ids.items, count},
                                 &ret->id);
}

static bool are_all_frames(const struct value *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!value_is_frame(&items[i]))
            return false;
    }
    return count > 0;
}

static struct error *make_compiled_stack(struct value_store *store, const struct value *frames,
                                         size_t count, struct value *ret)
{
    uint32_t id;
    TRY(add_compiled_stack(store->added, frames, count, &id));
    *ret = value_with_id(VALUE_STACK, id);
    return NULL;
}

static struct error *make_list_of_texts(struct value_store *store, const struct value *texts,
                                        size_t count, struct value *ret)
{
    uint32_t id;
    TRY(add_forward_lines(store->added, texts, count, &id));
    if (id == NO_TRACEBACK)
        return keep_container(store, VALUE_LIST, texts, count, ret);
    *ret = value_with_id(VALUE_TRACEBACK, id);
    return NULL;
}

static struct error *make_pair(struct value_store *store, const struct value *items,
                               struct value *ret)
{
    uint64_t pair[] = {items[0].bits, items[1].bits};
    *ret = value_of_kind(VALUE_PAIR);
    return intern_repeated(&store->pairs, KEY_OF(pair), &ret->id);
}

static bool make_event_log(const struct value *items, size_t count, struct value *ret)
{
    struct value run = items[0];
    for (size_t i = 1; i < count; i++) {
        if (!value_join_events(&run, &items[i]))
            return false;
    }
    *ret = run;
    ret->kind = VALUE_EVENT_LOG;
    return true;
}

struct error *value_make_list(struct value_store *store, const struct value *items, size_t count,
                              struct value *ret)
{
    if (store->literal)
        return literal_make_container(store, VALUE_LIST, items, count, ret);
    if (are_all(items, count, VALUE_FRAME))
        return make_stack(store, items, count, ret);
    if (count == 2 && are_all(items, count, VALUE_INTEGER))
        return make_pair(store, items, ret);
    if (count && items[0].kind == VALUE_EVENTS && make_event_log(items, count, ret))
        return NULL;
    if (are_all_frames(items, count))
        return make_compiled_stack(store, items, count, ret);
    if (are_all(items, count, VALUE_TEXT))
        return make_list_of_texts(store, items, count, ret);
    if (are_all(items, count, VALUE_SKIPPED_EVENTS)) {
        *ret = value_of_kind(VALUE_SKIPPED_EVENTS);
        return NULL;
    }
    return keep_container(store, VALUE_LIST, items, count, ret);
}

/** An invalid frame stays a map, so that the schema can say where it is and what is wrong. */
static bool is_valid_frame(const struct fields *fields)
{
    return fields_hold(fields, KEY_FILENAME, VALUE_TEXT) &&
           fields_hold(fields, KEY_NAME, VALUE_TEXT) &&
           (!fields->of[KEY_LINE] || fields_hold(fields, KEY_LINE, VALUE_INTEGER) ||
            fields_hold(fields, KEY_LINE, VALUE_HUGE_INTEGER));
}

static struct error *make_frame(struct value_store *store, const struct fields *fields,
                                struct value *ret)
{
    const struct value *line = fields->of[KEY_LINE];
    struct integer number = {line ? line->bits : 0, line && line->negative};

    /* "No line" is 2^64 - 1, which a tool that holds JSON numbers in doubles rounds up. */
    if (line && line->kind == VALUE_HUGE_INTEGER)
        number.bits = UINT64_MAX;

    uint32_t id;
    TRY(stack_table_add_frame(store->stacks, fields->of[KEY_FILENAME]->id, fields->of[KEY_NAME]->id,
                              number, &id));

    bool is_compiled = fields_hold(fields, KEY_SOURCE_LINES, VALUE_TEXT);
    if (is_compiled)
        TRY(add_compiled_frame(store->added, id, fields->of[KEY_SOURCE_LINES]->id, &id));
    *ret = value_with_id(is_compiled ? VALUE_COMPILED_FRAME : VALUE_FRAME, id);
    return NULL;
}

/** An invalid event stays a map too. */
static struct error *make_event(struct value_store *store, const struct fields *fields,
                                const struct value *items, size_t count, struct value *ret)
{
    struct value event = {
        .kind = VALUE_EVENTS, .count = 1, .id = (uint32_t)store->log->events.count};
    struct error *err = event_add(store, fields);
    if (!err)
        *ret = event;
    if (!err || err->kind == ERROR_NO_MEMORY || err->kind == ERROR_LIMIT)
        return err;

    error_destroy(err);
    return keep_container(store, VALUE_MAP, items, count, ret);
}

struct error *value_make_map(struct value_store *store, const struct value *items, size_t count,
                             struct value *ret)
{
    if (store->literal)
        return literal_make_container(store, VALUE_MAP, items, count, ret);

    struct fields fields;
    fields_gather(&fields, items, count);

    /* Whatever other keys these have, they are the root, a segment, a block or a history entry. */
    bool is_state = fields.of[KEY_SEGMENTS] || fields.of[KEY_BLOCKS] || fields.of[KEY_STATE] ||
                    fields.of[KEY_REAL_SIZE];
    if (!is_state && is_valid_frame(&fields))
        return make_frame(store, &fields, ret);
    if (!is_state && store->log && fields.of[KEY_ACTION])
        return make_event(store, &fields, items, count, ret);
    if (!is_state && !store->log && (fields.of[KEY_ACTION] || fields.of[KEY_STAGE])) {
        store->skipped_events |= fields.of[KEY_ACTION] != NULL;
        *ret = value_of_kind(VALUE_SKIPPED_EVENTS);
        return NULL;
    }
    return keep_container(store, VALUE_MAP, items, count, ret);
}

struct error *value_stack_close(struct value_stack *stack, struct value_store *store,
                                enum value_kind kind, size_t base)
{
    TRY(VEC_RESERVE(&stack->values, 1));
    struct value *items = stack->values.items + base;
    size_t count = stack->values.count - base;

    stack->values.count = base + 1;
    return kind == VALUE_MAP ? value_make_map(store, items, count, items)
                             : value_make_list(store, items, count, items);
}
