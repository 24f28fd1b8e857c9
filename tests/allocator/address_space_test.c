#include "support.h"

#include "allocator/address_space.h"

enum {
    UNITS = 3000, /* Far more than is ever taken. */
    ORIGIN = 300,
    SLOTS = 150,
    ROUNDS = 20000,
};

static bool is_free(const bool *is_taken, uint64_t address, uint64_t size)
{
    return !memchr(is_taken + address, true, size);
}

static uint64_t first_fit(const bool *is_taken, bool falls, uint64_t size)
{
    for (uint64_t end = ORIGIN; falls && end >= size; end--) {
        if (is_free(is_taken, end - size, size))
            return end - size;
    }

    uint64_t address = ORIGIN;
    while (!is_free(is_taken, address, size))
        address++;
    return address;
}

static void compare_with_array(bool falls)
{
    CLEANUP(address_space_deinit) struct address_space space;
    bool is_taken[UNITS] = {0};
    struct address_gap slots[SLOTS] = {0};
    must(address_space_init(&space, falls, ORIGIN));

    for (uint64_t round = 0, random = 1; round < ROUNDS; round++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        struct address_gap *slot = &slots[(random >> 33) % SLOTS];
        if (slot->end) {
            must(address_space_give_back(&space, slot->start, slot->end - slot->start));
            memset(is_taken + slot->start, false, slot->end - slot->start);
        }

        uint64_t size = 1 + (random >> 44) % 9;
        uint64_t wanted = round % 3 ? NO_ADDRESS : (random >> 50) % 1000;
        uint64_t expected = wanted != NO_ADDRESS && is_free(is_taken, wanted, size)
                                ? wanted
                                : first_fit(is_taken, falls, size);
        must(address_space_take(&space, size, wanted, &slot->start));
        if (slot->start != expected)
            cr_assert_fail("in round %d", (int)round);
        slot->end = slot->start + size;
        memset(is_taken + slot->start, true, size);
    }
}

Test(address_space, gives_the_wanted_address_or_the_first_fit_from_its_origin)
{
    compare_with_array(false);
    compare_with_array(true);
}
