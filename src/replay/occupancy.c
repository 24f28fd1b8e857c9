#include "replay/occupancy.h"

#include "base/number.h"

void occupancy_deinit(struct occupancy *occupancy)
{
    free(occupancy->addresses);
    free(occupancy->ranks);
    free(occupancy->occupants);
    for (size_t level = 0; level < OCCUPANCY_LEVELS; level++)
        free(occupancy->levels[level]);
}

static struct error *take_ranks(struct occupancy *occupancy, struct slots *slots)
{
    AUTO_FREE uint32_t *rank_of_slot = NULL;
    TRY(ALLOCATE(&rank_of_slot, occupancy->count));
    for (uint32_t rank = 0, slot; rank < occupancy->count; rank++) {
        TRY(slots_find(slots, occupancy->addresses[rank], &slot));
        rank_of_slot[slot] = rank;
    }

    occupancy->ranks = slots->of_allocation.items;
    for (size_t i = 0; i < slots->of_allocation.count; i++)
        occupancy->ranks[i] = rank_of_slot[occupancy->ranks[i]];
    slots->of_allocation.items = NULL;
    VEC_DEINIT(&slots->of_allocation);
    return NULL;
}

struct error *occupancy_init(struct occupancy *occupancy, struct slots *slots)
{
    size_t count = slots->list.count;
    *occupancy = (struct occupancy){.count = count};
    TRY(ALLOCATE(&occupancy->addresses, count));
    TRY(ALLOCATE(&occupancy->occupants, count + 1));

    /* A spare word at each level lets a search step past the last rank. */
    for (size_t level = 0, bits = count + 1; level < OCCUPANCY_LEVELS;
         level++, bits = bits / 64 + 1)
        TRY(ALLOCATE(&occupancy->levels[level], bits / 64 + 2));

    for (uint32_t slot = 0; slot < count; slot++)
        occupancy->addresses[slot] = slots->list.items[slot].address;
    qsort(occupancy->addresses, count, sizeof(uint64_t), compare_uint64);
    return take_ranks(occupancy, slots);
}

size_t occupancy_rank_of(const struct occupancy *occupancy, uint64_t address)
{
    size_t low = 0, high = occupancy->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (occupancy->addresses[middle] >= address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint64_t bit_of(size_t index)
{
    return (uint64_t)1 << index % 64;
}

void occupancy_set(struct occupancy *occupancy, size_t rank, uint32_t allocation)
{
    occupancy->occupants[rank] = allocation;
    for (size_t level = 0; level < OCCUPANCY_LEVELS; level++, rank /= 64) {
        uint64_t before = occupancy->levels[level][rank / 64];
        occupancy->levels[level][rank / 64] = before | bit_of(rank);
        if (before)
            break;
    }
}

void occupancy_clear(struct occupancy *occupancy, size_t rank, uint32_t allocation)
{
    if (occupancy->occupants[rank] != allocation)
        return;
    for (size_t level = 0; level < OCCUPANCY_LEVELS; level++, rank /= 64) {
        if (occupancy->levels[level][rank / 64] &= ~bit_of(rank))
            break;
    }
}

uint32_t occupancy_from(const struct occupancy *occupancy, size_t rank)
{
    for (size_t level = 0; level < OCCUPANCY_LEVELS; level++, rank = rank / 64 + 1) {
        uint64_t word = occupancy->levels[level][rank / 64] & ~(bit_of(rank) - 1);
        if (!word)
            continue;

        rank = rank / 64 * 64 + (size_t)__builtin_ctzll(word);
        while (level-- > 0)
            rank = rank * 64 + (size_t)__builtin_ctzll(occupancy->levels[level][rank]);
        return occupancy->occupants[rank];
    }
    return NO_INDEX;
}

uint32_t occupancy_below(const struct occupancy *occupancy, size_t rank)
{
    for (size_t level = 0; level < OCCUPANCY_LEVELS; level++, rank /= 64) {
        uint64_t word = occupancy->levels[level][rank / 64] & (bit_of(rank) - 1);
        if (!word)
            continue;

        rank = rank / 64 * 64 + 63 - (size_t)__builtin_clzll(word);
        while (level-- > 0)
            rank = rank * 64 + 63 - (size_t)__builtin_clzll(occupancy->levels[level][rank]);
        return occupancy->occupants[rank];
    }
    return NO_INDEX;
}
