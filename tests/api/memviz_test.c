#include "support.h"

#include <memviz/memviz.h>

#define TWO_DEVICES TESTDATA "/two-devices.json.gz"

struct tally {
    uint64_t bytes;
    uint64_t allocated;
    size_t lines;
    size_t most_lines;
};

static int count_line(void *context, const char *const *frames, size_t frame_count, uint64_t bytes)
{
    struct tally *tally = context;
    cr_assert_geq(frame_count, 3);
    tally->bytes += bytes;
    tally->allocated += strcmp(frames[1], "active_allocated") == 0 ? bytes : 0;
    return ++tally->lines == tally->most_lines;
}

static uint64_t reserved_on(int device)
{
    struct memviz_snapshot *snapshot;
    cr_assert_null(memviz_snapshot_open(TWO_DEVICES, device, &snapshot));
    uint64_t reserved = memviz_snapshot_bytes(snapshot, MEMVIZ_RESERVED);
    memviz_snapshot_close(snapshot);
    return reserved;
}

Test(api, all_devices_leave_out_the_host)
{
    cr_expect_gt(reserved_on(MEMVIZ_HOST), 0);
    cr_expect_eq(reserved_on(MEMVIZ_ALL_DEVICES), reserved_on(0) + reserved_on(1));
}

Test(api, a_walk_adds_up_to_the_counters_and_can_be_ended)
{
    struct memviz_snapshot *snapshot;
    struct tally all = {0}, some = {.most_lines = 2};
    cr_assert_null(memviz_snapshot_open(TWO_DEVICES, MEMVIZ_ALL_DEVICES, &snapshot));
    cr_assert_null(memviz_snapshot_walk(snapshot, MEMVIZ_VIEW_MEMORY, count_line, &all));
    cr_assert_null(memviz_snapshot_walk(snapshot, MEMVIZ_VIEW_MEMORY, count_line, &some));

    cr_expect_eq(all.bytes, memviz_snapshot_bytes(snapshot, MEMVIZ_RESERVED));
    cr_expect_eq(all.allocated, memviz_snapshot_bytes(snapshot, MEMVIZ_ALLOCATED));
    cr_expect_gt(memviz_snapshot_bytes(snapshot, MEMVIZ_ACTIVE), all.allocated);
    cr_expect_eq(some.lines, 2);
    cr_expect_null(memviz_snapshot_warning(snapshot, 0));
    memviz_snapshot_close(snapshot);
}

Test(api, writes_a_graph_of_the_chosen_view)
{
    struct memviz_snapshot *snapshot;
    struct capture capture;
    capture_begin(&capture);
    cr_assert_null(memviz_snapshot_open(TWO_DEVICES, 1, &snapshot));
    cr_assert_null(memviz_snapshot_write_svg(snapshot, MEMVIZ_VIEW_SEGMENTS, capture.out.file));

    struct slice svg = slice_of(capture_end(&capture));
    cr_expect(slice_contains(svg, "<title>seg_") && slice_ends_with(svg, "</svg>\n"));
    free(capture.text);
    memviz_snapshot_close(snapshot);
}

Test(api, a_failure_has_a_message_and_no_snapshot)
{
    struct memviz_snapshot *snapshot;
    char message[100];
    struct memviz_error *error = memviz_snapshot_open(TWO_DEVICES, 5, &snapshot);
    cr_assert_not_null(error);
    cr_expect_null(snapshot);
    cr_expect(
        strstr(memviz_error_message(error, message, sizeof(message)), "device 5 has no segments"));
    memviz_error_destroy(error);
}
