#include "replay/block_sizes.h"

#include "replay/setting_changes.h"

/** How the settings at a block's birth may have differed from the file's. */
struct leeway {
    bool other_rounding, other_split_limit;
    bool expandable_on, expandable_off; /* At least one is true. */
};

struct size_range {
    uint64_t low, high;
};

static struct size_range rounded_range(const struct sizing *sizing, uint64_t request,
                                       struct leeway leeway)
{
    if (leeway.other_rounding)
        return (struct size_range){sizing_round_least(sizing, request),
                                   sizing_round_most(sizing, request)};
    uint64_t rounded = sizing_round(sizing, request);
    return (struct size_range){rounded, rounded};
}

/** The least and the most that the allocator leaves with a request, instead of splitting it off. */
static struct size_range slack_range(const struct sizing *sizing, struct size_range rounded,
                                     struct leeway leeway)
{
    struct size_range slack = {sizing_slack(sizing, leeway.expandable_on, rounded.low),
                               sizing_slack(sizing, !leeway.expandable_off, rounded.high)};
    if (leeway.other_split_limit) {
        slack.low = MIN(slack.low, (uint64_t)SMALL_LIMIT);
        if (leeway.expandable_off && rounded.high >= large_segment_size(sizing->settings))
            slack.high = UINT64_MAX;
    }
    return slack;
}

static inline struct size_range size_range_of(const struct sizing *sizing,
                                              const struct placement *placement,
                                              const struct allocation *allocation,
                                              struct leeway leeway)
{
    uint64_t room = placement->room;
    struct size_range size = rounded_range(sizing, allocation->requested, leeway);
    size = (struct size_range){MIN(size.low, room), MIN(size.high, room)};

    struct size_range slack = slack_range(sizing, size, leeway);
    if (room - size.low <= slack.low)
        return (struct size_range){room, room};
    if (room - size.high <= slack.high)
        return (struct size_range){size.low, room};

    /* The room above an older block may have been freed since, so it proves nothing. */
    if (allocation->born == LOG_START)
        size.high += slack.high;
    return size;
}

static void set_size(struct allocation *allocation, struct size_range size)
{
    uint64_t slack = size.high - size.low;
    allocation->size = size.low;
    allocation->slack =
        (uint32_t)MIN(slack / SLACK_UNIT + (slack % SLACK_UNIT != 0), (uint64_t)UINT32_MAX);
}

static struct leeway no_leeway(const struct sizing *sizing, const struct placement *placement)
{
    bool is_on = placement->is_expandable || sizing->settings->expandable_segments;
    return (struct leeway){.expandable_on = is_on, .expandable_off = !is_on};
}

void assume_block_size(const struct sizing *sizing, const struct placement *placement,
                       struct allocation *allocation)
{
    set_size(allocation,
             size_range_of(sizing, placement, allocation, no_leeway(sizing, placement)));
}

static struct leeway leeway_of(const struct replay *replay, const struct placement *placement,
                               const struct allocation *allocation)
{
    struct leeway leeway = no_leeway(&replay->sizing, placement);
    leeway.other_rounding = allocation->born < replay->doubts.rounding_until;

    /* Any new settings string resets the split limit, which leaves few traces of its own. */
    leeway.other_split_limit = allocation->born < last_doubt(&replay->doubts);
    if (placement->is_expandable || allocation->born >= replay->doubts.expandable_until)
        return leeway;

    leeway.expandable_off = true;
    leeway.expandable_on = !placement->has_new_segment || allocation->pool ||
                           (placement->unknown_pool && allocation->stream);
    return leeway;
}

static void settle_size(struct replay *replay, const struct placement *placement,
                        enum splitting splitting, struct allocation *allocation)
{
    struct size_range size = size_range_of(&replay->sizing, placement, allocation,
                                           leeway_of(replay, placement, allocation));
    if (splitting != SPLITS && !placement->was_split) {
        bool is_whole = splitting == NEVER_SPLITS &&
                        (allocation->born != LOG_START || !placement->is_expandable);
        size = (struct size_range){is_whole ? placement->room : size.low, placement->room};
        replay->doubts.has_unclear_pool |= size.low < size.high;
    }

    /* Its block must not grow into what came after it. */
    if (placement->was_split)
        size.low = MIN(size.low, allocation->size);
    set_size(allocation, size);
}

struct error *settle_block_sizes(struct replay *replay, const struct placements *placements)
{
    if (replay->sizing.is_verbatim || !replay->event_count)
        return NULL;

    CLEANUP(pool_splitting_deinit) struct pool_splitting pools = {0};
    TRY(pool_splitting_init(&pools, replay, placements));
    replay->doubts = find_setting_changes(&pools);

    bool has_changed = settings_changed(&replay->doubts);
    bool has_pools = intern_count(&replay->pools) > 1 || placements->unknown_pool_count;
    for (uint32_t i = 0; (has_changed || has_pools) && i < replay->allocations.count; i++) {
        const struct placement *placement = &placements->items[i];
        enum splitting splitting = splitting_of(&pools, i);
        if (placement->is_placed && !placement->is_measured && (has_changed || splitting != SPLITS))
            settle_size(replay, placement, splitting, &replay->allocations.items[i]);
    }
    return NULL;
}
