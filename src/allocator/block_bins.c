#include "allocator/block_bins.h"

#include "base/common.h"

#include <stddef.h>

enum {
    LEAST_EXPONENT = 9,
    FRACTION_BITS = 3, /* Each power of two has eight bins. */
};

/** A larger size never has a lower bin. */
static size_t bin_of(uint64_t size)
{
    size = MAX(size, (uint64_t)1 << LEAST_EXPONENT);
    size_t exponent = (size_t)(63 - __builtin_clzll(size));
    size_t fraction = (size >> (exponent - FRACTION_BITS)) % BIT(FRACTION_BITS);
    return MIN((exponent - LEAST_EXPONENT) << FRACTION_BITS | fraction, (size_t)BIN_COUNT - 1);
}

void block_bins_add(struct block_bins *bins, struct simulated_block *block)
{
    size_t bin = bin_of(block->key.size);
    block->bin = (uint8_t)bin;
    block_set_add(&bins->sets[bin], block);
    bins->used[bin / 64] |= (uint64_t)1 << bin % 64;
}

void block_bins_remove(struct block_bins *bins, const struct simulated_block *block)
{
    size_t bin = block->bin;
    block_set_remove(block);
    bins->used[bin / 64] &= ~((uint64_t)!bins->sets[bin].root << bin % 64);
}

static struct simulated_block *first_above(const struct block_bins *bins, size_t bin)
{
    uint64_t wanted = ~(uint64_t)1 << bin % 64;
    for (size_t word = bin / 64; word < COUNT_OF(bins->used); word++, wanted = UINT64_MAX) {
        uint64_t used = bins->used[word] & wanted;
        if (used)
            return block_set_first(&bins->sets[word * 64 + (size_t)__builtin_ctzll(used)]);
    }
    return NULL;
}

struct simulated_block *block_bins_at_least(const struct block_bins *bins, uint64_t size)
{
    size_t bin = bin_of(size);
    struct simulated_block *block = block_set_at_least(&bins->sets[bin], size);
    return block ? block : first_above(bins, bin);
}

struct simulated_block *block_bins_after(const struct block_bins *bins, struct block_key key)
{
    size_t bin = bin_of(key.size);
    struct simulated_block *block = block_set_after(&bins->sets[bin], key);
    return block ? block : first_above(bins, bin);
}

struct simulated_block *block_bins_before(const struct block_bins *bins, struct block_key key)
{
    struct simulated_block *block = NULL;
    for (size_t bin = bin_of(key.size) + 1; !block && bin-- > 0;)
        block = block_set_before(&bins->sets[bin], key);
    return block;
}
