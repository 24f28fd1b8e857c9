#include "support.h"

Test(number, integers_span_signed_and_unsigned_64_bits)
{
    static const char *const EXACT[] = {"0", "-1", "18446744073709551615", "-9223372036854775808"};
    static const char *const REFUSED[] = {
        "", "-", "1.0", " 1", "18446744073709551616", "-9223372036854775809"};
    struct integer number;
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        cr_assert(integer_parse(slice_of(EXACT[i]), &number));
        cr_expect_str_eq(integer_format(number).text, EXACT[i]);
    }
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        cr_expect_not(integer_parse(slice_of(REFUSED[i]), &number), "%s", REFUSED[i]);
}

static struct amount parsed(const char *text)
{
    struct amount amount;
    cr_assert(amount_parse(slice_of(text), &amount), "%s", text);
    return amount;
}

Test(number, decimal_sums_are_exact)
{
    struct amount sum = parsed("9007199254740992.1");
    cr_assert(amount_add(&sum, parsed("0.2")));
    cr_assert(amount_add(&sum, parsed("0.75")));
    cr_expect_str_eq(amount_format(sum).text, "9,007,199,254,740,993.05");
}

Test(number, amounts_round_to_nine_places)
{
    cr_expect_str_eq(amount_format_plain(parsed("0.30000000000000004")).text, "0.3");
    cr_expect_str_eq(amount_format_plain(parsed("1.9999999999")).text, "2");
    cr_expect_str_eq(amount_format_plain(parsed("7.")).text, "7");
}

Test(number, a_carry_can_overflow)
{
    struct amount sum = parsed("18446744073709551615.5");
    cr_expect_not(amount_add(&sum, parsed("0.5")));
}

Test(number, distance_borrows_in_either_order)
{
    cr_expect_str_eq(amount_format(amount_distance(parsed("3.25"), parsed("1.5"))).text, "1.75");
    cr_expect_str_eq(amount_format(amount_distance(parsed("1.5"), parsed("3.25"))).text, "1.75");
}

Test(number, sizes_take_binary_and_decimal_units)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } CASES[] = {{"1073741824", 1073741824},
                 {"1GiB", 1073741824},
                 {"1.5 gib", 1610612736},
                 {"500MB", 500000000},
                 {"2k", 2048},
                 {"12 B", 12},
                 {"0.5TiB", 549755813888},
                 {"1.25PB", 1250000000000000}};
    static const char *const REFUSED[] = {"", "GiB", "-1", "1 GiBs", "1.2.3", "3 x", "20000PiB"};

    uint64_t bytes;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect(size_parse(CASES[i].text, &bytes) && bytes == CASES[i].bytes, "%s",
                  CASES[i].text);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        cr_expect_not(size_parse(REFUSED[i], &bytes), "%s", REFUSED[i]);
}

Test(number, sizes_move_to_the_next_unit_before_1024)
{
    cr_expect_str_eq(size_format(1023).text, "1023 B");
    cr_expect_str_eq(size_format(1024).text, "1.0 KiB");
    cr_expect_str_eq(size_format(1048575).text, "1.0 MiB");
    cr_expect_str_eq(size_format(1610612736).text, "1.5 GiB");
    cr_expect_str_eq(size_format(UINT64_MAX).text, "16.0 EiB");
}

Test(number, reals_round_and_drop_trailing_zeros)
{
    cr_expect_str_eq(real_format(2.5, 3).text, "2.5");
    cr_expect_str_eq(real_format(0.9996, 3).text, "1");
    cr_expect_str_eq(real_format(0.0000014, 6).text, "0.000001");
    cr_expect_str_eq(real_format(-1, 2).text, "0");
}

Test(number, durations_take_and_show_units)
{
    double seconds;
    cr_expect(duration_parse("1.5m", &seconds) && seconds == 90);
    cr_expect(duration_parse("250 ms", &seconds) && seconds == 0.25);
    cr_expect_not(duration_parse("3 weeks", &seconds));
    cr_expect_str_eq(duration_format(0.0505).text, "50.5 ms");
    cr_expect_str_eq(duration_format(0.9999).text, "1 s");
    cr_expect_str_eq(duration_format(900).text, "15 min");
}

Test(number, integers_of_every_length_are_written_whole)
{
    static const char *const DIGITS[] = {"10000000000000000000", "9999999999999999999",
                                         "12345678901234567890"};
    for (size_t i = 0; i < COUNT_OF(DIGITS); i++) {
        for (struct slice text = slice_of(DIGITS[i]); text.length; text.length--) {
            struct integer number;
            cr_assert(integer_parse(text, &number));
            cr_expect(slice_is(text, integer_format(number).text));
        }
    }
}
