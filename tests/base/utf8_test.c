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

Test(utf8, surrogates_survive_an_exact_round_trip)
{
    for (uint32_t surrogate = 0xD800; surrogate <= 0xDFFF; surrogate++) {
        CLEANUP(buffer_deinit) struct buffer buffer = {0};
        struct slice text;
        uint32_t decoded;
        utf8_encode(&buffer, surrogate);
        must(buffer_finish(&buffer, &text));
        cr_assert(utf8_decode_exactly(text, &decoded) == 3 && decoded == surrogate);
        cr_assert(utf8_decode_exactly(slice_until(text, 2), &decoded) == 1 && decoded == 0xDCED);
    }
}

Test(utf8, an_emoji_takes_two_cells)
{
    static const char *const EMOJI[] = {
        "\u2705",     "\u26A1",     "\U0001F680",          "\u2764\uFE0F",
        "\U0001F7F0", "\U0001FAE9", "\U0001F1E8\U0001F1E6"};
    for (size_t i = 0; i < COUNT_OF(EMOJI); i++)
        cr_expect_eq(utf8_width(slice_of(EMOJI[i])), 2, "%s", EMOJI[i]);
    cr_expect_eq(utf8_width(slice_of("\u2764")), 1);
    expect_text(utf8_fit(slice_of("\u2705\u2705"), 3), "\u2705");
}

Test(utf8, only_marks_that_take_no_room_have_no_width)
{
    cr_expect_eq(utf8_width(slice_of("\u0E17\u0E35\u0E48")), 1); /* Thai marks are stacked. */
    cr_expect_eq(utf8_width(slice_of("\u0915\u093E")), 2);       /* This vowel has its own cell. */
    cr_expect_eq(utf8_width(slice_of("a\u200D\uFEFF")), 1);
}

Test(utf8, damaged_text_is_as_wide_as_its_printable_form)
{
    cr_expect_eq(utf8_width(BYTES("\0\t\x7F\xC2\x9B")), 4);
    cr_expect_eq(utf8_width(BYTES("\xFF\xE4\xB8|\xED\xB3\xBF")), 5);
}

Test(utf8, a_character_that_cannot_be_seen_is_named_by_number)
{
    static const char *const NAMES[][2] = {
        {" ", "' '"},         {"\u00E9", "'\u00E9'"}, {"\x1A", "U+001A"},   {"\u00A0", "U+00A0"},
        {"\u00AD", "U+00AD"}, {"\u0301", "U+0301"},   {"\u200B", "U+200B"}, {"\u2028", "U+2028"},
        {"\u3000", "U+3000"}, {"\uFE0F", "U+FE0F"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        struct character_name name = utf8_name_character(slice_of(NAMES[i][0]));
        expect_text(slice_of(name.text), NAMES[i][1]);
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
