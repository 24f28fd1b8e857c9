#include "replay/ranges.h"

#include "model/event_log.h"

void range_set_deinit(struct range_set *set)
{
    VEC_DEINIT(&set->ranges);
    set->bytes = 0;
}

struct error *range_set_copy(const struct range_set *set, struct range_set *ret)
{
    ret->ranges.count = 0;
    ret->bytes = set->bytes;
    return VEC_APPEND(&ret->ranges, &set->ranges);
}

static size_t first_ending_after(const struct range_set *set, uint64_t address)
{
    size_t low = 0, high = set->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct range *range_set_find(const struct range_set *set, uint64_t address)
{
    const struct range *range = range_set_from(set, address);
    return range && range->start <= address ? range : NULL;
}

const struct range *range_set_from(const struct range_set *set, uint64_t address)
{
    size_t at = first_ending_after(set, address);
    return at < set->ranges.count ? &set->ranges.items[at] : NULL;
}

static struct error *insert_at(struct range_set *set, size_t at, struct range range)
{
    if (range.start >= range.end)
        return NULL;

    TRY(VEC_PUSH(&set->ranges, range));
    struct range *place = &set->ranges.items[at];
    memmove(place + 1, place, (set->ranges.count - 1 - at) * sizeof(*place));
    *place = range;
    set->bytes += range.end - range.start;
    return NULL;
}

static struct range take_at(struct range_set *set, size_t at)
{
    struct range *place = &set->ranges.items[at];
    struct range range = *place;
    memmove(place, place + 1, (--set->ranges.count - at) * sizeof(*place));
    set->bytes -= range.end - range.start;
    return range;
}

struct error *range_set_remove(struct range_set *set, uint64_t start, uint64_t end)
{
    for (size_t at; start < end && (at = first_ending_after(set, start)) < set->ranges.count &&
                    set->ranges.items[at].start < end;) {
        struct range below = take_at(set, at), above = below;
        below.end = start;
        above.start = end;
        TRY(insert_at(set, at, above));
        TRY(insert_at(set, at, below));
    }
    return NULL;
}

/** Ordinary segments never join, even when they touch: no block can span two. */
static bool can_join(const struct range *low, const struct range *high)
{
    return low->is_expandable && high->is_expandable && low->end == high->start &&
           low->stream == high->stream && low->pool[0] == high->pool[0] &&
           low->pool[1] == high->pool[1] && low->is_small == high->is_small &&
           high->end - low->start < MAX_EVENT_SIZE;
}

struct error *range_set_add(struct range_set *set, struct range range)
{
    TRY(range_set_remove(set, range.start, range.end));

    size_t at = first_ending_after(set, range.start);
    if (at < set->ranges.count && can_join(&range, &set->ranges.items[at]))
        range.end = take_at(set, at).end;
    if (at > 0 && can_join(&set->ranges.items[at - 1], &range))
        range.start = take_at(set, --at).start;
    return insert_at(set, at, range);
}
