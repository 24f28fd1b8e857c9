#include "support.h"

#include "base/patterns.h"

Test(patterns, any_of_several_may_match)
{
    struct patterns patterns = {0};
    cr_expect_not(patterns_match(&patterns, ""));
    must(patterns_add(&patterns, "^model\\.py:\\d+:"));
    must(patterns_add(&patterns, "layer[\\d_]+$"));

    cr_expect(patterns_match(&patterns, "model.py:12:forward"));
    cr_expect(patterns_match(&patterns, "a layer_3"));
    cr_expect_not(patterns_match(&patterns, "model.py:d:forward"));
    cr_expect_not(patterns_match(&patterns, "layerd"));
    patterns_deinit(&patterns);
}

Test(patterns, a_faulty_one_is_not_added)
{
    struct patterns patterns = {0};
    expect_error(patterns_add(&patterns, "a("), "not a regular expression");
    cr_expect(patterns_are_empty(&patterns));
}
