#include "replay/setting_changes.h"

/** The evidence about one setting, taken in order of event. */
struct evidence {
    bool has_other;   /* It once had another value than the file's. */
    bool has_proof;   /* It had the file's value since, from `proof` on. */
    bool is_repeated; /* It went back and forth, so a proof says nothing of later events. */
    int32_t proof;
};

struct inspector {
    const struct replay *replay;
    const struct settings *settings;
    struct evidence rounding, split_limit, expandable;
    uint64_t earlier_limit; /* The most that the other max_split_size can have been. */
    bool has_seen_expandable;
    bool trusts_guessed_pools;
};

static void see_other(struct evidence *evidence)
{
    evidence->has_other = true;
    evidence->is_repeated |= evidence->has_proof;
}

static void see_proof(struct evidence *evidence, int32_t event)
{
    if (!evidence->has_proof)
        evidence->proof = event;
    evidence->has_proof = true;
}

static int32_t end_of_doubt(struct evidence evidence)
{
    if (!evidence.has_other)
        return LOG_START;
    return evidence.has_proof && !evidence.is_repeated ? MAX(evidence.proof, 0) : NEVER;
}

static void see_expandable(struct inspector *inspector, bool is_on, int32_t event)
{
    if (!inspector->settings->is_recorded)
        return;
    if (is_on != inspector->settings->expandable_segments)
        see_other(&inspector->expandable);
    else if (event != LOG_START)
        see_proof(&inspector->expandable, event);
}

/** `at_most` is UINT64_MAX if the other limit was higher than the file's. */
static void see_other_limit(struct inspector *inspector, uint64_t at_most)
{
    see_other(&inspector->split_limit);
    inspector->earlier_limit = MAX(inspector->earlier_limit, at_most);
}

static void inspect_start_ranges(struct inspector *inspector)
{
    FOR_EACH_RANGE (range, &inspector->replay->start_ranges) {
        if (!range->is_made_up && (range->is_expandable || (!range->pool[0] && !range->pool[1])))
            see_expandable(inspector, range->is_expandable, LOG_START);
    }
}

/** In some versions, private pools get ordinary segments whatever the setting is. */
static bool may_be_private(const struct inspector *inspector, const struct allocation *allocation,
                           const struct placement *placement)
{
    return allocation->pool ||
           (placement->unknown_pool && allocation->stream && inspector->has_seen_expandable);
}

/** What the choice of a free block or a new segment shows. */
static void inspect_choice(struct inspector *inspector, const struct allocation *allocation,
                           const struct placement *placement, uint64_t rounded)
{
    const struct settings *settings = inspector->settings;
    if (placement->is_expandable) {
        inspector->has_seen_expandable = true;
        see_expandable(inspector, true, allocation->born);
    } else if (placement->has_new_segment) {
        if (!may_be_private(inspector, allocation, placement))
            see_expandable(inspector, false, allocation->born);
        if (rounded >= OWN_SEGMENT_FROM &&
            placement->room != segment_size_for(settings, rounded, false) &&
            (placement->room < rounded ||
             sizing_may_round_to(&inspector->replay->sizing, allocation->requested,
                                 placement->room)))
            see_other(&inspector->rounding);
    } else if (allocation->born > 0 && !may_serve(settings, placement->room, rounded)) {
        see_other_limit(inspector, UINT64_MAX);
    }
}

static void inspect_rounding(struct inspector *inspector, const struct allocation *allocation,
                             uint64_t rounded)
{
    const struct sizing *sizing = &inspector->replay->sizing;
    if (allocation->size - rounded > sizing_slack(sizing, true, rounded) &&
        sizing_may_round_to(sizing, allocation->requested, allocation->size))
        see_other(&inspector->rounding);
}

/** A large block in an ordinary segment that took less than its room. */
static void inspect_split(struct inspector *inspector, const struct allocation *allocation,
                          const struct placement *placement, uint64_t rounded)
{
    const struct settings *settings = inspector->settings;
    inspect_rounding(inspector, allocation, rounded);
    if (placement->room - allocation->size <= SMALL_LIMIT) {
        see_expandable(inspector, true, allocation->born);
    } else if (settings->expandable_segments) {
        return;
    } else if (is_oversize(settings, allocation->size)) {
        see_other_limit(inspector, UINT64_MAX);
        see_expandable(inspector, true, allocation->born);
    } else if (inspector->split_limit.has_other && allocation->size >= inspector->earlier_limit) {
        see_proof(&inspector->split_limit, allocation->born);
    }
}

