#include "commands/report/page_data.h"

#include "analysis/timeline.h"
#include "commands/leaks/job_table.h"

enum {
    PAGE_BUCKETS = 960,
    MARKDOWN_BUCKETS = 12,
    MARKDOWN_SEGMENTS = 10,
    LISTING_BYTES = 2400 * 1000, /* For all the panels, so that the page stays under 5 MB. */
};

void page_data_deinit(struct page_data *page)
{
    struct comparison *comparison = &page->comparison;
    for (size_t i = 0; i < page->panel_count; i++) {
        timeline_deinit(&page->panels[i].timeline);
        heap_usage_deinit(&page->panels[i].usage);
        heap_deinit(&page->panels[i].heap);
        flame_graph_deinit(&page->panels[i].flame);
        profile_deinit(&page->panels[i].profile);
    }

    flame_graph_deinit(&comparison->flame);
    profile_deinit(&comparison->profile);
    difference_deinit(&comparison->difference);
    line_mapping_deinit(&page->regression.mapping);
    changes_deinit(&page->regression.changes);
    job_leaks_deinit(&page->leaks);
    coverage_deinit(&page->coverage);
    spread_deinit(&page->spread);
}

struct events {
    int32_t list[MAX_MOMENTS];
    size_t count;
};

/** Keeps the list in order and without repeats. */
static void add_event(struct events *events, int32_t event)
{
    size_t at = 0;
    while (at < events->count && events->list[at] < event)
        at++;
    if (at < events->count && events->list[at] == event)
        return;
    memmove(events->list + at + 1, events->list + at, (events->count++ - at) * sizeof(int32_t));
    events->list[at] = event;
}

/** A reader clicks on what stands out, so each part of the timeline offers its highest point. */
static struct events choose_events(const struct panel *panel)
{
    const struct bucket *buckets = panel->timeline.buckets.items;
    size_t count = panel->timeline.buckets.count;
    struct events events = {0};

    for (size_t part = 0; count && part < SPACED_MOMENTS; part++) {
        size_t best = part * count / SPACED_MOMENTS;
        for (size_t i = best; i < (part + 1) * count / SPACED_MOMENTS; i++)
            best = buckets[i].peak_allocated > buckets[best].peak_allocated ? i : best;
        add_event(&events, buckets[best].peak_event);
    }

    if (count)
        add_event(&events, panel->device->peak_event[ALLOCATED]);
    if (panel->device->last_oom)
        add_event(&events, panel->device->last_oom->event);
    add_event(&events, panel->device->event_count);
    return events;
}

static struct page_moment describe(const struct panel *panel, int32_t event)
{
    const struct replay *replay = &panel->analysed->replay;
    const struct timeline *timeline = &panel->timeline;
    bool is_end = event == replay->event_count;
    struct moment moment = {.kind = is_end                                   ? MOMENT_END
                                    : event == replay->peak_event[ALLOCATED] ? MOMENT_PEAK
                                    : event == last_oom(replay)              ? MOMENT_OOM
                                                                             : MOMENT_EVENT};

    struct page_moment out = {.position = is_end};
    snprintf(out.name, sizeof(out.name), "At %.150s", describe_moment(&moment, replay, event).text);
    if (!is_end && event != LOG_START) {
        size_t bucket = timeline_bucket_at(
            timeline, timeline->is_in_seconds ? replay_seconds(replay, event) : event);
        out.position = ((double)bucket + 0.5) / (double)timeline->buckets.count;
    }
    return out;
}

static void keep_most_trapping_segments(struct heap *heap, int32_t device)
{
    struct segment worst[MARKDOWN_SEGMENTS + 1];
    uint64_t trapped[MARKDOWN_SEGMENTS + 1];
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
        count = MIN(count + 1, (size_t)MARKDOWN_SEGMENTS);
    }

    for (heap->segments.count = 0; heap->segments.count < count; heap->segments.count++)
        heap->segments.items[heap->segments.count] = worst[heap->segments.count];
}

