#include "support.h"
#include "write/chart/chart.h"
#include "write/html/page.h"

enum {
    MIB = 1 << 20
};

/** The three charts of a timeline whose peak is 8 MiB, one after the other. */
static char *charts_with_limit(uint64_t bytes)
{
    struct bucket bucket = {.peak_allocated = MIB, .series = {MIB}, .peak_reserved = MIB << 3};
    struct timeline timeline = {.buckets = {&bucket, 1, 1},
                                .end = 1,
                                .series = {slice_of("all")},
                                .series_count = 1,
                                .peak_reserved = bucket.peak_reserved,
                                .limit = {bytes, "capacity"}};
    struct warnings warnings = {0};
    struct capture capture;
    capture_begin(&capture);
    write_chart_text(&capture.out, &timeline, false);
    write_chart_svg(&capture.out,
                    &(struct chart){&timeline, "", "", "", .warnings = &warnings, .width = 800});
    page_timeline(&capture.out, &timeline);
    return capture_end(&capture);
}

Test(limit_line, the_scale_reaches_a_limit_that_is_near)
{
    AUTO_FREE char *charts = charts_with_limit(MIB << 4);
    cr_expect(strstr(charts, "╌ capacity 16.0 MiB\n  16.0 MiB ┤╌\n"));
    cr_expect(strstr(charts, "<path class=\"limit\""));
    cr_expect(strstr(charts, ">capacity 16.0 MiB</text>"));
    cr_expect(strstr(charts, "class=\"limit\" style=\"top:1.96%\""));
}

Test(limit_line, one_far_above_is_only_named)
{
    AUTO_FREE char *charts = charts_with_limit(MIB << 6);
    cr_expect(strstr(charts, " capacity 64.0 MiB (above the chart)\n   8.0 MiB ┤·\n"));
    cr_expect(strstr(charts, ">capacity 64.0 MiB (above the chart)</text>"));
    cr_expect_null(strstr(charts, "class=\"limit\""));
}

Test(limit_line, without_one_nothing_is_drawn)
{
    AUTO_FREE char *charts = charts_with_limit(0);
    cr_expect_null(strstr(charts, "capacity"));
    cr_expect_null(strstr(charts, "class=\"limit"));
}
