#include "support.h"

Test(intern, ids_count_up_and_survive_growth)
{
    struct intern_table table = {0};
    for (int round = 0; round < 2; round++) {
        for (uint32_t key = 0; key < 50000; key++) {
            uint32_t id;
            must(intern(&table, KEY_OF(key), &id));
            if (id != key || intern_key_ids(&table, id).ids[0] != key)
                cr_assert_fail("key %u has id %u", key, id);
        }
    }
    cr_expect_eq(intern_count(&table), 50000);
    intern_deinit(&table);
}

Test(intern, keys_may_be_empty_or_hold_nuls)
{
    struct intern_table table = {0};
    uint32_t empty, nul, found;
    cr_expect_not(intern_find(&table, BYTES(""), &found));
    must(intern(&table, (struct slice){0}, &empty));
    must(intern(&table, BYTES("\0"), &nul));

    cr_expect_neq(empty, nul);
    cr_expect(intern_find(&table, BYTES(""), &found) && found == empty);
    cr_expect_not(intern_find(&table, BYTES("\0\0"), &found));
    intern_deinit(&table);
}
