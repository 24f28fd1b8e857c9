#include "allocator/address_space.h"

struct error *address_space_init(struct address_space *space, bool falls, uint64_t origin)
{
    *space = (struct address_space){.falls = falls, .origin = origin};
    return VEC_PUSH(&space->gaps, (struct address_gap){0, NO_ADDRESS});
}

void address_space_deinit(struct address_space *space)
{
    VEC_DEINIT(&space->gaps);
}

/** The index of the first gap that ends after `address`, or the number of gaps. */
static size_t gap_from(const struct address_space *space, uint64_t address)
{
    size_t low = 0, high = space->gaps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->gaps.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_free(const struct address_space *space, uint64_t address, uint64_t size)
{
    size_t index = gap_from(space, address);
    return index < space->gaps.count && space->gaps.items[index].start <= address &&
           space->gaps.items[index].end - address >= size;
}

static uint64_t find_below(const struct address_space *space, uint64_t size)
{
    for (size_t i = MIN(gap_from(space, space->origin) + 1, space->gaps.count); i-- > 0;) {
        uint64_t start = space->gaps.items[i].start;
        uint64_t end = MIN(space->gaps.items[i].end, space->origin);
        if (end > start && end - start >= size)
            return end - size;
    }
    return NO_ADDRESS;
}

static uint64_t find_above(const struct address_space *space, uint64_t size)
{
    for (size_t i = gap_from(space, space->origin); i < space->gaps.count; i++) {
        uint64_t start = MAX(space->gaps.items[i].start, space->origin);
        if (space->gaps.items[i].end - start >= size)
            return start;
    }
    return NO_ADDRESS;
}

static uint64_t find_room(const struct address_space *space, uint64_t size)
{
    uint64_t address = space->falls ? find_below(space, size) : find_above(space, size);
    if (address != NO_ADDRESS)
        return address;
    return space->falls ? find_above(space, size) : find_below(space, size);
}

/** Replaces `count` gaps from `index` with `gap`, or with nothing if that is empty. */
static struct error *replace_gaps(struct address_space *space, size_t index, size_t count,
                                  struct address_gap gap)
{
    size_t added = gap.start < gap.end;
    TRY(VEC_RESERVE(&space->gaps, 1));

    struct address_gap *at = space->gaps.items + index;
    if (added != count)
        memmove(at + added, at + count, (space->gaps.count - index - count) * sizeof(*at));
    if (added)
        *at = gap;
    space->gaps.count = space->gaps.count - count + added;
    return NULL;
}

struct error *address_space_take(struct address_space *space, uint64_t size, uint64_t wanted,
                                 uint64_t *ret)
{
    *ret = is_free(space, wanted, size) ? wanted : find_room(space, size);
    if (*ret == NO_ADDRESS)
        return NULL;

    size_t index = gap_from(space, *ret);
    struct address_gap gap = space->gaps.items[index];
    TRY(replace_gaps(space, index + 1, 0, (struct address_gap){*ret + size, gap.end}));
    return replace_gaps(space, index, 1, (struct address_gap){gap.start, *ret});
}

struct error *address_space_give_back(struct address_space *space, uint64_t address, uint64_t size)
{
    const struct address_gap *gaps = space->gaps.items;
    struct address_gap gap = {address, address + size};
    size_t first = gap_from(space, address), end = first;

    if (end < space->gaps.count && gaps[end].start == gap.end)
        gap.end = gaps[end++].end;
    if (first && gaps[first - 1].end == gap.start)
        gap.start = gaps[--first].start;
    return replace_gaps(space, first, end - first, gap);
}
