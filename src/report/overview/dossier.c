#include "report/overview/dossier.h"

#include "analyze/moment_profile.h"
#include "analyze/thinning.h"
#include "report/job_leaks.h"
#include "report/workspace.h"

enum {
    PAGE_BUCKETS = 960,
    MARKDOWN_BUCKETS = 12,
    LISTING_BYTES = 2400 * 1000, /* For all the panels, so that the page stays under 5 MB. */
};

void dossier_deinit(struct dossier *dossier)
{
    struct comparison *comparison = &dossier->comparison;
    for (size_t i = 0; i < dossier->panel_count; i++) {
        timeline_deinit(&dossier->panels[i].timeline);
        flame_graph_deinit(&dossier->panels[i].flame);
        profile_deinit(&dossier->panels[i].profile);
    }

    flame_graph_deinit(&comparison->flame);
    profile_deinit(&comparison->profile);
    difference_deinit(&comparison->difference);
    scene_deinit(&comparison->scenes[0]);
    scene_deinit(&comparison->scenes[1]);
    moves_deinit(&dossier->regression.moves);
    VEC_DEINIT(&dossier->regression.changes.list);
    job_leaks_deinit(&dossier->leaks);
    spread_deinit(&dossier->spread);
    attribution_deinit(&dossier->workspace.attribution);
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

static struct error *fill_panel(struct dossier *dossier, struct panel *panel)
{
    const struct replay *replay = panel->replay;
    struct thinning_options options = {LOG_START, replay->event_count - 1,
                                       dossier_is_for_page(dossier) ? PAGE_BUCKETS
                                                                    : MARKDOWN_BUCKETS,
                                       false, &(struct selection){0}};
    if (replay->event_count)
        TRY(thin_replay(replay, &dossier->workspace.attribution, &options, &panel->timeline));
    if (!dossier_is_for_page(dossier))
        return NULL;

    struct events events = choose_events(panel);
    for (size_t i = 0; i < events.count; i++) {
        panel->moments[i] = describe(panel, events.list[i]);
        if (events.list[i] == replay->peak_event[ALLOCATED])
            panel->peak_moment = i;
    }

    struct stack_options stacks = page_stack_options(*dossier->workspace.question->stacks);
    size_t panel_count = MIN(dossier->subject->focus.digest->devices.count, (size_t)MAX_PANELS);
    TRY(profile_moments(replay, events.list, events.count, &stacks, &panel->profile));
    return flame_graph_build(&panel->profile, &(struct merge_options){0},
                             &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES / panel_count},
                             &panel->flame);
}

static struct error *add_panel(struct dossier *dossier, const struct device_digest *device)
{
    const struct specimen *focus = &dossier->subject->focus;
    struct panel *panel = &dossier->panels[dossier->panel_count++];
    panel->device = device;
    panel->replay = &focus->study->replays.items[device - focus->digest->devices.items];
    return fill_panel(dossier, panel);
}

static struct error *add_panels(struct dossier *dossier)
{
    const struct digest *digest = dossier->subject->focus.digest;
    const struct device_digest *worst = digest_worst_device(digest);
    if (worst)
        TRY(add_panel(dossier, worst));

    for (size_t i = 0; i < digest->devices.count && dossier->panel_count < MAX_PANELS; i++) {
        if (&digest->devices.items[i] != worst)
            TRY(add_panel(dossier, &digest->devices.items[i]));
    }
    if (dossier->panel_count == digest->devices.count)
        return NULL;

    struct error *note = error_create(ERROR_NOTE, "only %d of %zu devices are shown in detail",
                                      MAX_PANELS, digest->devices.count);
    return warnings_add(dossier->inquiry.warnings,
                        error_advise(note, "pick another with --device N"));
}

struct error *dossier_init(struct dossier *dossier, const struct inquiry *inquiry,
                           const struct question *question, const struct overview_subject *subject)
{
    *dossier = (struct dossier){.survey = inquiry->survey, .subject = subject, .inquiry = *inquiry};
    dossier->inquiry.snapshot = subject->focus.study->snapshot;
    dossier->workspace =
        (struct workspace){&dossier->inquiry, question, .study = subject->focus.study};
    TRY(attribution_init(&dossier->workspace.attribution, &dossier->inquiry.snapshot->stacks,
                         question->stacks, BY_SITE));

    TRY(add_panels(dossier));
    TRY(find_spread(&dossier->survey->digests, &dossier->spread));
    TRY(job_leaks_init(&dossier->leaks, &dossier->survey->digests, series_rule_of(question)));
    return subject->baseline_name ? compare_with_baseline(dossier) : NULL;
}
