#include "support.h"

#include "replay/ranges.h"

static void expect_ranges(const struct range_set *set, const char *expected, uint64_t bytes)
{
    struct capture capture;
    capture_begin(&capture);
    FOR_EACH_RANGE (range, set)
        output_format(&capture.out, "[%d,%d)", (int)range->start, (int)range->end);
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

Test(ranges, thousands_of_changes_in_any_order_agree_with_a_plain_array)
{
    enum {
        UNITS = 5000
    };
    static bool is_reserved[UNITS];
    struct range_set set = {0}, copy = {0};

    for (uint32_t i = 0, chance = 1; i < 4 * UNITS; i++) {
        chance = chance * 1103515245 + 12345;
        bool is_added = i < 2 * UNITS ? i % 4 : i % 4 == 0;
        uint64_t start = (chance >> 8) % UNITS,
                 end = MIN(start + 1 + (chance >> 4) % 3, (uint64_t)UNITS);
        must(is_added ? range_set_add(&set, (struct range){.start = start, .end = end})
                      : range_set_remove(&set, start, end));
        memset(is_reserved + start, is_added, end - start);
        if (i % 1000)
            continue;

        uint64_t bytes = 0, visited = 0;
        must(range_set_copy(&set, &copy));
        for (uint64_t unit = 0; unit < UNITS; bytes += is_reserved[unit++])
            cr_assert_eq(range_set_find(&copy, unit) != NULL, is_reserved[unit]);
        FOR_EACH_RANGE (range, &copy)
            visited += range->end - range->start;
        cr_assert(visited == bytes && set.bytes == bytes);
    }
    range_set_deinit(&set);
    range_set_deinit(&copy);
}
