#include "support.h"

#include "allocator/block_bins.h"

enum {
    BLOCK_COUNT = 400
};

static struct simulated_block blocks[BLOCK_COUNT];
static bool is_added[BLOCK_COUNT];
static struct block_bins bins;

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1;
    return (state >> 33) % limit;
}

/** From below the first bin to above the last, with many ties and many at the edge of a bin. */
static uint64_t random_size(void)
{
    uint64_t exponent = random_below(12) * 5;
    return ((2 + random_below(3)) << exponent) - random_below(2);
}

static int compare_keys(struct block_key a, struct block_key b)
{
    if (a.size != b.size)
        return COMPARE(a.size, b.size);
    return a.serial != b.serial ? COMPARE(a.serial, b.serial) : COMPARE(a.address, b.address);
}

/** `side` is 1 for the next block after `key`, and -1 for the last before it. */
static const struct simulated_block *nearest(struct block_key key, int side)
{
    const struct simulated_block *found = NULL;
    for (size_t i = 0; i < BLOCK_COUNT; i++) {
        if (is_added[i] && compare_keys(blocks[i].key, key) == side &&
            (!found || compare_keys(found->key, blocks[i].key) == side))
            found = &blocks[i];
    }
    return found;
}

static void add_or_remove(size_t index)
{
    if (is_added[index]) {
        block_bins_remove(&bins, &blocks[index]);
    } else {
        uint64_t size = random_size();
        blocks[index].key = (struct block_key){size, random_below(3), (index + 1) * 512};
        block_bins_add(&bins, &blocks[index]);
    }
    is_added[index] = !is_added[index];
}

Test(block_bins, searches_agree_with_a_plain_array)
{
    for (size_t round = 0; round < 5000; round++) {
        size_t index = random_below(BLOCK_COUNT);
        add_or_remove(index);

        struct block_key key = blocks[index].key, least = {.size = random_size()};
        cr_assert_eq(block_bins_after(&bins, key), nearest(key, 1));
        cr_assert_eq(block_bins_before(&bins, key), nearest(key, -1));
        cr_assert_eq(block_bins_at_least(&bins, least.size), nearest(least, 1));
    }
}
