#include "replay/pairing.h"

#include "replay/passes.h"

enum {
    COPIED_EVENTS = 256
};

void pairing_deinit(struct pairing *pairing)
{
    slots_deinit(&pairing->slots);
    VEC_DEINIT(&pairing->allocation_of_event);
}

/* An array that grows is moved, and loses its huge pages. Most allocations have three events. */
struct error *pairing_reserve(struct pairing *pairing, size_t event_count)
{
    TRY(VEC_RESERVE(&pairing->replay->allocations, event_count / 2));
    return VEC_RESERVE(&pairing->allocation_of_event, event_count + 1);
}

static bool is_used(const struct pairing *pairing, uint32_t slot)
{
    return pairing->slots.list.items[slot].latest != NO_INDEX;
}

/** The slot's allocation if it is not done, or else NULL. It is valid until one is added. */
static struct allocation *open_allocation(const struct pairing *pairing, uint32_t slot)
{
    struct slot state = pairing->slots.list.items[slot];
    return state.is_done ? NULL : &pairing->replay->allocations.items[state.latest];
}

/** Adds an allocation that lives on, for the caller to fill. */
static inline struct error *add_allocation(struct pairing *pairing, uint32_t slot, bool is_logged,
                                           struct allocation **ret)
{
    struct replay *replay = pairing->replay;
    uint32_t index = (uint32_t)replay->allocations.count;
    TRY(VEC_RESERVE(&replay->allocations, 1));
    TRY(VEC_PUSH(&pairing->slots.of_allocation, slot));
    if (!is_logged)
        TRY(VEC_PUSH(&replay->unlogged, index));
    pairing->slots.list.items[slot].latest = index;
    pairing->slots.list.items[slot].is_done = false;

    *ret = &replay->allocations.items[replay->allocations.count++];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with room has items. */
    **ret = (struct allocation){
        .released = NEVER, .done = NEVER, .is_logged = is_logged, .is_before_log = !is_logged};
    return NULL;
}

/** Ends an allocation whose address is used again at `event`. */
static void close_unseen(struct pairing *pairing, struct allocation *allocation, int32_t event)
{
    if (!allocation)
        return;
    if (allocation->released != NEVER && pairing->lacks_completions) {
        allocation->done = allocation->released;
        return;
    }
    replay_contradict(pairing->replay, event, "an address is used again without being freed");
    allocation->released = MIN(allocation->released, event);
    allocation->done = event;
}

/** A free without an alloc is of memory older than the log, unless the address had another use. */
static void free_unlogged(struct pairing *pairing, const struct event *event, bool was_used,
                          struct allocation *allocation)
{
    int32_t index = allocation->born;
    if (was_used)
        replay_contradict(pairing->replay, index, "a block is freed that was never allocated");
    else
        allocation->born = LOG_START;

    allocation->released = index;
    allocation->freed_stack = event->stack;
    if (event->action != ACTION_FREE_COMPLETED)
        return;

    allocation->done = index;
    pairing->slots.list.items[VEC_LAST(&pairing->slots.of_allocation)].is_done = true;
    if (!pairing->lacks_requests) {
        /* A late completion has the stack of some unrelated call. */
        allocation->released = allocation->born;
        allocation->freed_stack = EMPTY_STACK;
    }
}

static inline struct error *begin_allocation(struct pairing *pairing,
                                             const struct pairing_event *next, int32_t index,
                                             uint32_t slot)
{
    const struct event *event = &next->event;
    bool was_used = is_used(pairing, slot), is_logged = event->action == ACTION_ALLOC;
    struct allocation *added;
    TRY(add_allocation(pairing, slot, is_logged, &added));

    added->address = event->address;
    added->requested = event->size;
    added->stream = next->stream;
    added->born = index;
    added->stack = is_logged ? event->stack : EMPTY_STACK;
    added->category = event->category;
    added->has_own_category = event->has_category;
    if (!is_logged)
        free_unlogged(pairing, event, was_used, added);
    return NULL;
}

