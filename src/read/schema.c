#include "read/schema.h"

#include "base/bounds.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_SUM ((uint64_t)INT64_MAX)

enum presence {
    OPTIONAL,
    REQUIRED,
};

struct error *schema_init(struct schema *schema, struct snapshot *snapshot,
                          const struct source *source, struct warnings *warnings)
{
    *schema = (struct schema){.snapshot = snapshot, .source = source, .warnings = warnings};
    return value_store_init(&schema->store, &snapshot->stacks);
}

void schema_deinit(struct schema *schema)
{
    value_store_deinit(&schema->store);
    error_destroy(schema->first_mismatch);
}

struct error *schema_advise_damaged(struct error *err)
{
    error_advise(err, "the file was edited or damaged, so use the original or dump it again");
    return err;
}

struct error *error_in_section(struct error *err, enum section section)
{
    if (section == SECTION_ROOT)
        return err;
    return error_in_key(err, key_name(section == SECTION_HOST ? KEY_HOST_SEGMENTS : KEY_SEGMENTS));
}

/* Fields. An optional one that is absent leaves `ret` as it was. */

static struct error *mistyped(const char *expected, const struct value *found)
{
    return schema_advise_damaged(
        error_create(ERROR_INVALID, "expected %s, found %s", expected, value_describe(found)));
}

static struct error *faulty_field(enum key key, struct error *err)
{
    return schema_advise_damaged(error_in_key(err, key_name(key)));
}

static struct error *check_field(const struct fields *fields, enum key key, enum presence presence,
                                 enum value_kind kind)
{
    const struct value *value = fields->of[key];
    if (!value && presence == REQUIRED)
        return faulty_field(key, error_create(ERROR_INVALID, "this key is missing or null"));
    if (!value || value->kind == kind)
        return NULL;
    if (kind == VALUE_TEXT && value->kind == VALUE_HUGE_TEXT)
        return faulty_field(key, error_name_too_long());

    struct value expected = value_of_kind(kind);
    return faulty_field(key, mistyped(value_describe(&expected), value));
}

static struct error *get_integer(const struct fields *fields, enum key key, enum presence presence,
                                 struct integer *ret)
{
    TRY(check_field(fields, key, presence, VALUE_INTEGER));
    if (fields->of[key])
        *ret = (struct integer){fields->of[key]->bits, fields->of[key]->negative};
    return NULL;
}

static struct error *get_size(const struct fields *fields, enum key key, enum presence presence,
                              uint64_t *ret)
{
    struct integer size = {.bits = *ret};
    TRY(get_integer(fields, key, presence, &size));
    if (size.bits > MAX_SUM)
        return faulty_field(key, error_create(ERROR_INVALID, "a size cannot be %s (%s)",
                                              size.negative ? "negative" : "2^63 or more",
                                              integer_format(size).text));
    *ret = size.bits;
    return NULL;
}

static struct error *add_size(uint64_t *sum, uint64_t size, enum key key)
{
    if (size > MAX_SUM - *sum)
        return faulty_field(key, error_create(ERROR_INVALID, "the sizes add up to 2^63 or more"));
    *sum += size;
    return NULL;
}

/** Explains why a list did not become a stack, by finding its first item that is no frame. */
static struct error *explain_frames(const struct value *list)
{
    size_t at = 0;
    while (at + 1 < list->count && list->items[at].kind == VALUE_FRAME)
        at++;

    const struct value *item = &list->items[at];
    struct error *err = NULL;
    if (item->kind == VALUE_MAP) {
        struct fields fields;
        fields_gather(&fields, item->items, item->count);
        err = check_field(&fields, KEY_FILENAME, REQUIRED, VALUE_TEXT);
        err = err ? err : check_field(&fields, KEY_NAME, REQUIRED, VALUE_TEXT);
        err = err ? err : check_field(&fields, KEY_LINE, OPTIONAL, VALUE_INTEGER);
    }
    return error_in_item(err ? err : mistyped("a frame", item), at);
}

static struct error *get_stack(const struct fields *fields, uint32_t *ret)
{
    const struct value *frames = fields->of[KEY_FRAMES];
    if (frames && frames->kind == VALUE_LIST)
        return frames->count ? faulty_field(KEY_FRAMES, explain_frames(frames)) : NULL;

    TRY(check_field(fields, KEY_FRAMES, OPTIONAL, VALUE_STACK));
    if (frames)
        *ret = frames->id;
    return NULL;
}

/* Records. */

