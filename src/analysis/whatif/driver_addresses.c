#include "analysis/whatif/driver_addresses.h"

/** A driver fills the gaps that it has, so only segments beyond all others show its direction. */
static struct driver_addresses find_direction(const struct replay *replay)
{
    const struct range_set *start = &replay->start_ranges;
    uint64_t lowest = start->count ? range_set_from(start, 0)->start : UINT64_MAX;
    uint64_t highest = start->count ? range_set_last(start)->end : 0;

    int64_t rises = 0;
    for (size_t i = 0; i < replay->changes.count; i++) {
        const struct range *range = &replay->changes.items[i].range;
        if (!range->is_expandable && lowest < highest)
            rises += (range->end > highest) - (range->start < lowest);
        lowest = MIN(lowest, range->start);
        highest = MAX(highest, range->end);
    }
    return (struct driver_addresses){rises > 0, MIN(lowest, highest), .highest = highest};
}

/** Where each expandable segment begins. */
struct bases {
    struct intern_table owners;
    VEC(uint64_t) list;
    uint64_t longest_reach;
};

static void bases_deinit(struct bases *bases)
{
    intern_deinit(&bases->owners);
    VEC_DEINIT(&bases->list);
}

static struct error *add_base(struct bases *bases, const struct range *range)
{
    uint32_t id;
    uint64_t owner[] = {range->stream, range->pool[0], range->pool[1], range->is_small};
    if (!range->is_expandable)
        return NULL;
    TRY(intern(&bases->owners, KEY_OF(owner), &id));
    if (id == bases->list.count)
        TRY(VEC_PUSH(&bases->list, range->start));
    if (range->end > bases->list.items[id])
        bases->longest_reach = MAX(bases->longest_reach, range->end - bases->list.items[id]);
    return NULL;
}

/* Ranges are reserved side by side, and each is longer than the device's memory. */
struct error *find_driver_addresses(const struct replay *replay, struct driver_addresses *ret)
{
    CLEANUP(bases_deinit) struct bases bases = {0};
    *ret = find_direction(replay);
    FOR_EACH_RANGE (range, &replay->start_ranges)
        TRY(add_base(&bases, range));
    for (size_t i = 0; i < replay->changes.count; i++)
        TRY(add_base(&bases, &replay->changes.items[i].range));

    ret->least_range_size = bases.longest_reach;
    VEC_SORT(&bases.list, compare_uint64);
    for (size_t i = 1; i < bases.list.count; i++) {
        uint64_t distance = bases.list.items[i] - bases.list.items[i - 1];
        if (distance >= replay->peak.of[RESERVED] &&
            (!ret->range_size || distance < ret->range_size))
            ret->range_size = distance;
    }
    return NULL;
}
