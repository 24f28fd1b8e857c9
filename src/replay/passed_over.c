#include "replay/passed_over.h"

enum {
    FIRST_STEPS = 1 << 16,
    EVENTS_PER_STEP = 8,
};

static bool can_tell(const struct fit_search *search, int32_t event)
{
    const struct replay *replay = search->replay;
    const struct settings *settings = replay->sizing.settings;
    if (!settings->is_recorded || replay->sizing.is_verbatim || replay->hides_pending_frees ||
        search->steps > FIRST_STEPS + (uint64_t)event / EVENTS_PER_STEP)
        return false;

    /* The cache is not searched again after a retry, or after a wait without the lock. */
    return event >= 2 && !is_segment_event(replay->events[event - 2].action) &&
           !settings->release_lock_on_cudamalloc;
}

static bool is_likely_ordinary(const struct range *range)
{
    return range->unknown_pool ? range->release == RELEASE_OF_CACHE
                               : !range->pool[0] && !range->pool[1];
}

static bool may_share_pool(const struct range *a, const struct range *b)
{
    if (is_likely_ordinary(a) && is_likely_ordinary(b))
        return true;
    if (a->unknown_pool || b->unknown_pool)
        return a->unknown_pool && b->unknown_pool;
    return a->pool[0] == b->pool[0] && a->pool[1] == b->pool[1];
}

/** The first free block of `range` that could serve a request. Its size is 0 if there is none. */
static struct passed_over find_fit(struct fit_search *search, const struct range *range,
                                   uint64_t rounded)
{
    const struct replay *replay = search->replay;
    size_t rank = occupancy_rank_of(search->occupancy, range->start);
    for (uint64_t start = range->start; start < range->end; search->steps++) {
        uint32_t index = occupancy_from(search->occupancy, rank);
        const struct allocation *next =
            index == NO_INDEX ? NULL : &replay->allocations.items[index];
        uint64_t end = next ? MIN(next->address, range->end) : range->end;
        if (end > start && end - start >= rounded &&
            may_serve(replay->sizing.settings, end - start, rounded))
            return (struct passed_over){NO_INDEX, range->unknown_pool, end - start,
                                        .is_remainder = start > range->start};
        if (end == range->end)
            break;

        start = next->address + next->size + allocation_slack(next);
        rank = (size_t)search->occupancy->ranks[index] + 1;
    }
    return (struct passed_over){0};
}

struct error *note_passed_over(struct fit_search *search, uint32_t allocation,
                               const struct range *own, struct placements *ret)
{
    const struct replay *replay = search->replay;
    const struct allocation *request = &replay->allocations.items[allocation];
    if (!can_tell(search, request->born))
        return NULL;

    uint64_t rounded = sizing_round(&replay->sizing, request->requested);
    FOR_EACH_RANGE (range, search->ranges) {
        search->steps++;
        if (range == own || range->stream != own->stream || range->is_small != own->is_small ||
            range->is_expandable || range->is_made_up || !may_share_pool(range, own))
            continue;

        search->steps++;
        struct passed_over fit = find_fit(search, range, rounded);
        fit.allocation = allocation;
        fit.is_pool_guessed = (own->unknown_pool || range->unknown_pool) &&
                              is_likely_ordinary(own) && is_likely_ordinary(range);
        if (fit.size)
            TRY(VEC_PUSH(&ret->passed_over, fit));
    }
    return NULL;
}
