/* An allocation is known only by its address, which is used again and again. */
#include "replay/passes.h"
#include "replay/replay.h"

enum {
    CACHE_BITS = 15
};

struct cached_slot {
    uint64_t address;
    uint32_t number; /* The slot plus one; 0 if there is none. */
};

struct pairing {
    struct replay *replay;
    struct intern_table *addresses;
    struct cached_slot *cache; /* By a hash of the address. It spares most searches of the table. */
    unsigned cache_bits;
    VEC(uint32_t) latest; /* By slot: the last allocation there. */

    /* `skip_actions` can leave out one kind of free, for which the other then stands. */
    bool lacks_requests;
    bool lacks_completions;
};

static void find_missing_actions(struct pairing *pairing)
{
    const struct replay *replay = pairing->replay;
    const uint32_t *counts = replay->action_counts;

    /* A wrapped log may well begin with one completion whose request fell off. */
    pairing->lacks_requests = counts[ACTION_ALLOC] && !counts[ACTION_FREE_REQUESTED];
    if (counts[ACTION_FREE_COMPLETED] == 1 && replay->events[0].action == ACTION_FREE_COMPLETED)
        pairing->lacks_requests = false;
    pairing->lacks_completions = !counts[ACTION_FREE_COMPLETED];
    pairing->replay->hides_pending_frees =
        pairing->lacks_completions && counts[ACTION_FREE_REQUESTED];
}

static struct error *add_to_cache(struct pairing *pairing, uint64_t address,
                                  struct cached_slot *ret)
{
    uint32_t slot;
    TRY(intern(pairing->addresses, KEY_OF(address), &slot));
    *ret = (struct cached_slot){address, slot + 1};
    return slot == pairing->latest.count ? VEC_PUSH(&pairing->latest, NO_INDEX) : NULL;
}

/** `*ret` is the last allocation at `address`, or NULL. It is valid until one is added. */
static inline struct error *find_slot(struct pairing *pairing, uint64_t address, uint32_t *slot,
                                      struct allocation **ret)
{
    struct cached_slot *cached =
        &pairing->cache[address * UINT64_C(0x9E3779B97F4A7C15) >> (64 - pairing->cache_bits)];
    if (cached->address != address || !cached->number)
        TRY(add_to_cache(pairing, address, cached));
    *slot = cached->number - 1;

    uint32_t latest = pairing->latest.items[*slot];
    *ret = latest == NO_INDEX ? NULL : &pairing->replay->allocations.items[latest];
    return NULL;
}

static inline struct error *add_allocation(struct pairing *pairing, struct allocation allocation)
{
    struct replay *replay = pairing->replay;
    pairing->latest.items[allocation.slot] = (uint32_t)replay->allocations.count;
    if (!allocation.is_logged)
        TRY(VEC_PUSH(&replay->unlogged, (uint32_t)replay->allocations.count));
    return VEC_PUSH(&replay->allocations, allocation);
}

static bool is_open(const struct allocation *allocation)
{
    return allocation && allocation->done == NEVER;
}

/** Ends an allocation whose address is used again at `event`. */
static void close_unseen(struct pairing *pairing, struct allocation *allocation, int32_t event)
{
    if (!is_open(allocation))
        return;
    if (allocation->released != NEVER && pairing->lacks_completions) {
        allocation->done = allocation->released;
        return;
    }
    replay_contradict(pairing->replay, event, "an address is used again without being freed");
    allocation->released = MIN(allocation->released, event);
    allocation->done = event;
}

static struct allocation allocation_of(const struct replay *replay, int32_t index, uint32_t slot)
{
    const struct event *event = &replay->events[index];
    return (struct allocation){
        .address = event->address,
        .requested = event->size,
        .stream = event_context(&replay->snapshot->log, event)->stream,
        .born = index,
        .released = NEVER,
        .done = NEVER,
        .stack = event->action == ACTION_ALLOC ? event->stack : EMPTY_STACK,
        .block = NO_INDEX,
        .slot = slot,
        .is_logged = event->action == ACTION_ALLOC,
        .category = event->category,
        .has_own_category = event->has_category,
    };
}

/** A free without an alloc is of memory older than the log, unless the address had another use. */
static struct allocation unlogged_allocation_of(struct pairing *pairing, int32_t index,
                                                uint32_t slot, bool is_address_used)
{
    struct allocation allocation = allocation_of(pairing->replay, index, slot);
    allocation.is_before_log = true;
    if (is_address_used)
        replay_contradict(pairing->replay, index, "a block is freed that was never allocated");
    else
        allocation.born = LOG_START;

    allocation.released = index;
    allocation.freed_stack = pairing->replay->events[index].stack;
    if (pairing->replay->events[index].action == ACTION_FREE_COMPLETED) {
        allocation.done = index;
        if (!pairing->lacks_requests) {
            /* A late completion has the stack of some unrelated call. */
            allocation.released = allocation.born;
            allocation.freed_stack = EMPTY_STACK;
        }
    }
    return allocation;
}

