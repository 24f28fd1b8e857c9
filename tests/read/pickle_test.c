/* Pickles are assembled by hand here, for the forms that Python's own pickler never writes. */
#include "support.h"

#define PROTO "\x80\x02"
#define TEXT(length, text) "\x8C" length text
#define INT(byte) "K" byte
#define PUT(slot) "q" slot
#define GET(slot) "h" slot
#define DICT(members) "}(" members "u"
#define LIST(items) "](" items "e"
#define STOP "."

#define FRAME(name)                                                                                \
    DICT(TEXT("\x08", "filename") TEXT("\x01", "m") TEXT("\x04", "name") TEXT("\x01", name))
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of one string literal */
#define BLOCK(frames)                                                                              \
    DICT(TEXT("\x04", "size") INT("\x08") TEXT("\x05", "state") TEXT("\x10", "active_allocated")   \
             TEXT("\x06", "frames") frames)
#define SEGMENT_AT(address, blocks)                                                                \
    DICT(TEXT("\x07", "address") address TEXT("\x06", "blocks") LIST(blocks))
/* NOLINTEND(bugprone-macro-parentheses) */
#define SEGMENT(blocks) SEGMENT_AT(INT("\x01"), blocks)
#define SEGMENTS(blocks) TEXT("\x08", "segments") LIST(SEGMENT(blocks))

Test(pickle, a_list_from_the_cache_can_still_grow)
{
    struct loaded loaded;
    must(load(BYTES(PROTO LIST(SEGMENT(
                  BLOCK(LIST(FRAME("a") PUT("\0") FRAME("b") PUT("\1")))
                      BLOCK(LIST(GET("\1") GET("\0"))) BLOCK(LIST(GET("\1") GET("\0")))
                          BLOCK(LIST(GET("\1") GET("\0")) GET("\1") "a") BLOCK(LIST("")))) STOP),
              &loaded));
    expect_frames(&loaded, 0, "m:0:a m:0:b");
    expect_frames(&loaded, 2, "m:0:b m:0:a");
    expect_frames(&loaded, 3, "m:0:b m:0:a m:0:b");
    expect_frames(&loaded, 4, "");
    loaded_deinit(&loaded);
}

Test(pickle, a_reused_memo_slot_does_not_bring_back_the_old_stack)
{
    struct loaded loaded;
    must(load(BYTES(PROTO LIST(SEGMENT(BLOCK(LIST(FRAME("a") PUT("\0"))) BLOCK(LIST(GET("\0")))
                                           BLOCK(LIST(FRAME("b") PUT("\0"))) BLOCK(LIST(GET("\0")))
                                               BLOCK(LIST("")))) STOP),
              &loaded));
    expect_frames(&loaded, 1, "m:0:a");
    expect_frames(&loaded, 3, "m:0:b");
    loaded_deinit(&loaded);
}

Test(pickle, a_tuple_may_be_the_only_key_of_a_dict)
{
    struct loaded loaded;
    must(load(BYTES(PROTO DICT(TEXT("\1", "x") "}" INT("\1")
                                   INT("\2") "\x86Ns" SEGMENTS(BLOCK(LIST(FRAME("a"))))) STOP),
              &loaded));
    expect_frames(&loaded, 0, "m:0:a");
    loaded_deinit(&loaded);
}

Test(pickle, an_object_under_an_unknown_key_is_inert)
{
    struct loaded loaded;
    must(load(BYTES(PROTO DICT(TEXT("\1", "x") "cdatetime\ndate\n" INT("\1") "\x85R}b" SEGMENTS(
                  BLOCK(LIST(FRAME("a"))))) STOP),
              &loaded));
    expect_frames(&loaded, 0, "m:0:a");
    loaded_deinit(&loaded);
}

