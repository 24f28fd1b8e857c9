#include "commands/report/page_data.h"

#include "analysis/timeline.h"
#include "base/parallel.h"
#include "commands/leaks/job_table.h"

enum {
    PAGE_BUCKETS = 480,
    MARKDOWN_BUCKETS = 12,
    LISTED_SEGMENTS = 10,
    /* Of all panels. The searches of whatif take some 70 runs, and so seconds for a long log. */
    MOST_SEARCHED_EVENTS = 50 * 1000,
};

void page_data_deinit(struct page_data *page)
{
    struct comparison *comparison = &page->comparison;
    for (size_t i = 0; i < page->panel_count; i++) {
        timeline_deinit(&page->panels[i].timeline);
        heap_usage_deinit(&page->panels[i].usage);
        heap_deinit(&page->panels[i].heap);
        explorer_data_deinit(&page->panels[i].explorer);
        VEC_DEINIT(&page->panels[i].steps.list);
        whatif_deinit(&page->panels[i].whatif);
        error_destroy(page->panels[i].whatif_refusal);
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

static void keep_most_trapping_segments(struct heap *heap, int32_t device)
{
    struct segment worst[LISTED_SEGMENTS + 1];
    uint64_t trapped[LISTED_SEGMENTS + 1];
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
        count = MIN(count + 1, (size_t)LISTED_SEGMENTS);
    }

    for (heap->segments.count = 0; heap->segments.count < count; heap->segments.count++)
        heap->segments.items[heap->segments.count] = worst[heap->segments.count];
}

static struct error *fill_layout(struct analysis *analysis, struct panel *panel)
{
    const struct explained_oom *oom = panel->device->last_oom;
    struct heap_view view;
    TRY(view_device_heap(analysis, panel->analysed, oom ? oom->event : panel->device->event_count,
                         &view));
    TRY(heap_usage_init(&panel->usage, &view));
    TRY(heap_copy(view.heap, &panel->heap));
    keep_most_trapping_segments(&panel->heap, panel->device->device);
    return NULL;
}

/** A quarter of the room is shared evenly, and the rest by the number of allocations. */
static double share_of_room(const struct page_data *page, const struct panel *panel)
{
    uint64_t total = 0;
    for (size_t i = 0; i < page->panel_count; i++)
        total += page->panels[i].analysed->replay.allocations.count;
    return 0.25 / (double)page->panel_count +
           0.75 * share_of(panel->analysed->replay.allocations.count, total);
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
        TRY(fill_layout(analysis, panel));
    TRY(analysis_categorize(analysis));
    if (!page_is_html(page))
        return NULL;

    return explorer_data_init(&panel->explorer, analysis, panel->analysed,
                              share_of_room(page, panel));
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

static struct error *find_advice(const struct page_data *page, struct analysis *analysis,
                                 struct panel *panel)
{
    const struct device_summary *device = panel->device;
    if (!device->event_count || device->device == HOST_DEVICE)
        return NULL;
    if (device->last_oom) {
        panel->advice = advice_for_oom(&page->advisor, page->worst_file, device->last_oom);
        if (device->last_oom->savings)
            panel->known_runs = device->last_oom->savings->runs;
        return NULL;
    }

    CLEANUP(arena_deinit) struct arena arena = {0};
    struct savings savings;
    TRY(find_savings(analysis, panel->analysed, device->peak_event[ALLOCATED], &arena, &savings));
    panel->advice = advice_for_peak(&savings);
    if (device->is_peak_before_log && panel->advice.count)
        remark(&panel->advice,
               "These gains are at the log's highest point. The job's peak of %s was before the "
               "log, and may need other cures.",
               size_in_prose(device->peak.of[ALLOCATED]).text);
    panel->known_runs = savings.runs;
    return NULL;
}

static bool is_too_long_to_search(const struct page_data *page, const struct panel *panel)
{
    uint64_t total = 0;
    for (size_t i = 0; i < page->panel_count; i++)
        total += (uint64_t)page->panels[i].device->event_count;
    return total > MOST_SEARCHED_EVENTS &&
           (size_t)panel->device->event_count > MOST_SEARCHED_EVENTS / page->panel_count;
}

static struct error *run_usual_settings(const struct page_data *page, struct panel *panel)
{
    struct usual_whatif_options options = {is_too_long_to_search(page, panel), &panel->known_runs,
                                           (size_t)page->inputs.options->workers};
    if (!panel->device->event_count)
        return NULL;

    struct error *err = whatif_init_usual(&panel->whatif, panel->analysed, &options);
    if (!err || err->kind != ERROR_USAGE)
        return err;
    panel->whatif_refusal = err;
    return NULL;
}

static struct error *add_simulated_parts(struct page_data *page)
{
    struct analysis *analysis = &page->inputs.job->kept_file->analysis;
    for (size_t i = 0; i < page->panel_count; i++) {
        if (i == 0 || page_is_html(page))
            TRY(find_advice(page, analysis, &page->panels[i]));
        if (!page_is_text(page))
            TRY(run_usual_settings(page, &page->panels[i]));
    }
    return NULL;
}

/** It runs beside the simulated parts, so it must not ask anything of the analysis. */
static struct error *add_log_parts(struct page_data *page)
{
    for (size_t i = 0; i < page->panel_count; i++) {
        struct panel *panel = &page->panels[i];
        TRY(find_step_usages(panel->analysed->spans, &panel->steps));
        if (page_is_html(page))
            TRY(pack_explorer_table(&panel->explorer));
    }
    return NULL;
}

static struct error *add_parts(void *page, size_t index)
{
    return index == 0 ? add_simulated_parts(page) : add_log_parts(page);
}

static struct error *fill_panels(struct page_data *page, struct analysis *analysis)
{
    if (page_is_text(page))
        return add_simulated_parts(page);

    for (size_t i = 0; i < page->panel_count; i++)
        TRY(fill_panel(page, analysis, &page->panels[i]));
    TRY(run_fallible_tasks(2, (size_t)page->inputs.options->workers, page, add_parts));
    for (size_t i = 0; i < page->panel_count && page_is_html(page); i++)
        TRY(note_merged_rows(&page->panels[i].explorer, analysis->notes));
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
    TRY(job_advisor_init(&page->advisor, job));
    TRY(fill_panels(page, analysis));
    if (page_is_html(page))
        page->frames = find_recorded_frames(&analysis->snapshot->stacks);

    TRY(find_coverage(job, &page->coverage));
    TRY(find_spread(&job->summaries, &page->spread));
    return job_leaks_init(&page->leaks, job, series_rule_of(page->inputs.options));
}
