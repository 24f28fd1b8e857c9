/*
 * Makes an event log from a device's memory events in a profiler trace. After each, the live blocks
 * add up to the profiler's total: any difference is allocated or freed as blocks without a stack.
 */
#include "base/bounds.h"
#include "read/profiler_trace/sweep.h"

/** An address, with the block that is there. */
struct slot {
    uint64_t address;
    uint64_t size; /* 0 if it is free. */
    uint32_t stack;
    uint32_t below; /* Without addresses: the next live slot of its size, or the next free one. */
};

struct log_builder {
    struct call_tree *tree;
    struct snapshot *snapshot;
    int64_t time_us;
    uint64_t allocated, reserved;
    uint64_t old; /* What is left of the memory that is older than the recording. */
    uint64_t mismatches;

    VEC(struct slot) slots;
    struct intern_table keys; /* (address, 0) or (NO_NUMBER, size). Its id indexes `tops`. */
    VEC(uint32_t) tops;       /* The latest slot for the key, or NO_ID. */
    uint32_t free_slot;
    VEC(uint32_t) unexplained; /* Live slots that no event made. */
    size_t next_to_free;
    uint64_t next_address;
};

static void log_builder_deinit(struct log_builder *builder)
{
    VEC_DEINIT(&builder->slots);
    VEC_DEINIT(&builder->tops);
    VEC_DEINIT(&builder->unexplained);
    intern_deinit(&builder->keys);
}

static struct error *log_event(struct log_builder *builder, enum action action, uint64_t address,
                               uint64_t size, uint32_t stack)
{
    struct event_log *log = &builder->snapshot->log;
    if (log->events.count >= INT32_MAX - 1)
        return error_no_memory();
    return VEC_PUSH(&log->events,
                    (struct event){address, size, builder->time_us, stack, .action = action & 0xF});
}

static struct error *add_slot(struct log_builder *builder, uint64_t address, uint32_t *ret)
{
    if (address == NO_NUMBER && builder->free_slot != NO_ID) {
        *ret = builder->free_slot;
        builder->free_slot = builder->slots.items[*ret].below;
        return NULL;
    }
    *ret = (uint32_t)builder->slots.count;
    return VEC_PUSH(
        &builder->slots,
        (struct slot){.address = address == NO_NUMBER ? builder->next_address++ : address});
}

static struct error *allocate_block(struct log_builder *builder, uint32_t index, uint64_t size,
                                    uint32_t stack)
{
    struct slot *slot = &builder->slots.items[index];
    slot->size = size;
    slot->stack = stack;
    builder->allocated += size;
    if (builder->allocated >= MAX_EVENT_SIZE)
        return error_sum_too_large("the sizes", 62);
    return log_event(builder, ACTION_ALLOC, slot->address, size, stack);
}

static struct error *free_block(struct log_builder *builder, uint32_t index, uint32_t stack)
{
    struct slot *slot = &builder->slots.items[index];
    uint64_t size = slot->size;
    slot->size = 0;
    builder->allocated -= size;
    return size ? log_event(builder, ACTION_FREE_REQUESTED, slot->address, size, stack) : NULL;
}

/** A replay reads a free at an unknown address as a free of memory older than the log. */
static struct error *free_old(struct log_builder *builder, uint64_t address, uint64_t size,
                              uint32_t stack)
{
    builder->old -= size;
    builder->allocated -= size;
    return log_event(builder, ACTION_FREE_REQUESTED,
                     address == NO_NUMBER ? builder->next_address++ : address, size, stack);
}

/** `*ret` is valid until the next call. */
static struct error *find_top(struct log_builder *builder, const struct memory_record *record,
                              uint32_t **ret)
{
    uint64_t key[] = {record->address,
                      record->address == NO_NUMBER ? magnitude_of(record->bytes) : 0};
    uint32_t id;
    TRY(intern(&builder->keys, KEY_OF(key), &id));
    if (id >= builder->tops.count)
        TRY(VEC_PUSH(&builder->tops, NO_ID));
    *ret = &builder->tops.items[id];
    return NULL;
}

/** Without addresses, a free is matched with the latest block of its size. */
static struct error *apply_free(struct log_builder *builder, const struct memory_record *record,
                                uint32_t stack)
{
    uint64_t size = magnitude_of(record->bytes);
    uint32_t *top;
    TRY(find_top(builder, record, &top));

    uint32_t index = *top;
    if (index == NO_ID) {
        if (record->address != NO_NUMBER)
            TRY(add_slot(builder, record->address, top));
        if (record->allocated == NO_NUMBER && size < MAX_EVENT_SIZE - builder->allocated) {
            builder->old += size;
            builder->allocated += size;
        }
        return size <= builder->old ? free_old(builder, record->address, size, stack) : NULL;
    }

    if (record->address == NO_NUMBER) {
        *top = builder->slots.items[index].below;
        builder->slots.items[index].below = builder->free_slot;
        builder->free_slot = index;
    }
    return free_block(builder, index, stack);
}

