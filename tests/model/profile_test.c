#include "support.h"

Test(profile, an_escaped_name_is_one_frame_with_no_count)
{
    static const char *const CASES[][2] = {
        {"x;y;z", "x:y:z"},    {"block 12", "block_12"},   {"scale 0.5", "scale_0.5"},
        {"step\n4", "step_4"}, {"block 12b", "block 12b"}, {"12", "12"},
    };
    struct buffer buffer = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct slice escaped;
        must(label_escape(&buffer, slice_of(CASES[i][0]), &escaped));
        expect_text(escaped, CASES[i][1]);
    }
    buffer_deinit(&buffer);
}

Test(profile, a_label_splits_at_its_line_number)
{
    struct label_parts parts;
    cr_assert(label_split(slice_of("D:\\a.py:-1:ns::f:2:"), &parts));
    expect_text(parts.file, "D:\\a.py");
    expect_text(parts.line, "-1");
    expect_text(parts.function, "ns::f:2:");
    cr_expect_not(label_split(slice_of("a.py:12"), &parts));
}

Test(profile, equal_text_of_another_kind_is_another_label)
{
    struct profile profile = {0};
    uint32_t mine, theirs, again;
    must(profile_add_label(&profile, slice_of("utils.py"), KIND_USER, &mine));
    must(profile_add_label(&profile, slice_of("utils.py"), KIND_LIBRARY, &theirs));
    must(profile_add_label(&profile, slice_of("utils.py"), KIND_USER, &again));
    cr_expect_neq(mine, theirs);
    cr_expect_eq(mine, again);
    profile_deinit(&profile);
}
