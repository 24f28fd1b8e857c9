#include "replay/ranges.h"

#include "model/event_log.h"

enum {
    LARGEST_GROUP = 128
};

/** Where a range is. Past the last one, `group` is the number of groups. */
struct place {
    size_t group, index;
};

void range_set_deinit(struct range_set *set)
{
    for (size_t i = 0; i < set->groups.count; i++)
        VEC_DEINIT(&set->groups.items[i].ranges);
    VEC_DEINIT(&set->groups);
    set->count = set->bytes = 0;
}

struct error *range_set_copy(const struct range_set *set, struct range_set *ret)
{
    range_set_deinit(ret);
    ret->count = set->count;
    ret->bytes = set->bytes;
    for (size_t i = 0; i < set->groups.count; i++) {
        TRY(VEC_PUSH(&ret->groups, (struct range_group){.end = set->groups.items[i].end}));
        TRY(VEC_APPEND(&VEC_LAST(&ret->groups).ranges, &set->groups.items[i].ranges));
    }
    return NULL;
}

static struct place first_ending_after(const struct range_set *set, uint64_t address)
{
    struct place place = {0, 0};
    for (size_t high = set->groups.count; place.group < high;) {
        size_t middle = place.group + (high - place.group) / 2;
        if (set->groups.items[middle].end > address)
            high = middle;
        else
            place.group = middle + 1;
    }
    if (place.group == set->groups.count)
        return place;

    const struct range_group *group = &set->groups.items[place.group];
    for (size_t high = group->ranges.count; place.index < high;) {
        size_t middle = place.index + (high - place.index) / 2;
        if (group->ranges.items[middle].end > address)
            high = middle;
        else
            place.index = middle + 1;
    }
    return place;
}

static const struct range *range_at(const struct range_set *set, struct place place)
{
    return place.group < set->groups.count
               ? &set->groups.items[place.group].ranges.items[place.index]
               : NULL;
}

const struct range *range_set_find(const struct range_set *set, uint64_t address)
{
    const struct range *range = range_set_from(set, address);
    return range && range->start <= address ? range : NULL;
}

const struct range *range_set_from(const struct range_set *set, uint64_t address)
{
    return range_at(set, first_ending_after(set, address));
}

const struct range *range_set_below(const struct range_set *set, uint64_t address)
{
    struct place place = first_ending_after(set, address);
    if (place.group < set->groups.count) {
        const struct range *next = &set->groups.items[place.group].ranges.items[place.index];
        if (next->start < address)
            return next;
        if (place.index)
            return next - 1;
    }
    return place.group ? &VEC_LAST(&set->groups.items[place.group - 1].ranges) : NULL;
}

const struct range *range_set_find_again(const struct range_set *set, uint64_t address,
                                         uint32_t *hint)
{
    struct place place = {*hint / LARGEST_GROUP, *hint % LARGEST_GROUP};
    if (place.group < set->groups.count &&
        place.index < set->groups.items[place.group].ranges.count) {
        const struct range *range = &set->groups.items[place.group].ranges.items[place.index];
        if (address - range->start < range->end - range->start)
            return range;
    }

    place = first_ending_after(set, address);
    *hint = (uint32_t)(place.group * LARGEST_GROUP + place.index);
    const struct range *range = range_at(set, place);
    return range && range->start <= address ? range : NULL;
}

const struct range *range_set_last(const struct range_set *set)
{
    return set->groups.count ? &VEC_LAST(&VEC_LAST(&set->groups).ranges) : NULL;
}

/** Adds a group of `count` ranges before the group at `at`. */
static struct error *insert_group(struct range_set *set, size_t at, const struct range *ranges,
                                  size_t count)
{
    struct range_group group = {.end = ranges[count - 1].end};
    TRY(VEC_RESERVE(&set->groups, 1));
    TRY(ALLOCATE(&group.ranges.items, count));
    memcpy(group.ranges.items, ranges, count * sizeof(*ranges));
    group.ranges.count = group.ranges.capacity = count;

    struct range_group *place = &set->groups.items[at];
    memmove(place + 1, place, (set->groups.count++ - at) * sizeof(*place));
    *place = group;
    return NULL;
}

static struct error *split_group(struct range_set *set, size_t at)
{
    const size_t half = LARGEST_GROUP / 2;
    TRY(insert_group(set, at + 1, set->groups.items[at].ranges.items + half,
                     set->groups.items[at].ranges.count - half));
    struct range_group *group = &set->groups.items[at];
    group->ranges.count = half;
    group->end = VEC_LAST(&group->ranges).end;
    return NULL;
}

/** It must overlap nothing. */
static struct error *insert(struct range_set *set, struct range range)
{
    if (range.start >= range.end)
        return NULL;
    set->count++;
    set->bytes += range.end - range.start;
    if (!set->groups.count)
        return insert_group(set, 0, &range, 1);

    struct place at = first_ending_after(set, range.start);
    if (at.group == set->groups.count)
        at = (struct place){at.group - 1, VEC_LAST(&set->groups).ranges.count};

    struct range_group *group = &set->groups.items[at.group];
    TRY(VEC_RESERVE(&group->ranges, 1));
    struct range *place = &group->ranges.items[at.index];
    memmove(place + 1, place, (group->ranges.count++ - at.index) * sizeof(*place));
    *place = range;
    group->end = VEC_LAST(&group->ranges).end;
    return group->ranges.count == LARGEST_GROUP ? split_group(set, at.group) : NULL;
}

/** Removes the range that begins at `start`, which must exist. */
static struct range take(struct range_set *set, uint64_t start)
{
    struct place at = first_ending_after(set, start);
    struct range_group *group = &set->groups.items[at.group];
    struct range *place = &group->ranges.items[at.index];
    struct range range = *place;
    memmove(place, place + 1, (--group->ranges.count - at.index) * sizeof(*place));
    set->count--;
    set->bytes -= range.end - range.start;

    if (group->ranges.count) {
        group->end = VEC_LAST(&group->ranges).end;
    } else {
        VEC_DEINIT(&group->ranges);
        memmove(group, group + 1, (--set->groups.count - at.group) * sizeof(*group));
    }
    return range;
}

struct error *range_set_remove(struct range_set *set, uint64_t start, uint64_t end)
{
    for (const struct range *next;
         start < end && (next = range_set_from(set, start)) && next->start < end;) {
        struct range below = take(set, next->start), above = below;
        below.end = start;
        above.start = end;
        TRY(insert(set, above));
        TRY(insert(set, below));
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

    const struct range *above = range.is_expandable ? range_set_find(set, range.end) : NULL;
    if (above && can_join(&range, above))
        range.end = take(set, above->start).end;

    const struct range *below = range.is_expandable ? range_set_find(set, range.start - 1) : NULL;
    if (below && can_join(below, &range))
        range.start = take(set, below->start).start;
    return insert(set, range);
}