/** A large block in an ordinary segment that is larger than its rounded request. */
static void inspect_surplus(struct inspector *inspector, const struct allocation *allocation,
                            const struct placement *placement, uint64_t rounded)
{
    if (allocation->size - rounded <= sizing_slack(&inspector->replay->sizing, false, rounded))
        see_expandable(inspector, false, allocation->born);
    else if (allocation->size == placement->room &&
             rounded >= large_segment_size(inspector->settings))
        see_other_limit(inspector, rounded);
    else if (allocation->size <=
             sizing_round_most(&inspector->replay->sizing, allocation->requested) + SMALL_LIMIT)
        see_other(&inspector->rounding);
}

static void inspect_size(struct inspector *inspector, const struct allocation *allocation,
                         const struct placement *placement, uint64_t rounded)
{
    bool is_old = allocation->born == LOG_START;
    bool is_split = allocation->size < placement->room;
    if (placement->is_expandable || is_small_request(rounded) || allocation->size < rounded)
        inspect_rounding(inspector, allocation, rounded);
    else if (is_split && !is_old)
        inspect_split(inspector, allocation, placement, rounded);
    else if (is_split && is_oversize(inspector->settings, rounded))
        see_other_limit(inspector, UINT64_MAX);
    else if (allocation->size - rounded >= MIN_BLOCK)
        inspect_surplus(inspector, allocation, placement, rounded);
}

static void inspect(struct inspector *inspector, const struct pool_splitting *pools, uint32_t index)
{
    const struct allocation *allocation = &inspector->replay->allocations.items[index];
    const struct placement *placement = &pools->placements->items[index];
    if (!placement->is_placed)
        return;

    const struct sizing *sizing = &inspector->replay->sizing;
    uint64_t rounded = sizing_round(sizing, allocation->requested);
    if (placement->room < rounded &&
        placement->room >= sizing_round_least(sizing, allocation->requested))
        see_other(&inspector->rounding);

    /* A block over the limit is never split, so it has its segment to itself. */
    if (placement->is_inside && !placement->is_expandable &&
        !inspector->settings->expandable_segments && is_oversize(inspector->settings, rounded))
        see_other_limit(inspector, UINT64_MAX);
    if (allocation->is_logged)
        inspect_choice(inspector, allocation, placement, rounded);
    if (placement->is_measured && splitting_of(pools, index) == SPLITS)
        inspect_size(inspector, allocation, placement, rounded);
}

/** A split limit keeps requests from blocks of its size or more. Other divisions, from any. */
static void inspect_passed_over(struct inspector *inspector, const struct pool_splitting *pools,
                                const struct passed_over *block)
{
    /* A graph's pool goes back with the ordinary cache, but is never on the default stream. */
    bool is_same_pool = block->is_pool_guessed
                            ? inspector->trusts_guessed_pools &&
                                  !inspector->replay->allocations.items[block->allocation].stream
                            : !block->unknown_pool;
    if (!is_same_pool || splitting_of(pools, block->allocation) != SPLITS)
        return;
    if (block->size >= large_segment_size(inspector->settings))
        see_other_limit(inspector, block->size);
    else
        see_other(&inspector->rounding);
}

/** Passing over a block too small for any split limit shows that a guess of a pool was wrong. */
static bool are_pool_guesses_plausible(const struct placements *placements,
                                       const struct settings *settings)
{
    for (size_t i = 0; i < placements->passed_over.count; i++) {
        const struct passed_over *block = &placements->passed_over.items[i];
        if (block->is_pool_guessed && block->size < large_segment_size(settings))
            return false;
    }
    return true;
}

struct size_doubts find_setting_changes(const struct pool_splitting *pools)
{
    const struct replay *replay = pools->replay;
    const struct placements *placements = pools->placements;
    struct inspector inspector = {.replay = replay, .settings = replay->sizing.settings};
    inspector.trusts_guessed_pools = are_pool_guesses_plausible(placements, inspector.settings);

    inspect_start_ranges(&inspector);
    for (size_t i = 0; replay->start_ranges.bytes && i < replay->unlogged.count; i++) {
        if (replay->allocations.items[replay->unlogged.items[i]].born == LOG_START)
            inspect(&inspector, pools, replay->unlogged.items[i]);
    }

    size_t next = 0;
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        while (next < placements->passed_over.count &&
               placements->passed_over.items[next].allocation <= i)
            inspect_passed_over(&inspector, pools, &placements->passed_over.items[next++]);
        if (replay->allocations.items[i].is_logged)
            inspect(&inspector, pools, i);
    }
    return (struct size_doubts){end_of_doubt(inspector.rounding),
                                end_of_doubt(inspector.split_limit),
                                end_of_doubt(inspector.expandable), false};
}
