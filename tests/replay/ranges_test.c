#include "support.h"

#include "replay/ranges.h"

static void expect_ranges(const struct range_set *set, const char *expected, uint64_t bytes)
{
    struct capture capture;
    capture_begin(&capture);
    for (size_t i = 0; i < set->ranges.count; i++)
        output_format(&capture.out, "[%d,%d)", (int)set->ranges.items[i].start,
                      (int)set->ranges.items[i].end);
    expect_text(slice_of(capture_end(&capture)), expected);
    cr_expect_eq(set->bytes, bytes);
    free(capture.text);
}

Test(ranges, only_expandable_neighbours_of_one_stream_join)
{
    struct range_set set = {0};
    must(range_set_add(&set, (struct range){.start = 0, .end = 10}));
    must(range_set_add(&set, (struct range){.start = 10, .end = 20}));
    must(range_set_add(&set, (struct range){.start = 20, .end = 30, .is_expandable = true}));
    must(range_set_add(&set, (struct range){.start = 40, .end = 50, .is_expandable = true}));
    must(range_set_add(&set, (struct range){.start = 30, .end = 40, .is_expandable = true}));
    must(range_set_add(&set,
                       (struct range){.start = 50, .end = 60, .stream = 1, .is_expandable = true}));
    expect_ranges(&set, "[0,10)[10,20)[20,50)[50,60)", 60);
    range_set_deinit(&set);
}

Test(ranges, a_removal_can_cut_a_hole_or_span_several)
{
    struct range_set set = {0};
    must(range_set_add(&set, (struct range){.start = 0, .end = 100}));
    must(range_set_remove(&set, 40, 60));
    expect_ranges(&set, "[0,40)[60,100)", 80);
    cr_expect_null(range_set_find(&set, 40));
    cr_expect_eq(range_set_find(&set, 60)->end, 100);

    must(range_set_remove(&set, 30, 70));
    expect_ranges(&set, "[0,30)[70,100)", 60);
    range_set_deinit(&set);
}
