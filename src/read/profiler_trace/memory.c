/*
 * A device's memory events, as a log that is whole: after each, the live blocks add up to the
 * trace's own total. What the events do not explain is made or freed as blocks without a stack.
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

struct ledger {
    struct call_tree *tree;
    struct snapshot *snapshot;
    int64_t time_us;
    uint64_t allocated, reserved;
    uint64_t old; /* What is left of the memory that is older than the trace. */
    uint64_t mismatches;

    VEC(struct slot) slots;
    struct intern_table
        keys;           /* (address, 0) or (NO_NUMBER, size), whose id is an index of `tops`. */
    VEC(uint32_t) tops; /* The latest slot for the key, or NO_ID. */
    uint32_t free_slot;
    VEC(uint32_t) unexplained; /* Live slots that no event made. */
    size_t next_victim;
    uint64_t next_address;
};

static void ledger_deinit(struct ledger *ledger)
{
    VEC_DEINIT(&ledger->slots);
    VEC_DEINIT(&ledger->tops);
    VEC_DEINIT(&ledger->unexplained);
    intern_deinit(&ledger->keys);
}

static struct error *log_event(struct ledger *ledger, enum action action, uint64_t address,
                               uint64_t size, uint32_t stack)
{
    struct event_log *log = &ledger->snapshot->log;
    if (log->events.count >= INT32_MAX - 1)
        return error_no_memory();
    return VEC_PUSH(&log->events,
                    (struct event){address, size, ledger->time_us, stack, .action = action & 0xF});
}

static struct error *add_slot(struct ledger *ledger, uint64_t address, uint32_t *ret)
{
    if (address == NO_NUMBER && ledger->free_slot != NO_ID) {
        *ret = ledger->free_slot;
        ledger->free_slot = ledger->slots.items[*ret].below;
        return NULL;
    }
    *ret = (uint32_t)ledger->slots.count;
    return VEC_PUSH(
        &ledger->slots,
        (struct slot){.address = address == NO_NUMBER ? ledger->next_address++ : address});
}

static struct error *occupy(struct ledger *ledger, uint32_t index, uint64_t size, uint32_t stack)
{
    struct slot *slot = &ledger->slots.items[index];
    slot->size = size;
    slot->stack = stack;
    ledger->allocated += size;
    if (ledger->allocated >= MAX_EVENT_SIZE)
        return error_sum_too_large("the sizes", 62);
    return log_event(ledger, ACTION_ALLOC, slot->address, size, stack);
}

static struct error *vacate(struct ledger *ledger, uint32_t index, uint32_t stack)
{
    struct slot *slot = &ledger->slots.items[index];
    uint64_t size = slot->size;
    slot->size = 0;
    ledger->allocated -= size;
    return size ? log_event(ledger, ACTION_FREE_REQUESTED, slot->address, size, stack) : NULL;
}

/** A free at an address that the log has not seen is, to a replay, of memory older than the log. */
static struct error *free_old(struct ledger *ledger, uint64_t address, uint64_t size,
                              uint32_t stack)
{
    ledger->old -= size;
    ledger->allocated -= size;
    return log_event(ledger, ACTION_FREE_REQUESTED,
                     address == NO_NUMBER ? ledger->next_address++ : address, size, stack);
}

/** `*ret` is valid until the next call. */
static struct error *find_top(struct ledger *ledger, const struct memory_record *record,
                              uint32_t **ret)
{
    uint64_t key[] = {record->address,
                      record->address == NO_NUMBER ? magnitude_of(record->bytes) : 0};
    uint32_t id;
    TRY(intern(&ledger->keys, KEY_OF(key), &id));
    if (id >= ledger->tops.count)
        TRY(VEC_PUSH(&ledger->tops, NO_ID));
    *ret = &ledger->tops.items[id];
    return NULL;
}

/** Without addresses, a free is taken to be of the latest block of its size. */
static struct error *apply_free(struct ledger *ledger, const struct memory_record *record,
                                uint32_t stack)
{
    uint64_t size = magnitude_of(record->bytes);
    uint32_t *top;
    TRY(find_top(ledger, record, &top));

    uint32_t index = *top;
    if (index == NO_ID) {
        if (record->address != NO_NUMBER)
            TRY(add_slot(ledger, record->address, top));
        if (record->allocated == NO_NUMBER && size < MAX_EVENT_SIZE - ledger->allocated) {
            ledger->old += size;
            ledger->allocated += size;
        }
        return size <= ledger->old ? free_old(ledger, record->address, size, stack) : NULL;
    }

    if (record->address == NO_NUMBER) {
        *top = ledger->slots.items[index].below;
        ledger->slots.items[index].below = ledger->free_slot;
        ledger->free_slot = index;
    }
    return vacate(ledger, index, stack);
}

/** `ret` is a free slot for the record. A block that is still at its address was freed unseen. */
static struct error *make_room(struct ledger *ledger, const struct memory_record *record,
                               uint32_t *ret)
{
    uint32_t *top;
    TRY(find_top(ledger, record, &top));
    if (*top != NO_ID && record->address != NO_NUMBER) {
        *ret = *top;
        return vacate(ledger, *ret, EMPTY_STACK);
    }

    TRY(add_slot(ledger, record->address, ret));
    ledger->slots.items[*ret].below = *top;
    *top = *ret;
    return NULL;
}

