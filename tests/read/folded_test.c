#include "support.h"

static void expect_read(const char *text, bool is_differential, const char *expected)
{
    struct profile profile = profile_of(text);
    cr_expect_eq(profile.is_differential, is_differential, "%s", text);
    expect_folded(&profile, expected);
    profile_deinit(&profile);
}

Test(folded, line_endings_and_marks_make_no_difference)
{
    expect_read("\xEF\xBB\xBFm;f 1\r\n\r\nm\t2.50  \rm;g 3", false, "m;f 1\nm 2.5\nm;g 3\n");
    expect_read("\xE2\x80\x8Bm;f 1\n", false, "m;f 1\n");
}

Test(folded, two_counts_on_every_line_make_a_differential)
{
    expect_read("m;f 1 2\nm 3 4\n", true, "m;f 1 2\nm 3 4\n");
    expect_read("m;f 1 2\rm 3 4\r", true, "m;f 1 2\nm 3 4\n");
}

Test(folded, otherwise_a_name_may_end_in_a_number)
{
    expect_read("m;layer 1 2\nm 4\n", false, "m;layer 1 2\nm 4\n");
    expect_read("m 4\rm;layer 1 2\r", false, "m 4\nm;layer 1 2\n");
    expect_read("7 2\n", false, "7 2\n");
}
