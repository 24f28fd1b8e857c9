#include "support.h"

#include "replay/occupancy.h"

/* Enough for three levels of bits. */
enum {
    RANKS = 64 * 64 * 2
};

Test(occupancy, neighbours_are_found_across_words_and_levels)
{
    static const uint32_t TAKEN[] = {0, 63, 64, 4095, 4096, RANKS - 1};
    struct slots slots = {0};
    struct occupancy occupancy;
    for (uint64_t address = (uint64_t)RANKS * 512; address > 0; address -= 512) {
        uint32_t slot;
        must(slots_find(&slots, address, &slot));
        must(VEC_PUSH(&slots.of_allocation, slot));
    }
    must(occupancy_init(&occupancy, &slots));
    cr_expect_eq(occupancy.ranks[0], RANKS - 1);

    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        occupancy_set(&occupancy, TAKEN[i], TAKEN[i]);
    for (size_t i = 0; i + 1 < COUNT_OF(TAKEN); i++) {
        cr_expect_eq(occupancy_from(&occupancy, TAKEN[i] + 1), TAKEN[i + 1]);
        cr_expect_eq(occupancy_below(&occupancy, TAKEN[i + 1]), TAKEN[i]);
    }
    cr_expect_eq(occupancy_from(&occupancy, RANKS), NO_INDEX);
    cr_expect_eq(occupancy_below(&occupancy, 0), NO_INDEX);

    occupancy_clear(&occupancy, 4095, 4095);
    occupancy_clear(&occupancy, 4096, 7);
    cr_expect_eq(occupancy_from(&occupancy, 65), 4096);

    occupancy_deinit(&occupancy);
    slots_deinit(&slots);
}
