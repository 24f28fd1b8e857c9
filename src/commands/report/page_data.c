#include "commands/report/page_data.h"

#include "analysis/moment_profile.h"
#include "analysis/timeline.h"
#include "commands/leaks/job_table.h"
#include "report/workspace.h"

enum {
    PAGE_BUCKETS = 960,
    MARKDOWN_BUCKETS = 12,
    LISTING_BYTES = 2400 * 1000, /* For all the panels, so that the page stays under 5 MB. */
};

void page_data_deinit(struct page_data *page)
{
    struct comparison *comparison = &page->comparison;
    for (size_t i = 0; i < page->panel_count; i++) {
        timeline_deinit(&page->panels[i].timeline);
        flame_graph_deinit(&page->panels[i].flame);
        profile_deinit(&page->panels[i].profile);
    }

    flame_graph_deinit(&comparison->flame);
    profile_deinit(&comparison->profile);
    difference_deinit(&comparison->difference);
    scene_deinit(&comparison->scenes[0]);
    scene_deinit(&comparison->scenes[1]);
    line_mapping_deinit(&page->regression.mapping);
    VEC_DEINIT(&page->regression.changes.list);
    job_leaks_deinit(&page->leaks);
    spread_deinit(&page->spread);
    attribution_deinit(&page->workspace.attribution);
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

/** A reader clicks on what stands out, so each stretch of the timeline offers its highest point. */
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
        add_event(&events, panel->replay->peak_event[ALLOCATED]);
    if (panel->device->log.oom_count)
        add_event(&events, last_oom(panel->replay));
    add_event(&events, panel->replay->event_count);
    return events;
}

static struct page_moment describe(const struct panel *panel, int32_t event)
{
    const struct replay *replay = panel->replay;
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

static struct error *fill_panel(struct page_data *page, struct panel *panel)
{
    const struct replay *replay = panel->replay;
    struct timeline_options options = {LOG_START, replay->event_count - 1,
                                       page_is_html(page) ? PAGE_BUCKETS : MARKDOWN_BUCKETS, false,
                                       &(struct selection){0}};
    if (replay->event_count)
        TRY(make_timeline(replay, &page->workspace.attribution, &options, &panel->timeline));
    if (!page_is_html(page))
        return NULL;

    struct events events = choose_events(panel);
    for (size_t i = 0; i < events.count; i++) {
        panel->moments[i] = describe(panel, events.list[i]);
        if (events.list[i] == replay->peak_event[ALLOCATED])
            panel->peak_moment = i;
    }

    struct stack_options stacks = page_stack_options(*page->workspace.question->stacks);
    size_t panel_count = MIN(page->subject->focus.summary->devices.count, (size_t)MAX_PANELS);
    TRY(profile_moments(replay, events.list, events.count, &stacks, &panel->profile));
    return flame_graph_build(&panel->profile, &(struct merge_options){0},
                             &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES / panel_count},
                             &panel->flame);
}

static struct error *add_panel(struct page_data *page, const struct device_summary *device)
{
    const struct analysed_file *focus = &page->subject->focus;
    struct panel *panel = &page->panels[page->panel_count++];
    panel->device = device;
    panel->replay = &focus->study->replays.items[device - focus->summary->devices.items];
    return fill_panel(page, panel);
}

static struct error *add_panels(struct page_data *page)
{
    const struct file_summary *summary = page->subject->focus.summary;
    const struct device_summary *worst = summary_worst_device(summary);
    if (worst)
        TRY(add_panel(page, worst));

    for (size_t i = 0; i < summary->devices.count && page->panel_count < MAX_PANELS; i++) {
        if (&summary->devices.items[i] != worst)
            TRY(add_panel(page, &summary->devices.items[i]));
    }
    if (page->panel_count == summary->devices.count)
        return NULL;

    struct error *note = error_create(ERROR_NOTE, "only %d of %zu devices are shown in detail",
                                      MAX_PANELS, summary->devices.count);
    return warnings_add(page->inquiry.warnings, error_advise(note, "pick another with --device N"));
}

struct error *page_data_init(struct page_data *page, const struct inquiry *inquiry,
                             const struct question *question, const struct page_inputs *subject)
{
    *page = (struct page_data){.job = inquiry->job, .subject = subject, .inquiry = *inquiry};
    page->inquiry.snapshot = subject->focus.study->snapshot;
    page->workspace = (struct workspace){&page->inquiry, question, .study = subject->focus.study};
    TRY(attribution_init(&page->workspace.attribution, &page->inquiry.snapshot->stacks,
                         question->stacks, BY_SITE));

    TRY(add_panels(page));
    TRY(find_spread(&page->job->summaries, &page->spread));
    TRY(job_leaks_init(&page->leaks, &page->job->summaries, series_rule_of(question)));
    return subject->baseline_name ? compare_with_baseline(page) : NULL;
}