static struct error *pair_event(struct pairing *pairing, int32_t index)
{
    struct replay *replay = pairing->replay;
    enum action action = replay->events[index].action;
    uint32_t slot;
    struct allocation *latest;
    TRY(find_slot(pairing, replay->events[index].address, &slot, &latest));

    if (action == ACTION_FREE_COMPLETED && is_open(latest)) {
        if (latest->released == NEVER && pairing->lacks_requests)
            latest->freed_stack = replay->events[index].stack;
        latest->released = MIN(latest->released, index);
        latest->done = index;
    } else if (action == ACTION_FREE_REQUESTED && is_open(latest) && latest->released == NEVER) {
        latest->released = index;
        latest->freed_stack = replay->events[index].stack;
    } else {
        close_unseen(pairing, latest, index);
        TRY(add_allocation(pairing,
                           action == ACTION_ALLOC
                               ? allocation_of(replay, index, slot)
                               : unlogged_allocation_of(pairing, index, slot, latest != NULL)));
    }
    replay->allocation_of_event[index] = pairing->latest.items[slot];
    return NULL;
}

static struct error *pair_final_block(struct pairing *pairing, const struct segment *segment,
                                      size_t index)
{
    struct replay *replay = pairing->replay;
    const struct heap *heap = &replay->snapshot->heap;
    const struct block *block = heap_block(heap, segment, index);
    bool is_pending = block->state != BLOCK_ALLOCATED;
    uint32_t slot;
    struct allocation *latest;
    TRY(find_slot(pairing, block->address, &slot, &latest));

    if (!is_open(latest) || latest->block != NO_INDEX ||
        (latest->released != NEVER && !is_pending)) {
        /* If the address had another use, the block came after the log: another thread ran on. */
        int32_t born = latest ? replay->event_count : LOG_START;
        if (latest)
            replay_contradict(replay, born, "a final block has no alloc event");
        close_unseen(pairing, latest, born);
        TRY(add_allocation(pairing, (struct allocation){.address = block->address,
                                                        .stream = segment->stream.bits,
                                                        .born = born,
                                                        .released = is_pending ? born : NEVER,
                                                        .done = NEVER,
                                                        .slot = slot,
                                                        .is_before_log = true}));
        latest = &VEC_LAST(&replay->allocations);
    }

    latest->block = (uint32_t)(segment->first_block + index);
    latest->size = block->size;
    latest->requested = heap_requested_size(heap, block);
    if (block->stack != EMPTY_STACK && latest->stack == EMPTY_STACK) {
        latest->stack = block->stack;
        latest->is_before_log = false;
    }
    return NULL;
}

static struct error *pair_final_blocks(struct pairing *pairing)
{
    const struct heap *heap = &pairing->replay->snapshot->heap;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        for (size_t j = 0; segment->device == pairing->replay->device && j < segment->block_count;
             j++) {
            if (heap_block(heap, segment, j)->state != BLOCK_INACTIVE)
                TRY(pair_final_block(pairing, segment, j));
        }
    }
    return NULL;
}

/** What is neither freed nor there at the end lives on, until something else takes its place. */
static void check_leftovers(struct pairing *pairing)
{
    struct replay *replay = pairing->replay;
    for (size_t slot = 0; slot < pairing->latest.count; slot++) {
        struct allocation *allocation = &replay->allocations.items[pairing->latest.items[slot]];
        if (!is_open(allocation) || allocation->block != NO_INDEX)
            continue;
        if (allocation->released != NEVER && pairing->lacks_completions)
            allocation->done = allocation->released;
        else
            replay_contradict(replay, MAX(allocation->born, 0),
                              "an allocation has neither a free nor a final block");
    }
}

static void pairing_deinit(struct pairing *pairing)
{
    VEC_DEINIT(&pairing->latest);
    free(pairing->cache);
}

struct error *find_lifetimes(struct replay *replay, struct intern_table *ret)
{
    CLEANUP(pairing_deinit) struct pairing pairing = {.replay = replay, .addresses = ret};
    TRY(ALLOCATE(&replay->allocation_of_event, (size_t)replay->event_count));

    /* A table that grows is copied, and loses its huge pages. */
    TRY(VEC_RESERVE(&replay->allocations, replay->action_counts[ACTION_ALLOC] * (size_t)9 / 8));
    pairing.cache_bits = replay->event_count >> CACHE_BITS ? CACHE_BITS : CACHE_BITS / 2;
    TRY(ALLOCATE(&pairing.cache, (size_t)1 << pairing.cache_bits));

    find_missing_actions(&pairing);
    for (int32_t i = 0; i < replay->event_count; i++) {
        replay->allocation_of_event[i] = NO_INDEX;
        if (i >= replay->first_real_event && replay->events[i].action <= ACTION_FREE_COMPLETED)
            TRY(pair_event(&pairing, i));
    }
    TRY(pair_final_blocks(&pairing));
    check_leftovers(&pairing);
    return NULL;
}
