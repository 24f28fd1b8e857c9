#include "support.h"

#include "base/patterns.h"

static bool matches(const struct patterns *patterns, const char *text)
{
    bool is_match;
    must(patterns_match(patterns, text, &is_match));
    return is_match;
}

Test(patterns, any_of_several_may_match)
{
    struct patterns patterns = {0};
    cr_expect_not(matches(&patterns, ""));
    must(patterns_add(&patterns, "^model\\.py:\\d+:"));
    must(patterns_add(&patterns, "layer[\\d_]+$"));

    cr_expect(matches(&patterns, "model.py:12:forward"));
    cr_expect(matches(&patterns, "a layer_3"));
    cr_expect_not(matches(&patterns, "model.py:d:forward"));
    cr_expect_not(matches(&patterns, "layerd"));
    patterns_deinit(&patterns);
}

Test(patterns, a_faulty_one_is_not_added)
{
    struct patterns patterns = {0};
    expect_error(patterns_add(&patterns, "a("), "not a regular expression");
    cr_expect(patterns_are_empty(&patterns));
}

Test(patterns, a_bracket_inside_brackets_does_not_end_them)
{
    struct patterns patterns = {0};
    must(patterns_add(&patterns, "^a[[:upper:]\\d]+$"));
    must(patterns_add(&patterns, "^b[]\\d]+$"));
    cr_expect(matches(&patterns, "aX1"));
    cr_expect(matches(&patterns, "b]1"));
    cr_expect_not(matches(&patterns, "ad"));
    patterns_deinit(&patterns);
}
