#include "read/schema.h"

#include "allocator/sizing.h"
#include "base/bounds.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_SUM ((uint64_t)INT64_MAX)

struct error *schema_init(struct schema *schema, struct snapshot *snapshot,
                          const struct source *source, bool wants_history,
                          struct warnings *warnings)
{
    *schema = (struct schema){.snapshot = snapshot, .source = source, .warnings = warnings};
    schema->added = (struct added_frames){.table = &snapshot->stacks, .source = source};
    return value_store_init(&schema->store, &snapshot->stacks,
                            wants_history ? &snapshot->log : NULL, &schema->added);
}

void schema_deinit(struct schema *schema)
{
    value_store_deinit(&schema->store);
    added_frames_deinit(&schema->added);
    error_destroy(schema->first_mismatch);
}

struct error *error_in_section(struct error *err, enum section section)
{
    if (section == SECTION_ROOT)
        return err;
    return error_in_key(err, key_name(section == SECTION_HOST ? KEY_HOST_SEGMENTS : KEY_SEGMENTS));
}

static struct error *add_size(uint64_t *sum, uint64_t size, enum key key)
{
    if (size > MAX_SUM - *sum)
        return error_in_field(key, error_sum_too_large("the sizes", 63));
    *sum += size;
    return NULL;
}

struct error *schema_count_records(struct schema *schema, uint64_t count)
{
    schema->record_count += count;
    return schema->record_count > source_offset(schema->source) ? error_too_many_records() : NULL;
}

struct error *schema_open_record(struct schema *schema, const struct value *record,
                                 const char *expected, struct fields *ret)
{
    bool is_map = record->kind == VALUE_MAP;
    fields_gather(ret, record->items, is_map ? record->count : 0);
    if (!is_map)
        return error_mistyped(expected, record);

    /* A record with very many keys counts as several, because it takes longer to read. */
    return schema_count_records(schema, 1 + record->count / 64);
}

/** Notes that the figure under `key` of the record being read contradicts another. */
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
    TRY(schema_open_record(schema, record, "a history entry", &fields));

    struct history_entry entry = {.has_stack = fields.of[KEY_FRAMES] != NULL};
    TRY(get_size(&fields, KEY_REAL_SIZE, REQUIRED, &entry.real_size));
    TRY(add_size(sum, entry.real_size, KEY_REAL_SIZE));
    TRY(get_stack(&schema->store, &fields, &entry.stack));
    return VEC_PUSH(&schema->snapshot->heap.history, entry);
}

static struct error *add_history(struct schema *schema, const struct value *list,
                                 struct block *block)
{
    block->has_history = true;
    block->first_entry = schema->snapshot->heap.history.count;
    block->entry_count = list->count;

    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++)
        TRY(error_in_item(add_history_entry(schema, &list->items[i], &sum), i));

    /* Only the first entry of a live block is its owner. The others were freed earlier. */
    if (list->count && block->state != BLOCK_INACTIVE)
        block->stack = schema->snapshot->heap.history.items[block->first_entry].stack;
    return NULL;
}

static struct error *add_block(struct schema *schema, const struct value *record)
{
    struct fields fields;
    TRY(schema_open_record(schema, record, "a block", &fields));

    struct block block = {.has_requested_size = fields.of[KEY_REQUESTED_SIZE] != NULL};
    TRY(get_size(&fields, KEY_SIZE, REQUIRED, &block.size));
    TRY(add_size(&schema->reserved, block.size, KEY_SIZE));
    block.requested_size = block.size;
    TRY(get_size(&fields, KEY_REQUESTED_SIZE, OPTIONAL, &block.requested_size));

    TRY(check_field(&fields, KEY_STATE, REQUIRED, VALUE_TEXT));
    block.state_name = fields.of[KEY_STATE]->id;
    block.state =
        block_state_from_name(intern_key(&schema->snapshot->stacks.strings, block.state_name));

    TRY(get_stack(&schema->store, &fields, &block.stack));
    TRY(check_field(&fields, KEY_HISTORY, OPTIONAL, VALUE_LIST));
    if (fields.of[KEY_HISTORY])
        TRY(error_in_key(add_history(schema, fields.of[KEY_HISTORY], &block), "history"));

