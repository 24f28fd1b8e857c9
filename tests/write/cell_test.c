#include "support.h"

#include "write/table/cell.h"

static void expect_csv_line(const struct cell *cells, uint32_t columns, const char *expected)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    struct slice line;
    add_csv_line(&out, cells, columns);
    cr_assert_null(buffer_finish(&out, &line));
    cr_expect_str_eq(line.data, expected);
}

Test(cell, a_csv_line_has_the_exact_numbers_of_the_chosen_columns)
{
    const struct cell cells[] = {NO_CELL,          BYTES_CELL(UINT64_MAX), COUNT_CELL(7),
                                 INDEX_CELL(-1),   INSTANT_CELL(3.00005),  BOOL_CELL(false),
                                 SECONDS_CELL(2.0)};
    expect_csv_line(cells, 0x7F & ~BIT(2), ",18446744073709551615,-1,3.00005,false,2\n");
}

Test(cell, text_in_a_csv_line_stays_one_field_and_is_no_formula)
{
    const struct cell cells[] = {TEXT_CELL("f(a, b)"), TEXT_CELL("say \"x\""),
                                 TEXT_CELL("a\nb\x7F"), TEXT_CELL(" =1"), TEXT_CELL("é\xFF")};
    expect_csv_line(cells, 0x1F, "\"f(a, b)\",\"say \"\"x\"\"\",a b ,' =1,é\xEF\xBF\xBD\n");
}
