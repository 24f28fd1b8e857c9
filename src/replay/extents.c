/*
 * The allocator gives a request the low end of a free block, and free neighbours are always merged.
 * So the room up to the next active block was that free block, which tells whether it was split.
 */
#include "replay/occupancy.h"
#include "replay/passes.h"
#include "replay/segments.h"

struct sweep {
    struct replay *replay;
    struct sizing sizing;
    struct occupancy occupancy;
    struct range_set *ranges; /* At `event`, and so in the end the replay's `end_ranges`. */
    struct segment_history history;
    int32_t event;
    /* By rank: a final block with no alloc event that is not in place, plus one. */
    uint32_t *waiting;
};

static struct allocation *allocation_at(const struct sweep *sweep, uint32_t index)
{
    return index == NO_INDEX ? NULL : &sweep->replay->allocations.items[index];
}

static size_t rank_of(const struct sweep *sweep, const struct allocation *allocation)
{
    return sweep->occupancy.ranks[allocation->slot];
}

static struct error *change_ranges(struct sweep *sweep, struct range range, bool is_added)
{
    TRY(is_added ? range_set_add(sweep->ranges, range)
                 : range_set_remove(sweep->ranges, range.start, range.end));
    if (sweep->event == LOG_START)
        return range_set_add(&sweep->replay->start_ranges, range);
    return VEC_PUSH(&sweep->replay->changes,
                    (struct range_change){sweep->event, is_added, range, sweep->ranges->bytes});
}

static struct error *vacate(struct sweep *sweep, uint32_t index)
{
    struct allocation *allocation = allocation_at(sweep, index);
    occupancy_clear(&sweep->occupancy, rank_of(sweep, allocation), index);
    if (!allocation->owns_range || sweep->event == LOG_START)
        return NULL;

    allocation->owns_range = false;
    const struct range *range = range_set_find(sweep->ranges, allocation->address);
    return range && range->is_made_up ? change_ranges(sweep, *range, false) : NULL;
}

/** Dates a final block that has no alloc event, and cannot be older than the log. */
static void set_birth(struct allocation *allocation, int32_t event)
{
    allocation->born = event;
    allocation->released = allocation->released == NEVER ? NEVER : event;
}

/** It comes with the next segment at its address, or else at the dump. */
static void make_wait(struct sweep *sweep, uint32_t index)
{
    struct allocation *allocation = allocation_at(sweep, index);
    replay_contradict(sweep->replay, MAX(sweep->event, 0), "a final block has no alloc event");
    set_birth(allocation, sweep->replay->event_count);
    sweep->waiting[rank_of(sweep, allocation)] = index + 1;
}

/** Ends an allocation whose memory another block or a segment event turns out to use. */
static struct error *evict(struct sweep *sweep, uint32_t index)
{
    struct allocation *allocation = allocation_at(sweep, index);
    if (!allocation->is_logged && allocation->block != NO_INDEX) {
        make_wait(sweep, index);
    } else if (allocation->done > sweep->event) {
        replay_contradict(sweep->replay, MAX(sweep->event, 0),
                          "two blocks overlap, or one outlasts its segment");

        if (allocation->born == LOG_START) {
            /* Only its free said that it was older than the log. It cannot be. */
            allocation->born = allocation->released = allocation->done = sweep->replay->event_count;
        } else {
            allocation->released = MIN(allocation->released, sweep->event);
            allocation->done = sweep->event;
        }
    }
    return vacate(sweep, index);
}

static struct error *evict_between(struct sweep *sweep, size_t rank, uint64_t end)
{
    for (uint32_t index; (index = occupancy_from(&sweep->occupancy, rank)) != NO_INDEX &&
                         allocation_at(sweep, index)->address < end;)
        TRY(evict(sweep, index));
    return NULL;
}

/** Makes the block below `address` end by there. With `is_adjacent`, it should end just there. */
static struct error *bound_block_below(struct sweep *sweep, size_t rank, uint64_t address,
                                       bool is_adjacent)
{
    uint32_t index = occupancy_below(&sweep->occupancy, rank);
    struct allocation *below = allocation_at(sweep, index);
    if (!below)
        return NULL;

    uint64_t room = address - below->address;
    if (room < (below->block == NO_INDEX ? below->requested : below->size))
        return evict(sweep, index);
    if (room < below->size || (is_adjacent && below->slack && room - below->size <= below->slack)) {
        below->size = room;
        below->slack = 0;
    }
    return NULL;
}

static struct error *make_up_range(struct sweep *sweep, struct allocation *allocation,
                                   uint64_t size)
{
    if (!sweep->sizing.is_verbatim)
        replay_contradict(sweep->replay, MAX(sweep->event, 0),
                          "a block lies outside every segment");
    allocation->owns_range = true;

    struct range range = {allocation->address, allocation->address + size, allocation->stream,
                          .is_small = is_small_request(size), .is_made_up = true};
    return change_ranges(sweep, range, true);
}