    if (block.state != BLOCK_INACTIVE && block.requested_size > block.size)
        note_mismatch(schema, KEY_REQUESTED_SIZE, block.requested_size, "the block's size is",
                      block.size);
    return VEC_PUSH(&schema->snapshot->heap.blocks, block);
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

static struct error *check_sum(struct schema *schema, const struct fields *fields, enum key key,
                               uint64_t actual)
{
    uint64_t stated = actual;
    TRY(get_size(fields, key, OPTIONAL, &stated));
    if (stated != actual)
        note_mismatch(schema, key, stated, "its blocks add up to", actual);
    return NULL;
}

/** Sets the fields that only a replay needs. An invalid one is not an error. */
static struct error *describe_segment(struct schema *schema, const struct fields *fields,
                                      uint64_t size, struct segment *segment)
{
    bool has_type = fields_hold(fields, KEY_SEGMENT_TYPE, VALUE_TEXT);
    segment->is_small =
        has_type
            ? slice_is(snapshot_string(schema->snapshot, fields->of[KEY_SEGMENT_TYPE]->id), "small")
            : size == granule_size(true);
    segment->is_expandable =
        fields_hold(fields, KEY_IS_EXPANDABLE, VALUE_BOOL) && fields->of[KEY_IS_EXPANDABLE]->bits;
    segment->is_bare = !has_type && !fields->of[KEY_ALLOCATED_SIZE];
    if (fields_hold(fields, KEY_FRAMES, VALUE_STACK))
        segment->stack = fields->of[KEY_FRAMES]->id;

    uint64_t address = segment->address.bits;
    for (size_t i = 0; i < segment->block_count; i++) {
        struct block *block = &schema->snapshot->heap.blocks.items[segment->first_block + i];
        block->address = address;
        address += block->size;
    }
    return get_forward_lines(&schema->store, fields, &segment->stack);
}

static struct error *add_segment(struct schema *schema, enum section section,
                                 const struct value *record)
{
    struct fields fields;
    TRY(schema_open_record(schema, record, "a segment", &fields));
    if (section == SECTION_ROOT && fields.of[KEY_SEGMENTS] && !fields.of[KEY_BLOCKS])
        return error_advise(
            error_create(ERROR_INVALID, "this is a whole snapshot, where a segment was expected"),
            "save each snapshot in a file of its own");

    struct segment segment = {.first_block = schema->snapshot->heap.blocks.count,
                              .device = HOST_DEVICE};
    TRY(check_field(&fields, KEY_BLOCKS, REQUIRED, VALUE_LIST));
    TRY(get_integer(&fields, KEY_ADDRESS, REQUIRED, &segment.address));
    TRY(get_integer(&fields, KEY_STREAM, OPTIONAL, &segment.stream));
    TRY(get_pool(&schema->store, &fields, KEY_POOL, segment.pool));
    if (section != SECTION_HOST)
        TRY(get_device(&fields, &segment.device));

    TRY(add_blocks(schema, fields.of[KEY_BLOCKS]));
    segment.block_count = fields.of[KEY_BLOCKS]->count;

    struct totals totals = segment_totals(&schema->snapshot->heap, &segment);
    if (schema->store.log && totals.reserved > UINT64_MAX - segment.address.bits)
        return error_in_field(
            KEY_ADDRESS, error_create(ERROR_INVALID, "the segment runs past the last address"));
    TRY(describe_segment(schema, &fields, totals.reserved, &segment));
    TRY(check_sum(schema, &fields, KEY_TOTAL_SIZE, totals.reserved));
    TRY(check_sum(schema, &fields, KEY_ALLOCATED_SIZE, totals.allocated));
    TRY(check_sum(schema, &fields, KEY_ACTIVE_SIZE, totals.active));
    return VEC_PUSH(&schema->snapshot->heap.segments, segment);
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
        return error_in_section(error_mistyped("a list of segments", list), section);

    for (size_t i = 0; i < list->count; i++)
        TRY(schema_add_segment(schema, section, i, &list->items[i]));
    return NULL;
}

struct error *schema_no_segments(struct schema *schema, bool is_profiler_trace)
{
    if (is_profiler_trace)
        return error_advise(
            error_create(ERROR_FOREIGN, "this is a torch.profiler trace, but not in JSON"),
            "write one with " DUMP_CALL);

    /* It is not ERROR_FOREIGN, as a search of a directory must not skip a snapshot. */
    const char *keys = root_keys_finish(&schema->root_keys);
    schema->is_wrapper = keys[0] && schema->has_segment_keys;
    if (schema->is_wrapper)
        return error_advise(error_create(ERROR_INVALID,
                                         "this dict seems to wrap a snapshot: its keys are %s",
                                         keys),
                            "save only the snapshot, which is the dict with the key 'segments'");

    return error_advise(error_create(ERROR_FOREIGN,
                                     "this is not a memory snapshot: it has no 'segments' key%s%s",
                                     keys[0] ? ", only " : "", keys),
                        "write one with " DUMP_CALL);
}

static struct error *refuse_root(struct schema *schema, const struct value *root,
                                 bool is_profiler_trace)
{
    for (size_t i = 0; root->kind == VALUE_MAP && i < root->count; i += 2)
        root_keys_add_value(&schema->root_keys, &schema->store, &root->items[i]);
    return schema_no_segments(schema, is_profiler_trace);
}

struct error *schema_add_root(struct schema *schema, const struct value *root)
{
    if (root->kind == VALUE_LIST)
        return schema_add_section(schema, SECTION_ROOT, root);

    struct fields fields;
    fields_gather(&fields, root->items, root->kind == VALUE_MAP ? root->count : 0);
    if (!fields.of[KEY_SEGMENTS])
        return refuse_root(schema, root, fields.of[KEY_TRACE_EVENTS] != NULL);

    TRY(schema_add_section(schema, SECTION_SEGMENTS, fields.of[KEY_SEGMENTS]));
    if (fields.of[KEY_HOST_SEGMENTS])
        TRY(schema_add_section(schema, SECTION_HOST, fields.of[KEY_HOST_SEGMENTS]));

    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (fields.of[key] && schema_wants_history(schema, key))
            TRY(schema_add_history(schema, key, fields.of[key]));
    }
    return NULL;
}

struct error *schema_finish(struct schema *schema)
{
    schema->snapshot->skipped_events |= schema->store.skipped_events;

    const struct error *first = schema->first_mismatch;
    if (!first)
        return NULL;

    char more[64] = "";
    if (schema->mismatch_count > 1)
        snprintf(more, sizeof(more), " (and %zu more like it)", schema->mismatch_count - 1);
    return ADD_WARNING(schema->warnings,
                       "sizes do not add up: %s %s%s; the blocks' own sizes are used", first->place,
                       first->cause, more);
}