static struct error *open_record(struct schema *schema, const struct value *record,
                                 const char *expected, struct fields *ret)
{
    bool is_map = record->kind == VALUE_MAP;
    fields_gather(ret, record->items, is_map ? record->count : 0);
    if (!is_map)
        return mistyped(expected, record);

    /* A pickle can use one object many times over. A very wide one counts as several. */
    schema->record_count += 1 + record->count / 64;
    return schema->record_count > source_offset(schema->source) ? error_too_many_records() : NULL;
}

/** Notes that the figure under `key` of the record being read is at odds with another. */
static void note_mismatch(struct schema *schema, enum key key, uint64_t stated, const char *other,
                          uint64_t actual)
{
    if (schema->mismatch_count++)
        return;
    schema->first_mismatch = error_in_key(
        error_create(ERROR_INVALID, "is %" PRIu64 ", but %s %" PRIu64, stated, other, actual),
        key_name(key));
}

static struct error *add_history_entry(struct schema *schema, const struct value *record,
                                       uint64_t *sum)
{
    struct fields fields;
    TRY(open_record(schema, record, "a history entry", &fields));

    struct history_entry entry = {.has_stack = fields.of[KEY_FRAMES] != NULL};
    TRY(get_size(&fields, KEY_REAL_SIZE, REQUIRED, &entry.real_size));
    TRY(add_size(sum, entry.real_size, KEY_REAL_SIZE));
    TRY(get_stack(&fields, &entry.stack));
    return VEC_PUSH(&schema->snapshot->history, entry);
}

static struct error *add_history(struct schema *schema, const struct value *list,
                                 struct block *block)
{
    block->has_history = true;
    block->first_entry = schema->snapshot->history.count;
    block->entry_count = list->count;

    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++)
        TRY(error_in_item(add_history_entry(schema, &list->items[i], &sum), i));

    /* Only the first entry of a live block is its owner. The others are long dead. */
    if (list->count && block->state != BLOCK_INACTIVE)
        block->stack = schema->snapshot->history.items[block->first_entry].stack;
    return NULL;
}

static struct error *add_block(struct schema *schema, const struct value *record)
{
    struct fields fields;
    TRY(open_record(schema, record, "a block", &fields));

    struct block block = {.has_requested_size = fields.of[KEY_REQUESTED_SIZE] != NULL};
    TRY(get_size(&fields, KEY_SIZE, REQUIRED, &block.size));
    TRY(add_size(&schema->reserved, block.size, KEY_SIZE));
    block.requested_size = block.size;
    TRY(get_size(&fields, KEY_REQUESTED_SIZE, OPTIONAL, &block.requested_size));

    TRY(check_field(&fields, KEY_STATE, REQUIRED, VALUE_TEXT));
    block.state_name = fields.of[KEY_STATE]->id;
    block.state =
        block_state_from_name(intern_key(&schema->snapshot->stacks.strings, block.state_name));

    TRY(get_stack(&fields, &block.stack));
    TRY(check_field(&fields, KEY_HISTORY, OPTIONAL, VALUE_LIST));
    if (fields.of[KEY_HISTORY])
        TRY(error_in_key(add_history(schema, fields.of[KEY_HISTORY], &block), "history"));

    if (block.state != BLOCK_INACTIVE && block.requested_size > block.size)
        note_mismatch(schema, KEY_REQUESTED_SIZE, block.requested_size, "the block's size is",
                      block.size);
    return VEC_PUSH(&schema->snapshot->blocks, block);
}

static struct error *add_blocks(struct schema *schema, const struct value *list)
{
    for (size_t i = 0; i < list->count; i++) {
        bool was_consistent = schema->mismatch_count == 0;
        TRY(error_in_key(error_in_item(add_block(schema, &list->items[i]), i), "blocks"));
        if (was_consistent)
            error_in_key(error_in_item(schema->first_mismatch, i), "blocks");
    }
    return NULL;
}

static struct error *get_device(const struct fields *fields, int32_t *ret)
{
    struct integer device = {0};
    TRY(get_integer(fields, KEY_DEVICE, OPTIONAL, &device));
    if (!device_from_integer(device, ret))
        return faulty_field(KEY_DEVICE, error_create(ERROR_INVALID, "%s is not a device number",
                                                     integer_format(device).text));
    return NULL;
}

static struct error *get_pool(const struct fields *fields, uint64_t ret[2])
{
    const struct value *pool = fields->of[KEY_POOL];
    if (!pool)
        return NULL;
    if (pool->kind != VALUE_LIST || pool->count != 2 || pool->items[0].kind != VALUE_INTEGER ||
        pool->items[1].kind != VALUE_INTEGER)
        return faulty_field(KEY_POOL, error_create(ERROR_INVALID, "expected two integers"));