/** `ret` is the event's allocation. */
static inline struct error *pair_event(struct pairing *pairing, const struct pairing_event *next,
                                       int32_t index, uint32_t *ret)
{
    const struct event *event = &next->event;
    uint32_t slot;
    TRY(slots_find(&pairing->slots, event->address, &slot));
    struct allocation *open = open_allocation(pairing, slot);

    if (open && event->action == ACTION_FREE_COMPLETED) {
        if (open->released == NEVER && pairing->lacks_requests)
            open->freed_stack = event->stack;
        open->released = MIN(open->released, index);
        open->done = index;
        pairing->slots.list.items[slot].is_done = true;
    } else if (open && event->action == ACTION_FREE_REQUESTED && open->released == NEVER) {
        open->released = index;
        open->freed_stack = event->stack;
    } else {
        close_unseen(pairing, open, index);
        TRY(begin_allocation(pairing, next, index, slot));
    }
    *ret = pairing->slots.list.items[slot].latest;
    return NULL;
}

struct error *pair_events(struct pairing *pairing, const struct pairing_event *events, size_t count)
{
    TRY(VEC_RESERVE(&pairing->allocation_of_event, count));
    size_t first = pairing->allocation_of_event.count;
    pairing->allocation_of_event.count += count;

    for (size_t i = 0; i < count; i++) {
        int32_t index = (int32_t)(first + i);
        uint32_t *allocation = &pairing->allocation_of_event.items[index];
        *allocation = NO_INDEX;
        if (index >= pairing->replay->first_real_event &&
            events[i].event.action <= ACTION_FREE_COMPLETED)
            TRY(pair_event(pairing, &events[i], index, allocation));
    }
    return NULL;
}

void copy_for_pairing(const struct event_log *log, const struct event *events, size_t count,
                      struct pairing_event *ret)
{
    for (size_t i = 0; i < count; i++)
        ret[i] = (struct pairing_event){events[i], event_context(log, &events[i])->stream};
}

static struct error *pair_final_block(struct pairing *pairing, const struct segment *segment,
                                      size_t index)
{
    struct replay *replay = pairing->replay;
    const struct heap *heap = &replay->snapshot->heap;
    const struct block *block = heap_block(heap, segment, index);
    bool is_pending = block->state != BLOCK_ALLOCATED;
    uint32_t slot;
    TRY(slots_find(&pairing->slots, block->address, &slot));
    struct allocation *latest = open_allocation(pairing, slot);

    if (!latest || latest->is_final || (latest->released != NEVER && !is_pending)) {
        /* If the address had another use, the block came after the log: another thread ran on. */
        int32_t born = is_used(pairing, slot) ? replay->event_count : LOG_START;
        if (is_used(pairing, slot))
            replay_contradict(replay, born, "a final block has no alloc event");
        close_unseen(pairing, latest, born);
        TRY(add_allocation(pairing, slot, false, &latest));
        latest->address = block->address;
        latest->stream = segment->stream.bits;
        latest->born = born;
        latest->released = is_pending ? born : NEVER;
    }

    latest->is_final = true;
    latest->size = block->size;
    latest->requested = heap_requested_size(heap, block);
    if (block->stack != EMPTY_STACK && latest->stack == EMPTY_STACK) {
        latest->stack = block->stack;
        latest->is_before_log = false;
    }
    return VEC_PUSH(&replay->final, (struct final_block){pairing->slots.list.items[slot].latest,
                                                         (uint32_t)(segment->first_block + index)});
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
    for (uint32_t slot = 0; slot < pairing->slots.list.count; slot++) {
        struct allocation *allocation = open_allocation(pairing, slot);
        if (!allocation || allocation->is_final)
            continue;
        if (allocation->released != NEVER && pairing->lacks_completions)
            allocation->done = allocation->released;
        else
            replay_contradict(replay, MAX(allocation->born, 0),
                              "an allocation has neither a free nor a final block");
    }
}

struct error *finish_pairing(struct pairing *pairing)
{
    struct replay *replay = pairing->replay;
    struct pairing_event events[COPIED_EVENTS];
    for (size_t done; (done = pairing->allocation_of_event.count) < (size_t)replay->event_count;) {
        size_t count = MIN((size_t)replay->event_count - done, COUNT_OF(events));
        copy_for_pairing(&replay->snapshot->log, replay->events + done, count, events);
        TRY(pair_events(pairing, events, count));
    }

    replay->allocation_of_event = pairing->allocation_of_event.items;
    pairing->allocation_of_event.items = NULL;
    TRY(pair_final_blocks(pairing));
    check_leftovers(pairing);
    return NULL;
}
