#include "read/tracemalloc.h"
#include "base/bounds.h"

struct reader {
    struct schema *schema;
    struct stack_table *table;
    struct intern_table tracebacks; /* By address, as a pickle shares them. */
    VEC(uint32_t) stacks;
    VEC(uint32_t) frames;
};

static void reader_deinit(struct reader *reader)
{
    intern_deinit(&reader->tracebacks);
    VEC_DEINIT(&reader->stacks);
    VEC_DEINIT(&reader->frames);
}

static const struct value *member_of(const struct schema *schema, const struct value *map,
                                     const char *key)
{
    for (size_t i = 0; map && map->kind == VALUE_MAP && i < map->count; i += 2) {
        if (map->items[i].kind == VALUE_TEXT &&
            slice_is(snapshot_string(schema->snapshot, map->items[i].id), key))
            return &map->items[i + 1];
    }
    return NULL;
}

bool is_tracemalloc_state(const struct schema *schema, const struct value *root)
{
    return member_of(schema, root, "traceback_limit") && !member_of(schema, root, "segments");
}

static struct error *add_frame(struct reader *reader, const struct value *pair)
{
    if (pair->kind == VALUE_LIST && pair->count && pair->items[0].kind == VALUE_HUGE_TEXT)
        return error_name_too_long();
    if (pair->kind != VALUE_LIST || pair->count != 2 || pair->items[0].kind != VALUE_TEXT ||
        pair->items[1].kind != VALUE_INTEGER)
        return error_mistyped("a file name and a line", pair);

    struct integer line = {pair->items[1].bits, pair->items[1].negative};
    TRY(VEC_PUSH(&reader->frames, 0));
    return stack_table_add_line(reader->table, pair->items[0].id, line, &VEC_LAST(&reader->frames));
}

/** Here the innermost frame comes first, though a Traceback object shows it last. */
static struct error *find_stack(struct reader *reader, const struct value *traceback, uint32_t *ret)
{
    uintptr_t address = (uintptr_t)traceback->items;
    uint32_t id;
    TRY(intern(&reader->tracebacks, KEY_OF(address), &id));
    if (id >= reader->stacks.count) {
        reader->frames.count = 0;
        for (size_t i = 0; i < traceback->count; i++)
            TRY(error_in_item(add_frame(reader, &traceback->items[i]), i));
        TRY(stack_table_add_stack(
            reader->table, (struct id_list){reader->frames.items, reader->frames.count}, ret));
        TRY(VEC_PUSH(&reader->stacks, *ret));
    }
    *ret = reader->stacks.items[id];
    return NULL;
}

/** (domain, size, traceback), and from Python 3.9 on the number of frames before any were cut. */
static struct error *add_allocation(struct reader *reader, const struct value *allocation)
{
    struct schema *schema = reader->schema;
    if (allocation->kind != VALUE_LIST || allocation->count < 3 ||
        allocation->items[1].kind != VALUE_INTEGER || allocation->items[1].negative ||
        allocation->items[2].kind != VALUE_LIST)
        return error_mistyped("a domain, a size and a traceback", allocation);

    struct block block = {.address = INVENTED_ADDRESSES + schema->snapshot->heap.blocks.count,
                          .size = allocation->items[1].bits};
    if (block.size > INT64_MAX - schema->reserved)
        return error_sum_too_large("the sizes", 63);
    schema->reserved += block.size;

    TRY(error_in_item(find_stack(reader, &allocation->items[2], &block.stack), 2));
    return heap_add_to_stand_in(&schema->snapshot->heap, block);
}

struct error *schema_add_tracemalloc(struct schema *schema, const struct value *root)
{
    schema->snapshot->producer = PRODUCER_TRACEMALLOC;
    const struct value *traces = member_of(schema, member_of(schema, root, "traces"), "_traces");
    if (!traces || traces->kind != VALUE_LIST)
        return advise_damaged(
            error_create(ERROR_INVALID, "this tracemalloc snapshot has no list of traces"));

    CLEANUP(reader_deinit) struct reader reader = {schema, .table = &schema->snapshot->stacks};
    TRY(heap_open_stand_in(&schema->snapshot->heap, HOST_DEVICE));
    for (size_t i = 0; i < traces->count; i++)
        TRY(error_in_key(error_in_item(add_allocation(&reader, &traces->items[i]), i), "traces"));
    return NULL;
}