    ret[0] = pool->items[0].bits;
    ret[1] = pool->items[1].bits;
    return NULL;
}

static struct error *check_sum(struct schema *schema, const struct fields *fields, enum key key,
                               uint64_t actual)
{
    uint64_t stated = actual;
    TRY(get_size(fields, key, OPTIONAL, &stated));
    if (stated != actual)
        note_mismatch(schema, key, stated, "its blocks add up to", actual);
    return NULL;
}

static struct error *add_segment(struct schema *schema, enum section section,
                                 const struct value *record)
{
    struct fields fields;
    TRY(open_record(schema, record, "a segment", &fields));
    if (section == SECTION_ROOT && fields.of[KEY_SEGMENTS] && !fields.of[KEY_BLOCKS])
        return error_advise(
            error_create(ERROR_INVALID, "this is a whole snapshot, where a segment was expected"),
            "save each snapshot in a file of its own");

    struct segment segment = {.first_block = schema->snapshot->blocks.count, .device = HOST_DEVICE};
    TRY(check_field(&fields, KEY_BLOCKS, REQUIRED, VALUE_LIST));
    TRY(get_integer(&fields, KEY_ADDRESS, REQUIRED, &segment.address));
    TRY(get_integer(&fields, KEY_STREAM, OPTIONAL, &segment.stream));
    TRY(get_pool(&fields, segment.pool));
    if (section != SECTION_HOST)
        TRY(get_device(&fields, &segment.device));

    TRY(add_blocks(schema, fields.of[KEY_BLOCKS]));
    segment.block_count = fields.of[KEY_BLOCKS]->count;

    struct totals totals = {0};
    totals_add_segment(&totals, schema->snapshot, &segment);
    TRY(check_sum(schema, &fields, KEY_TOTAL_SIZE, totals.reserved));
    TRY(check_sum(schema, &fields, KEY_ALLOCATED_SIZE, totals.allocated));
    TRY(check_sum(schema, &fields, KEY_ACTIVE_SIZE, totals.active));
    return VEC_PUSH(&schema->snapshot->segments, segment);
}

struct error *schema_add_segment(struct schema *schema, enum section section, size_t index,
                                 const struct value *segment)
{
    bool was_consistent = schema->mismatch_count == 0;
    TRY(error_in_section(error_in_item(add_segment(schema, section, segment), index), section));
    if (was_consistent)
        error_in_section(error_in_item(schema->first_mismatch, index), section);
    return NULL;
}

struct error *schema_add_section(struct schema *schema, enum section section,
                                 const struct value *list)
{
    if (list->kind == VALUE_NULL && section == SECTION_HOST)
        return NULL;
    if (list->kind != VALUE_LIST)
        return error_in_section(mistyped("a list of segments", list), section);

    for (size_t i = 0; i < list->count; i++)
        TRY(schema_add_segment(schema, section, i, &list->items[i]));
    return NULL;
}

struct error *schema_no_segments(bool has_trace_events)
{
    const char *cause = has_trace_events
                            ? "this is a torch.profiler trace, not a memory snapshot"
                            : "this is not a memory snapshot: it has no 'segments' key";
    return error_advise(error_create(ERROR_INVALID, "%s", cause),
                        "write one with torch.cuda.memory._dump_snapshot()");
}

struct error *schema_add_root(struct schema *schema, const struct value *root)
{
    if (root->kind == VALUE_LIST)
        return schema_add_section(schema, SECTION_ROOT, root);

    struct fields fields;
    fields_gather(&fields, root->items, root->kind == VALUE_MAP ? root->count : 0);
    if (!fields.of[KEY_SEGMENTS])
        return schema_no_segments(fields.of[KEY_TRACE_EVENTS] != NULL);

    TRY(schema_add_section(schema, SECTION_SEGMENTS, fields.of[KEY_SEGMENTS]));
    if (fields.of[KEY_HOST_SEGMENTS])
        TRY(schema_add_section(schema, SECTION_HOST, fields.of[KEY_HOST_SEGMENTS]));
    return NULL;
}

struct error *schema_finish(struct schema *schema)
{
    const struct error *first = schema->first_mismatch;
    if (!first)
        return NULL;

    char more[64] = "";
    if (schema->mismatch_count > 1)
        snprintf(more, sizeof(more), " (and %zu more like it)", schema->mismatch_count - 1);
    struct error *warning = error_create(ERROR_INVALID, "sizes do not add up: %s %s%s",
                                         first->place, first->cause, more);
    return warnings_add(schema->warnings, error_advise(warning, "the blocks' own sizes are used"));
}
