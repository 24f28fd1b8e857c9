#include "support.h"

#include "base/utf8.h"

#define BAD "\xEF\xBF\xBD"

static void expect_printable(struct slice text, const char *expected)
{
    struct buffer buffer = {0};
    utf8_add_printable(&buffer, text);
    must(buffer_finish(&buffer, &text));
    expect_text(text, expected);
    buffer_deinit(&buffer);
}

Test(utf8, control_characters_become_spaces)
{
    expect_printable(BYTES("a\0b\033[0m\x7F|\xC2\x9B|"), "a b [0m | |");
}

Test(utf8, each_invalid_byte_is_replaced)
{
    expect_printable(BYTES("\xFF|\xC0\x80|\xE4\xB8"), BAD "|" BAD BAD "|" BAD BAD);
    expect_printable(BYTES("\xF4\x90\x80\x80"), BAD BAD BAD BAD);
}

Test(utf8, an_encoded_surrogate_stands_for_one_byte)
{
    expect_printable(BYTES("x\xED\xB3\xBFy"), "x" BAD "y");
}

Test(utf8, every_length_survives_encoding)
{
    static const uint32_t EDGES[] = {0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF};
    for (size_t i = 0; i < COUNT_OF(EDGES); i++) {
        struct buffer buffer = {0};
        struct slice text;
        uint32_t decoded;
        utf8_encode(&buffer, EDGES[i]);
        must(buffer_finish(&buffer, &text));
        cr_expect_eq(utf8_decode(text, &decoded), text.length);
        cr_expect_eq(decoded, EDGES[i]);
        buffer_deinit(&buffer);
    }
}

Test(utf8, text_is_cut_between_characters)
{
    cr_expect_eq(utf8_width(slice_of("a模型")), 5);
    expect_text(utf8_fit(slice_of("a模型"), 4), "a模");
    expect_text(utf8_fit(slice_of("e\xCC\x81x"), 1), "e\xCC\x81");
}

Test(utf8, lines_break_at_spaces_where_they_can)
{
    struct slice rest = slice_of("one two unbreakable");
    expect_text(utf8_take_line(&rest, 7), "one two");
    expect_text(utf8_take_line(&rest, 7), "unbreak");
    expect_text(utf8_take_line(&rest, 7), "able");
    cr_expect_eq(rest.length, 0);
}
