/* The sections that are about one device at a time. */
#include "commands/report/panels.h"
#include "write/chart/chart.h"
#include "write/table/figures.h"
#include "write/table/segment_map.h"
#include "write/table/site_table.h"

/* What all the panels share, so that the page stays under 5 MB. */
enum {
    DRAWN_SEGMENTS = 3000,
};

enum {
    SITE_ROWS = 12,
    MAPPED_SEGMENTS = 10,
};

static struct number_text data_name(const struct panel *panel)
{
    return integer_format((struct integer){(uint32_t)panel->device->device, false});
}

static void write_buckets(struct report *report, const struct timeline *timeline)
{
    const struct column columns[] = {{NULL, timeline->is_in_seconds ? "from" : "from event", false},
                                     {NULL, "allocated", false},
                                     {NULL, "", true},
                                     {NULL, "reserved", false},
                                     {NULL, "", true}};

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < timeline->buckets.count; i++) {
        const struct bucket *bucket = &timeline->buckets.items[i];
        bool is_peak = i == timeline->peak_bucket;
        report_row(
            report,
            (struct cell[]){
                TEXT_CELL(axis_format(timeline, timeline_position(timeline, i)).text),
                BYTES_CELL(bucket->peak_allocated),
                BAR_CELL(MIN(share_of(bucket->peak_allocated, timeline->peak_reserved), 1.0)),
                BYTES_CELL(bucket->peak_reserved),
                TEXT_CELL(!bucket->mark_count ? (is_peak ? "peak" : "")
                                              : (is_peak ? "peak, OOM" : "OOM"))});
    }
    report_end_table(report);
}

struct error *write_timeline_panel(struct report *report, const struct page_data *page,
                                   const struct panel *panel)
{
    if (!panel->device->event_count) {
        report_say(report, "There is no timeline, as the device has no events.");
    } else if (page_is_html(page)) {
        report_say(report, "Allocated memory by site. Click anywhere for the flame graph of that "
                           "moment.");
        page_timeline(report_pause(report), &panel->timeline, data_name(panel).text);
    } else {
        report_say(report, "The most memory in each stretch of the log:");
        write_buckets(report, &panel->timeline);
    }
    return NULL;
}

struct error *write_flame_panel(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    (void)page;
    struct output *out = report_pause(report);
    struct number_text name = data_name(panel);
    if (panel->device->event_count)
        page_flame_graph(out, name.text, FLAME_FOLLOWS_TIMELINE, panel->peak_moment);
    page_flame_graph(out, name.text, FLAME_FIXED, panel->profile.moment_count - 1);
    return page_add_flame_data(out, name.text, &panel->flame, panel->moments);
}

static void write_sites(struct report *report, const char *moment, const struct sites *sites)
{
    struct sites shown = first_sites(*sites, SITE_ROWS);
    report_heading(report, "At the %s: %s", moment, size_format(sites->total).text);
    report_sites(report, &shown, BY_SITE, NULL);
}

struct error *write_sites_panel(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    (void)page;
    if (panel->device->event_count)
        write_sites(report, "peak", &panel->device->peak_sites);
    write_sites(report, "end", &panel->device->end_sites);
    return NULL;
}

struct error *write_categories_panel(struct report *report, const struct page_data *page,
                                     const struct panel *panel)
{
    (void)page;
    if (!panel->device->peak.of[ALLOCATED])
        report_say(report, "Nothing was allocated.");
    report_categories(report, panel->device);
    return NULL;
}

/** Markdown has room for only the segments that trap the most. */
static void write_worst_segments(struct report *report, const struct heap *heap, int32_t device)
{
    struct segment worst[MAPPED_SEGMENTS + 1];
    uint64_t trapped[MAPPED_SEGMENTS + 1];
    size_t count = 0;
    for (size_t i = 0; i < heap->segments.count; i++) {
        uint64_t bytes = trapped_in_segment(heap, &heap->segments.items[i]);
        if (!bytes || heap->segments.items[i].device != device)
            continue;

        size_t at = count;
        for (; at > 0 && trapped[at - 1] < bytes; at--) {
            worst[at] = worst[at - 1];
            trapped[at] = trapped[at - 1];
        }
        worst[at] = heap->segments.items[i];
        trapped[at] = bytes;
        count = MIN(count + 1, (size_t)MAPPED_SEGMENTS);
    }

    struct heap chosen = *heap;
    chosen.segments.items = worst;
    chosen.segments.count = count;
    if (count)
        report_say(report, "The segments that trap the most:");
    begin_segment_map(report);
    add_to_segment_map(report, &chosen, device, "");
    report_end_table(report);
}

static struct error *write_layout(struct report *report, const struct page_data *page,
                                  struct seeker *seeker, struct heap_usage *usage)
{
    const struct replay *replay = seeker->replay;
    int32_t oom = last_oom(replay);
    const struct heap *heap;
    TRY(seek_heap(seeker, oom == NEVER ? replay->event_count : oom, &heap));
    TRY(heap_usage_init(usage, heap, replay->device));

    say_free_memory(report, oom == NEVER ? "the end" : "the last OOM", usage);
    if (page_is_html(page))
        page_layout(report_pause(report), heap, replay->device, DRAWN_SEGMENTS / page->panel_count);
    else
        write_worst_segments(report, heap, replay->device);
    return NULL;
}

struct error *write_layout_panel(struct report *report, const struct page_data *page,
                                 const struct panel *panel)
{
    if (!panel->device->has_layout) {
        report_say(report, "There is no layout to show, as %s has no segments.",
                   producer_name(panel->replay->snapshot->producer));
        return NULL;
    }

    struct seeker seeker = {.replay = panel->replay};
    struct heap_usage usage = {0};
    struct error *err = write_layout(report, page, &seeker, &usage);
    heap_usage_deinit(&usage);
    seeker_deinit(&seeker);
    return err;
}