/** Sets the size of a block that is not in the final heap. */
static void size_block(struct sweep *sweep, struct allocation *allocation,
                       const struct range *range)
{
    const struct allocation *above =
        allocation_at(sweep, occupancy_from(&sweep->occupancy, rank_of(sweep, allocation) + 1));
    uint64_t room = MIN(range ? range->end : UINT64_MAX, above ? above->address : UINT64_MAX) -
                    allocation->address;
    uint64_t rounded = MIN(sizing_round(&sweep->sizing, allocation->requested), room);
    uint64_t slack = range ? sizing_slack(&sweep->sizing, range->is_expandable, rounded) : 0;

    bool is_unsplit = room - rounded <= slack;
    allocation->size = is_unsplit ? room : rounded;

    /* The room above an older block may have been freed since, so it proves nothing. */
    if (!is_unsplit && allocation->born == LOG_START)
        allocation->slack = (uint32_t)slack;
}

static uint64_t least_size(const struct allocation *allocation)
{
    uint64_t size = allocation->block == NO_INDEX ? allocation->requested : allocation->size;
    return MIN(MAX(size, (uint64_t)1), UINT64_MAX - allocation->address);
}

static struct error *occupy(struct sweep *sweep, uint32_t index)
{
    struct allocation *allocation = allocation_at(sweep, index);
    size_t rank = rank_of(sweep, allocation);
    TRY(evict_between(sweep, rank, allocation->address + least_size(allocation)));
    TRY(bound_block_below(sweep, rank, allocation->address, sweep->event != LOG_START));
    occupancy_set(&sweep->occupancy, rank, index);
    return NULL;
}

static struct error *place(struct sweep *sweep, uint32_t index)
{
    struct allocation *allocation = allocation_at(sweep, index);
    const struct range *range = range_set_find(sweep->ranges, allocation->address);
    if (range && range->end - allocation->address < least_size(allocation))
        range = NULL;

    if (allocation->block == NO_INDEX)
        size_block(sweep, allocation, range);
    if (range && (range->pool[0] || range->pool[1]))
        TRY(intern_repeated(&sweep->replay->pools, KEY_OF(range->pool), &allocation->pool));
    return range ? NULL
                 : make_up_range(sweep, allocation,
                                 MIN(allocation->size, UINT64_MAX - allocation->address));
}

static bool is_active_at(const struct allocation *allocation, int32_t event)
{
    return allocation->born <= event && event < allocation->done;
}

/** All the older blocks must be in place before the room above any of them is measured. */
static struct error *place_older_blocks(struct sweep *sweep)
{
    const struct replay *replay = sweep->replay;
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = allocation_at(sweep, i);
        if (!is_active_at(allocation, LOG_START))
            continue;
        if (allocation->block != NO_INDEX && !range_set_find(sweep->ranges, allocation->address))
            make_wait(sweep, i);
        else
            TRY(occupy(sweep, i));
    }
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        if (is_active_at(allocation_at(sweep, i), LOG_START))
            TRY(place(sweep, i));
    }
    return NULL;
}

static struct error *admit_waiting(struct sweep *sweep, size_t rank, uint64_t end)
{
    for (; rank < sweep->occupancy.count && sweep->occupancy.addresses[rank] < end; rank++) {
        uint32_t number = sweep->waiting[rank];
        if (!number ||
            least_size(allocation_at(sweep, number - 1)) > end - sweep->occupancy.addresses[rank])
            continue;
        sweep->waiting[rank] = 0;
        set_birth(allocation_at(sweep, number - 1), sweep->event);
        TRY(occupy(sweep, number - 1));
    }
    return NULL;
}

static struct error *apply_segment_event(struct sweep *sweep, enum action action)
{
    struct range range = sweep->history.ranges.items[--sweep->history.ranges.count];
    size_t rank = occupancy_rank_of(&sweep->occupancy, range.start);
    TRY(evict_between(sweep, rank, range.end));
    TRY(bound_block_below(sweep, rank, range.start, false));
    TRY(change_ranges(sweep, range, is_reserving(action)));
    return is_reserving(action) && sweep->replay->contradiction_count
               ? admit_waiting(sweep, rank, range.end)
               : NULL;
}

static struct error *apply_event(struct sweep *sweep)
{
    const struct replay *replay = sweep->replay;
    enum action action = replay->events[sweep->event].action;
    if (is_segment_event(action))
        return apply_segment_event(sweep, action);

    uint32_t index = replay->allocation_of_event[sweep->event];
    const struct allocation *allocation = allocation_at(sweep, index);
    if (allocation && allocation->done == sweep->event)
        return vacate(sweep, index);
    if (!allocation || allocation->born != sweep->event)
        return NULL;

    TRY(occupy(sweep, index));
    return place(sweep, index);
}

static void sweep_deinit(struct sweep *sweep)
{
    occupancy_deinit(&sweep->occupancy);
    free(sweep->waiting);
    VEC_DEINIT(&sweep->history.ranges);
}

struct error *find_extents(struct replay *replay, const struct intern_table *addresses)
{
    CLEANUP(sweep_deinit)
    struct sweep sweep = {replay, find_sizing(replay), .ranges = &replay->end_ranges,
                          .event = LOG_START};
    TRY(occupancy_init(&sweep.occupancy, addresses));
    TRY(ALLOCATE(&sweep.waiting, sweep.occupancy.count));
    TRY(undo_segment_events(replay, &sweep.history));
    TRY(range_set_copy(&replay->start_ranges, sweep.ranges));

    TRY(place_older_blocks(&sweep));
    for (sweep.event = replay->first_real_event; sweep.event < replay->event_count; sweep.event++)
        TRY(apply_event(&sweep));
    return NULL;
}