/** `ret` is a free slot for the record. A block still at its address was freed with no event. */
static struct error *find_free_slot(struct log_builder *builder, const struct memory_record *record,
                                    uint32_t *ret)
{
    uint32_t *top;
    TRY(find_top(builder, record, &top));
    if (*top != NO_ID && record->address != NO_NUMBER) {
        *ret = *top;
        return free_block(builder, *ret, EMPTY_STACK);
    }

    TRY(add_slot(builder, record->address, ret));
    builder->slots.items[*ret].below = *top;
    *top = *ret;
    return NULL;
}

/** Frees unexplained blocks first, then old memory, then any block. */
static struct error *shrink_to(struct log_builder *builder, uint64_t target)
{
    while (builder->allocated > target) {
        if (builder->unexplained.count)
            TRY(free_block(builder, builder->unexplained.items[--builder->unexplained.count],
                           EMPTY_STACK));
        else if (builder->old)
            TRY(free_old(builder, NO_NUMBER, MIN(builder->old, builder->allocated - target),
                         EMPTY_STACK));
        else
            TRY(free_block(builder, (uint32_t)(builder->next_to_free++ % builder->slots.count),
                           EMPTY_STACK));
    }
    return NULL;
}

static struct error *grow_to(struct log_builder *builder, uint64_t target)
{
    if (builder->allocated >= target)
        return NULL;

    uint32_t index;
    TRY(add_slot(builder, NO_NUMBER, &index));
    TRY(VEC_PUSH(&builder->unexplained, index));
    return allocate_block(builder, index, target - builder->allocated, EMPTY_STACK);
}

static struct error *change_reserved(struct log_builder *builder, uint64_t reserved, uint32_t stack)
{
    int64_t change = change_between(builder->reserved, reserved);
    builder->reserved = reserved;
    return change ? log_event(builder, change > 0 ? ACTION_SEGMENT_ALLOC : ACTION_SEGMENT_FREE,
                              INVENTED_ADDRESSES, magnitude_of(change), stack)
                  : NULL;
}

/** Whatever lowers a total comes first, so that no moment has more than the profiler's total. */
static struct error *apply_change(struct log_builder *builder, const struct memory_record *record,
                                  uint32_t stack)
{
    bool has_total = record->allocated != NO_NUMBER;
    int64_t bytes = record->is_failure ? 0 : record->bytes;
    uint64_t size = (uint64_t)MAX(bytes, 0);
    uint32_t index = 0;

    builder->mismatches +=
        has_total && change_between(builder->allocated, record->allocated) != bytes;
    size = has_total ? MIN(size, record->allocated) : size;
    if (bytes < 0)
        TRY(apply_free(builder, record, stack));
    if (size)
        TRY(find_free_slot(builder, record, &index));
    if (has_total)
        TRY(shrink_to(builder, record->allocated - size));
    if (record->reserved != NO_NUMBER)
        TRY(change_reserved(builder, record->reserved, stack));
    if (size)
        TRY(allocate_block(builder, index, size, stack));
    return has_total ? grow_to(builder, record->allocated) : NULL;
}

static struct error *apply_record(void *context, const struct memory_record *record, uint32_t node)
{
    struct log_builder *builder = context;
    uint32_t stack;
    TRY(call_tree_stack(builder->tree, node, &stack));
    builder->time_us = MAX(record->time / 1000 + builder->tree->records->base_time / 1000, 0);

    TRY(apply_change(builder, record, stack));
    return record->is_failure
               ? log_event(builder, ACTION_OOM, 0, magnitude_of(record->bytes), stack)
               : NULL;
}

static struct error *add_final_blocks(struct log_builder *builder, int32_t device)
{
    struct heap *heap = &builder->snapshot->heap;
    TRY(heap_open_stand_in(heap, device));
    if (builder->old)
        TRY(heap_add_to_stand_in(
            heap, (struct block){builder->next_address++, builder->old, .is_before_log = true}));

    for (size_t i = 0; i < builder->slots.count; i++) {
        const struct slot *slot = &builder->slots.items[i];
        if (slot->size)
            TRY(heap_add_to_stand_in(
                heap, (struct block){slot->address, slot->size, .stack = slot->stack}));
    }
    return heap_close_stand_in(heap,
                               builder->reserved - MIN(builder->reserved, builder->allocated));
}

struct error *add_memory(struct call_tree *tree, const struct device_memory *memory,
                         uint64_t *mismatches)
{
    CLEANUP(log_builder_deinit)
    struct log_builder builder = {tree, tree->records->snapshot, .free_slot = NO_ID,
                                  .next_address = INVENTED_ADDRESSES};
    const struct memory_record *first = memory->records.items;
    struct event_log *log = &builder.snapshot->log;
    if (first->allocated != NO_NUMBER)
        builder.allocated = builder.old = (uint64_t)MIN(
            MAX((int64_t)first->allocated - (first->is_failure ? 0 : first->bytes), 0),
            (int64_t)MAX_EVENT_SIZE - 1);
    builder.reserved = first->reserved == NO_NUMBER ? 0 : first->reserved;

    struct device_log device_log = {memory->device, (uint32_t)log->events.count, 0,
                                    builder.reserved};
    TRY(visit_memory(tree, memory, apply_record, &builder));
    *mismatches += builder.mismatches;
    device_log.count = (uint32_t)log->events.count - device_log.first;
    if (device_log.count)
        TRY(VEC_PUSH(&log->devices, device_log));
    return add_final_blocks(&builder, memory->device);
}
