/*
 * The allocator gives a request the low end of a free block, and free neighbours are always merged.
 * So the room up to the next active block was that free block, which tells whether it was split.
 * And a block ends just where a later one begins, if there is no active block between them.
 */
#include "replay/block_sizes.h"
#include "replay/occupancy.h"
#include "replay/passed_over.h"
#include "replay/passes.h"
#include "replay/segments.h"

struct sweep {
    struct replay *replay;
    struct placements placements;
    struct fit_search search;
    struct occupancy occupancy;
    struct range_set *ranges; /* At `event`, and so in the end the replay's `end_ranges`. */
    struct segment_history history;
    int32_t event;
    /* By rank: a final block with no alloc event that is not in place, plus one. */
    uint32_t *waiting;
    uint32_t *range_hints; /* By rank. */
};

static struct allocation *allocation_at(const struct sweep *sweep, uint32_t index)
{
    return index == NO_INDEX ? NULL : &sweep->replay->allocations.items[index];
}

static size_t rank_of(const struct sweep *sweep, const struct allocation *allocation)
{
    return sweep->occupancy.ranks[allocation - sweep->replay->allocations.items];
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
    if (!allocation->is_logged && allocation->is_final) {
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

/** Whether some setting gives a block that size. A log with events left out shows other sizes. */
static bool is_possible_size(const struct sweep *sweep, uint32_t index, uint64_t size)
{
    const struct allocation *allocation = allocation_at(sweep, index);
    const struct placement *placement = &sweep->placements.items[index];
    if (size == allocation->size || size - allocation->size <= allocation_slack(allocation))
        return true;
    if (sweep->replay->hides_pending_frees || size > placement->room ||
        (size == placement->room && placement->was_split))
        return false;
    return size == placement->room || (allocation->born == LOG_START && !placement->is_small) ||
           sizing_may_round_to(&sweep->replay->sizing, allocation->requested, size);
}

/** Makes the block below `address` end by there, or just there if it lies from `shared_from` up. */
static struct error *bound_block_below(struct sweep *sweep, size_t rank, uint64_t address,
                                       uint64_t shared_from)
{
    uint32_t index = occupancy_below(&sweep->occupancy, rank);
    struct allocation *below = allocation_at(sweep, index);
    if (!below)
        return NULL;

    uint64_t room = address - below->address;
    if (room < (below->is_final ? below->size : below->requested))
        return evict(sweep, index);

    struct placement *placement = &sweep->placements.items[index];
    bool is_measured = below->address >= shared_from && !placement->is_measured &&
                       is_possible_size(sweep, index, room);
    placement->is_measured |= is_measured;
    placement->was_split |= room < placement->room;
    if (is_measured || room < below->size) {
        below->size = room;
        below->slack = 0;
    }
    return NULL;
}

static struct error *make_up_range(struct sweep *sweep, struct allocation *allocation,
                                   uint64_t size)
{
    if (!sweep->replay->sizing.is_verbatim)
        replay_contradict(sweep->replay, MAX(sweep->event, 0),
                          "a block lies outside every segment");
    allocation->owns_range = true;

    struct range range = {allocation->address, allocation->address + size, allocation->stream,
                          .is_small = is_small_request(size), .is_made_up = true};
    return change_ranges(sweep, range, true);
}

static uint64_t room_of(const struct sweep *sweep, const struct allocation *allocation,
                        const struct range *range)
{
    const struct allocation *above =
        allocation_at(sweep, occupancy_from(&sweep->occupancy, rank_of(sweep, allocation) + 1));
    return MIN(range ? range->end : UINT64_MAX, above ? above->address : UINT64_MAX) -
           allocation->address;
}

static bool follows_new_segment(const struct sweep *sweep, const struct allocation *allocation)
{
    if (sweep->event <= 0 || sweep->replay->allocation_of_event[sweep->event - 1] != NO_INDEX)
        return false;
    const struct event *before = &sweep->replay->events[sweep->event - 1];
    return before->action == ACTION_SEGMENT_ALLOC && before->address == allocation->address;
}

static void set_placement(const struct sweep *sweep, const struct allocation *allocation,
                          const struct range *range, struct placement *ret)
{
    uint64_t offset = allocation->address - range->start;
    if (range->is_expandable && offset)
        offset %=
            granule_size_under(sweep->replay->sizing.settings->large_segment_size, range->is_small);

    /* Field by field, as a copy of the whole would wait for each of its bytes. */
    ret->room = room_of(sweep, allocation, range);
    ret->unknown_pool = range->unknown_pool;
    ret->release = range->release;
    ret->is_placed = !range->is_made_up;
    ret->is_expandable = range->is_expandable;
    ret->is_small = range->is_small;
    ret->is_inside = offset != 0;
    ret->has_new_segment = follows_new_segment(sweep, allocation);
    ret->is_measured = allocation->is_final;
    ret->was_split = false;
}

static uint64_t least_size(const struct allocation *allocation)
{
    uint64_t size = allocation->is_final ? allocation->size : allocation->requested;
    return MIN(MAX(size, (uint64_t)1), UINT64_MAX - allocation->address);
}

/** If it is known to begin just where the block below ends, `shared_from` is its range's start.
 * Otherwise that is UINT64_MAX. */
static inline struct error *occupy(struct sweep *sweep, uint32_t index, uint64_t shared_from)
{
    struct allocation *allocation = allocation_at(sweep, index);
    size_t rank = rank_of(sweep, allocation);
    TRY(evict_between(sweep, rank, allocation->address + least_size(allocation)));
    TRY(bound_block_below(sweep, rank, allocation->address, shared_from));
    occupancy_set(&sweep->occupancy, rank, index);
    return NULL;
}

/** `range` is the one that holds its address, if any. */
static struct error *place(struct sweep *sweep, uint32_t index, const struct range *range)
{
    struct allocation *allocation = allocation_at(sweep, index);
    if (!range || range->end - allocation->address < least_size(allocation)) {
        if (!allocation->is_final)
            allocation->size = MIN(sizing_round(&sweep->replay->sizing, allocation->requested),
                                   room_of(sweep, allocation, NULL));
        return make_up_range(sweep, allocation,
                             MIN(allocation->size, UINT64_MAX - allocation->address));
    }

    struct placement *placement = &sweep->placements.items[index];
    set_placement(sweep, allocation, range, placement);
    if (!allocation->is_final)
        assume_block_size(&sweep->replay->sizing, placement, allocation);
    if (range->pool[0] || range->pool[1])
        TRY(intern_repeated(&sweep->replay->pools, KEY_OF(range->pool), &allocation->pool));
    return placement->has_new_segment
               ? note_passed_over(&sweep->search, index, range, &sweep->placements)
               : NULL;
}

/** In an expandable segment, torch_npu skips a few bytes to align a block of 2 MiB or more. */
static bool may_be_aligned(const struct sweep *sweep, const struct allocation *allocation,
                           const struct range *range)
{
    const struct sizing *sizing = &sweep->replay->sizing;
    return range->is_expandable && !sizing->settings->is_recorded &&
           sizing_round(sizing, allocation->requested) >= SMALL_SEGMENT;
}

static const struct range *range_of(const struct sweep *sweep, const struct allocation *allocation)
{
    return range_set_find_again(sweep->ranges, allocation->address,
                                &sweep->range_hints[rank_of(sweep, allocation)]);
}

static struct error *place_logged_block(struct sweep *sweep, uint32_t index)
{
    const struct allocation *allocation = allocation_at(sweep, index);
    const struct range *range = range_of(sweep, allocation);
    bool is_adjacent = range && !range->is_made_up && !may_be_aligned(sweep, allocation, range);
    size_t change_count = sweep->replay->changes.count;
    TRY(occupy(sweep, index, is_adjacent ? range->start : UINT64_MAX));

    /* Making way for it can have removed a range that was made up. */
    return place(sweep, index,
                 sweep->replay->changes.count == change_count ? range
                                                              : range_of(sweep, allocation));
}

static bool is_active_at(const struct allocation *allocation, int32_t event)
{
    return allocation->born <= event && event < allocation->done;
}

/** All the older blocks must be in place before the room above any of them is measured. */
static struct error *place_older_blocks(struct sweep *sweep)
{
    const struct replay *replay = sweep->replay;
    for (size_t n = 0; n < replay->unlogged.count; n++) {
        uint32_t i = replay->unlogged.items[n];
        const struct allocation *allocation = allocation_at(sweep, i);
        if (!is_active_at(allocation, LOG_START))
            continue;
        if (allocation->is_final && !range_set_find(sweep->ranges, allocation->address))
            make_wait(sweep, i);
        else
            TRY(occupy(sweep, i, UINT64_MAX));
    }
    for (size_t n = 0; n < replay->unlogged.count; n++) {
        uint32_t i = replay->unlogged.items[n];
        if (is_active_at(allocation_at(sweep, i), LOG_START))
            TRY(place(sweep, i, range_set_find(sweep->ranges, allocation_at(sweep, i)->address)));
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
        TRY(occupy(sweep, number - 1, UINT64_MAX));
    }
    return NULL;
}

static struct error *apply_segment_event(struct sweep *sweep, enum action action)
{
    struct range range = sweep->history.ranges.items[--sweep->history.ranges.count];
    size_t rank = occupancy_rank_of(&sweep->occupancy, range.start);
    TRY(evict_between(sweep, rank, range.end));
    TRY(bound_block_below(sweep, rank, range.start, UINT64_MAX));
    TRY(change_ranges(sweep, range, is_reserving(action)));
    return is_reserving(action) && sweep->replay->contradiction_count
               ? admit_waiting(sweep, rank, range.end)
               : NULL;
}

static struct error *apply_event(struct sweep *sweep)
{
    const struct replay *replay = sweep->replay;
    uint32_t index = replay->allocation_of_event[sweep->event];
    if (index == NO_INDEX) {
        enum action action = replay->events[sweep->event].action;
        return is_segment_event(action) ? apply_segment_event(sweep, action) : NULL;
    }

    const struct allocation *allocation = &replay->allocations.items[index];
    if (allocation->done == sweep->event)
        return vacate(sweep, index);
    return allocation->born == sweep->event ? place_logged_block(sweep, index) : NULL;
}

static void sweep_deinit(struct sweep *sweep)
{
    occupancy_deinit(&sweep->occupancy);
    free(sweep->waiting);
    free(sweep->range_hints);
    placements_deinit(&sweep->placements);
    VEC_DEINIT(&sweep->history.ranges);
}

struct error *find_extents(struct replay *replay, struct slots *slots)
{
    CLEANUP(sweep_deinit)
    struct sweep sweep = {replay, .ranges = &replay->end_ranges, .event = LOG_START};
    TRY(occupancy_init(&sweep.occupancy, slots));
    TRY(ALLOCATE(&sweep.waiting, sweep.occupancy.count));
    TRY(ALLOCATE(&sweep.range_hints, sweep.occupancy.count));
    TRY(ALLOCATE(&sweep.placements.items, replay->allocations.count));
    TRY(undo_segment_events(replay, &sweep.history));
    TRY(range_set_copy(&replay->start_ranges, sweep.ranges));
    sweep.placements.unknown_pool_count = sweep.history.unknown_pool_count;
    sweep.search = (struct fit_search){replay, &sweep.occupancy, sweep.ranges, 0};

    TRY(place_older_blocks(&sweep));
    for (sweep.event = replay->first_real_event; sweep.event < replay->event_count; sweep.event++)
        TRY(apply_event(&sweep));
    return settle_block_sizes(replay, &sweep.placements);
}