static struct error *fill_layout(const struct page_data *page, struct analysis *analysis,
                                 struct panel *panel)
{
    const struct explained_oom *oom = panel->device->last_oom;
    struct heap_view view;
    TRY(view_device_heap(analysis, panel->analysed, oom ? oom->event : panel->device->event_count,
                         &view));
    TRY(heap_usage_init(&panel->usage, &view));
    TRY(heap_copy(view.heap, &panel->heap));
    if (!page_is_html(page))
        keep_most_trapping_segments(&panel->heap, panel->device->device);
    return NULL;
}

static struct error *fill_panel(const struct page_data *page, struct analysis *analysis,
                                struct panel *panel)
{
    const struct replay *replay = &panel->analysed->replay;
    struct timeline_options options = {{panel->analysed, LOG_START, replay->event_count - 1},
                                       page_is_html(page) ? PAGE_BUCKETS : MARKDOWN_BUCKETS,
                                       false};
    if (replay->event_count)
        TRY(make_timeline(analysis, &options, &panel->timeline));
    if (replay->has_layout)
        TRY(fill_layout(page, analysis, panel));
    if (!page_is_html(page))
        return NULL;

    struct events events = choose_events(panel);
    for (size_t i = 0; i < events.count; i++) {
        panel->moments[i] = describe(panel, events.list[i]);
        if (events.list[i] == replay->peak_event[ALLOCATED])
            panel->peak_moment = i;
    }

    TRY(profile_moments(analysis, panel->analysed, events.list, events.count, &panel->profile));
    return flame_graph_build(
        &panel->profile, &(struct merge_options){0},
        &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES / page->panel_count}, &panel->flame);
}

static void add_panel(struct page_data *page, struct analysis *analysis,
                      const struct device_summary *device)
{
    struct panel *panel = &page->panels[page->panel_count++];
    panel->device = device;
    panel->analysed = &analysis->devices.items[device - page->worst_file->devices.items];
}

static struct error *add_panels(struct page_data *page, struct analysis *analysis)
{
    const struct file_summary *summary = page->worst_file;
    if (summary->worst_device)
        add_panel(page, analysis, summary->worst_device);
    for (size_t i = 0; i < summary->devices.count && page->panel_count < MAX_PANELS; i++) {
        if (&summary->devices.items[i] != summary->worst_device)
            add_panel(page, analysis, &summary->devices.items[i]);
    }
    if (page->panel_count == summary->devices.count || page_is_text(page))
        return NULL;

    return ADD_NOTE(page->inputs.warnings,
                    "only %d of %zu devices are shown in detail; pick another with --device N",
                    MAX_PANELS, summary->devices.count);
}

static struct error *find_advice(struct page_data *page, struct analysis *analysis)
{
    const struct device_summary *device = page->panels[0].device;
    TRY(job_advisor_init(&page->advisor, page->inputs.job));
    if (!device || !device->event_count || device->device == HOST_DEVICE)
        return NULL;
    if (device->last_oom) {
        page->advice = advice_for_oom(&page->advisor, page->worst_file, device->last_oom);
        return NULL;
    }

    CLEANUP(arena_deinit) struct arena arena = {0};
    struct savings savings;
    TRY(find_savings(analysis, page->panels[0].analysed, device->peak_event[ALLOCATED], &arena,
                     &savings));
    page->advice = advice_for_peak(&savings);
    return NULL;
}

struct error *page_data_fill(struct page_data *page)
{
    const struct job_summary *job = page->inputs.job;
    struct analysis *analysis = &job->kept_file->analysis;
    page->worst_file = &job->summaries.list.items[job->kept_index];
    TRY(add_panels(page, analysis));

    /* The comparison comes first, as it ends the life of names that the timelines would borrow. */
    if (page->inputs.baseline->path && !page->inputs.baseline->failure)
        TRY(compare_with_baseline(page));
    for (size_t i = 0; i < page->panel_count && !page_is_text(page); i++)
        TRY(fill_panel(page, analysis, &page->panels[i]));
    TRY(find_advice(page, analysis));

    TRY(find_coverage(job, &page->coverage));
    TRY(find_spread(&job->summaries, &page->spread));
    return job_leaks_init(&page->leaks, job, series_rule_of(page->inputs.options));
}
