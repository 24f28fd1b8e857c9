#include "support.h"

/* Octal escapes, as they cannot swallow the letters that follow. */
#define SEGMENTS "\250segments"
#define SEGMENT(address) "\202\247address" address "\246blocks\220"

Test(msgpack, every_type_can_be_skipped)
{
    struct loaded loaded;
    must(load(BYTES("\202\241x\334\0\24"
                    "\300\302\303\177\377"                     /* nil, bools, fixints */
                    "\304\1a\305\0\1a\306\0\0\0\1a"            /* bin */
                    "\307\1\1a\324\1a\330\1abcdefghijklmnop"   /* ext */
                    "\312abcd\313abcdefgh\315ab\323abcdefgh"   /* floats, integers */
                    "\331\1a\333\0\0\0\1a"                     /* str */
                    "\335\0\0\0\1\220\336\0\1\1\2\337\0\0\0\0" /* containers */
                    SEGMENTS "\221" SEGMENT("\317\377\0\0\0\0\0\2\0")),
              &loaded));
    cr_assert_eq(loaded.snapshot.heap.segments.count, 1);
    cr_expect_eq(loaded.snapshot.heap.segments.items[0].address.bits, 0xFF00000000000200);
    loaded_deinit(&loaded);
}

Test(msgpack, a_false_length_never_reaches_the_library)
{
    expect_refusal(BYTES("\221\201\246frames\335\377\377\377\377\1"), "cut short");
    expect_refusal(BYTES("\221\201\245state\333\377\377\377\377a"), "cut short");
}

Test(msgpack, invalid_bytes_are_reported_with_their_offset)
{
    expect_refusal(BYTES("\201" SEGMENTS "\221\301"), "byte 11: invalid MessagePack");
    expect_refusal(BYTES("\201" SEGMENTS "\220\1"), "byte 11: more data follows");
}
