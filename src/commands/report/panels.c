/* The sections that are about one device at a time. */
#include "commands/report/panels.h"
#include "commands/stats/recording.h"
#include "write/chart/chart.h"
#include "write/prose_size.h"
#include "write/table/figures.h"
#include "write/table/segment_map.h"
#include "write/table/site_table.h"

enum {
    SITE_ROWS = 12
};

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
        char marks[32];
        snprintf(marks, sizeof(marks), "%s%s%s", is_peak ? label_timeline_peak(timeline) : "",
                 is_peak && bucket->mark_count ? ", " : "", bucket->mark_count ? "OOM" : "");
        report_row(
            report,
            (struct cell[]){
                TEXT_CELL(axis_format(timeline, timeline_position(timeline, i)).text),
                BYTES_CELL(bucket->peak_allocated),
                BAR_CELL(MIN(share_of(bucket->peak_allocated, timeline->peak_reserved), 1.0)),
                BYTES_CELL(bucket->peak_reserved), TEXT_CELL(marks)});
    }
    report_end_table(report);
}

struct error *write_timeline_panel(struct report *report, const struct page_data *page,
                                   const struct panel *panel)
{
    if (!panel->device->event_count) {
        report_say(report, "There is no timeline, as the device has no events.");
    } else if (page_is_html(page)) {
        page_timeline(report_pause(report), &panel->timeline);
        page_script_part(report_pause(report), "chart", NULL);
    } else {
        report_say(report, "The most memory in each part of the log:");
        write_buckets(report, &panel->timeline);
    }
    return NULL;
}

struct error *write_holders_panel(struct report *report, const struct page_data *page,
                                  const struct panel *panel)
{
    (void)page;
    page_script_part(report_pause(report), "holders", "Choosing a moment");
    return write_explorer_data(report->out, &panel->explorer, panel->device->device);
}

struct error *write_flame_panel(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    (void)page, (void)panel;
    page_script_part(report_pause(report), "flame", "The flame graph");
    return NULL;
}

static void write_sites(struct report *report, const char *moment, const struct sites *sites)
{
    struct sites shown = first_sites(*sites, SITE_ROWS);
    report_heading(report, "At the %s: %s", moment, size_in_prose(sites->total).text);
    report_sites(report, &shown, BY_SITE, NULL);
}

struct error *write_sites_panel(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    (void)page;
    if (panel->device->event_count)
        write_sites(report, name_peak(panel->device), &panel->device->peak_sites);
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

struct error *write_layout_panel(struct report *report, const struct page_data *page,
                                 const struct panel *panel)
{
    if (!panel->device->has_layout) {
        report_say(report, "There is no layout to show, as %s has no segments.",
                   producer_name(page->worst_file->producer));
        return NULL;
    }

    int32_t device = panel->device->device;
    say_free_memory(report, panel->device->last_oom ? "the last OOM" : "the end", &panel->usage);
    if (panel->heap.segments.count)
        report_say(report, "The segments that trap the most:");
    begin_segment_map(report);
    add_to_segment_map(report, &panel->heap, device, "");
    end_segment_map(report);
    if (page_is_html(page))
        page_script_part(report_pause(report), "map", NULL);
    return NULL;
}