Test(pickle, both_spellings_of_a_high_address_have_the_same_bits)
{
    struct loaded loaded;
    must(load(BYTES(PROTO LIST(SEGMENT_AT("\x8A\x09\0\2\0\0\0\0\0\xFF\0", "")
                                   SEGMENT_AT("\x8A\x08\0\2\0\0\0\0\0\xFF", "")) STOP),
              &loaded));
    const struct segment *segments = loaded.snapshot.heap.segments.items;
    cr_expect_eq(segments[0].address.bits, 0xFF00000000000200);
    cr_expect_eq(segments[1].address.bits, 0xFF00000000000200);
    cr_expect(!segments[0].address.negative && segments[1].address.negative);
    loaded_deinit(&loaded);
}

Test(pickle, an_address_beyond_64_bits_is_refused)
{
    expect_refusal(BYTES(PROTO LIST(SEGMENT_AT("\x8A\x09\0\0\0\0\0\0\0\0\1", "")) STOP),
                   "[0].address: expected an integer, found an integer of more than 64 bits");
}

Test(pickle, other_data_may_follow_stop)
{
    struct loaded loaded;
    must(load(BYTES(PROTO DICT(SEGMENTS(BLOCK(LIST(""))) TEXT("\1", "x") "N") STOP "trailer"),
              &loaded));
    cr_expect_eq(loaded.snapshot.heap.blocks.count, 1);
    cr_expect_eq(loaded.warnings.list.count, 0);
    loaded_deinit(&loaded);
}

Test(pickle, a_cut_after_the_segments_is_a_warning)
{
    static const char WHOLE[] =
        PROTO DICT(SEGMENTS(BLOCK(LIST(""))) TEXT("\3", "log") LIST("N")) STOP;
    size_t segments_end = sizeof(PROTO "}(" SEGMENTS(BLOCK(LIST("")))) - 1;

    for (size_t length = 2; length < sizeof(WHOLE) - 1; length++) {
        struct loaded loaded;
        struct error *err = load((struct slice){WHOLE, length}, &loaded);
        if (length < segments_end) {
            expect_error(err, "cut short");
        } else {
            must(err);
            cr_expect_eq(loaded.snapshot.heap.blocks.count, 1);
            cr_expect_eq(loaded.warnings.list.count, 1);
        }
        loaded_deinit(&loaded);
    }
}

Test(pickle, malformed_opcodes_are_placed)
{
    expect_refusal(BYTES(PROTO "]" PUT("\0") GET("\0") "a" STOP),
                   "byte 7: invalid pickle: a list or dict contains itself");
    expect_refusal(BYTES(PROTO GET("\7") STOP), "byte 2: invalid pickle: it refers to an object");
    expect_refusal(BYTES(PROTO "]e" STOP), "byte 3: invalid pickle: an opcode lacks its mark");
    expect_refusal(BYTES(PROTO "](a" STOP), "byte 4: invalid pickle: an opcode lacks its values");
    expect_refusal(BYTES(PROTO DICT("N") STOP), "a key without a value");
    expect_refusal(BYTES(PROTO "\xFF"), "0xff is not an opcode");
    expect_refusal(BYTES(PROTO STOP), "an opcode lacks its values");
    expect_refusal(BYTES("\x80\x06]" STOP), "protocol 6");
}

Test(pickle, false_lengths_allocate_nothing)
{
    expect_refusal(BYTES(PROTO "\x8D\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7Fxyz"), "cut short");
    expect_refusal(BYTES(PROTO "]r\xFF\xFF\xFF\x7F" STOP), "memo index is far too large");
}

Test(pickle, python_2_strings_are_text)
{
    struct loaded loaded;
    must(load(BYTES("(lp0\n(dS'address'\nI1\nsS'blocks'\n(l(dS'size'\nL8L\nsS'state'\nS'x'\ns"
                    "S'frames'\n(l(dS'name'\nS'a\\x41\\\\'\nsS'filename'\nV\xE9\\u0041\nsasasa."),
              &loaded));
    expect_frames(&loaded, 0, "éA:0:aA\\");
    loaded_deinit(&loaded);
}