/** What is least known goes first: unexplained blocks, then old memory, then any block. */
static struct error *shrink_to(struct ledger *ledger, uint64_t target)
{
    while (ledger->allocated > target) {
        if (ledger->unexplained.count)
            TRY(vacate(ledger, ledger->unexplained.items[--ledger->unexplained.count],
                       EMPTY_STACK));
        else if (ledger->old)
            TRY(free_old(ledger, NO_NUMBER, MIN(ledger->old, ledger->allocated - target),
                         EMPTY_STACK));
        else
            TRY(vacate(ledger, (uint32_t)(ledger->next_victim++ % ledger->slots.count),
                       EMPTY_STACK));
    }
    return NULL;
}

static struct error *grow_to(struct ledger *ledger, uint64_t target)
{
    if (ledger->allocated >= target)
        return NULL;

    uint32_t index;
    TRY(add_slot(ledger, NO_NUMBER, &index));
    TRY(VEC_PUSH(&ledger->unexplained, index));
    return occupy(ledger, index, target - ledger->allocated, EMPTY_STACK);
}

static struct error *change_reserved(struct ledger *ledger, uint64_t reserved, uint32_t stack)
{
    int64_t change = change_between(ledger->reserved, reserved);
    ledger->reserved = reserved;
    return change ? log_event(ledger, change > 0 ? ACTION_SEGMENT_ALLOC : ACTION_SEGMENT_FREE,
                              INVENTED_ADDRESSES, magnitude_of(change), stack)
                  : NULL;
}

/** Whatever lowers a total comes first, so that no moment has more than the trace says. */
static struct error *apply_change(struct ledger *ledger, const struct memory_record *record,
                                  uint32_t stack)
{
    bool has_total = record->allocated != NO_NUMBER;
    int64_t bytes = record->is_failure ? 0 : record->bytes;
    uint64_t size = (uint64_t)MAX(bytes, 0);
    uint32_t index = 0;

    ledger->mismatches +=
        has_total && change_between(ledger->allocated, record->allocated) != bytes;
    size = has_total ? MIN(size, record->allocated) : size;
    if (bytes < 0)
        TRY(apply_free(ledger, record, stack));
    if (size)
        TRY(make_room(ledger, record, &index));
    if (has_total)
        TRY(shrink_to(ledger, record->allocated - size));
    if (record->reserved != NO_NUMBER)
        TRY(change_reserved(ledger, record->reserved, stack));
    if (size)
        TRY(occupy(ledger, index, size, stack));
    return has_total ? grow_to(ledger, record->allocated) : NULL;
}

static struct error *apply_record(void *context, const struct memory_record *record, uint32_t node)
{
    struct ledger *ledger = context;
    uint32_t stack;
    TRY(call_tree_stack(ledger->tree, node, &stack));
    ledger->time_us = MAX(record->time / 1000 + ledger->tree->records->base_time / 1000, 0);

    TRY(apply_change(ledger, record, stack));
    return record->is_failure ? log_event(ledger, ACTION_OOM, 0, magnitude_of(record->bytes), stack)
                              : NULL;
}

static struct error *add_final_blocks(struct ledger *ledger, int32_t device)
{
    struct heap *heap = &ledger->snapshot->heap;
    TRY(heap_open_stand_in(heap, device));
    if (ledger->old)
        TRY(heap_add_to_stand_in(
            heap, (struct block){ledger->next_address++, ledger->old, .is_before_log = true}));

    for (size_t i = 0; i < ledger->slots.count; i++) {
        const struct slot *slot = &ledger->slots.items[i];
        if (slot->size)
            TRY(heap_add_to_stand_in(
                heap, (struct block){slot->address, slot->size, .stack = slot->stack}));
    }
    return heap_close_stand_in(heap, ledger->reserved - MIN(ledger->reserved, ledger->allocated));
}

struct error *add_memory(struct call_tree *tree, const struct device_memory *memory,
                         uint64_t *mismatches)
{
    CLEANUP(ledger_deinit)
    struct ledger ledger = {tree, tree->records->snapshot, .free_slot = NO_ID,
                            .next_address = INVENTED_ADDRESSES};
    const struct memory_record *first = memory->records.items;
    struct event_log *log = &ledger.snapshot->log;
    if (first->allocated != NO_NUMBER)
        ledger.allocated = ledger.old = (uint64_t)MIN(
            MAX((int64_t)first->allocated - (first->is_failure ? 0 : first->bytes), 0),
            (int64_t)MAX_EVENT_SIZE - 1);
    ledger.reserved = first->reserved == NO_NUMBER ? 0 : first->reserved;

    struct device_log trace = {memory->device, (uint32_t)log->events.count, 0, ledger.reserved};
    TRY(visit_memory(tree, memory, apply_record, &ledger));
    *mismatches += ledger.mismatches;
    trace.count = (uint32_t)log->events.count - trace.first;
    if (trace.count)
        TRY(VEC_PUSH(&log->devices, trace));
    return add_final_blocks(&ledger, memory->device);
}
