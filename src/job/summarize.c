#include "job/summarize.h"

#include "analysis/categories/categorize.h"
#include "analysis/ranking.h"
#include "base/parallel.h"
#include "job/summarize_leaks.h"
#include "replay/early_pairing.h"
#include "replay/lifetime_peaks.h"
#include "replay/log_notes.h"

struct summarizer {
    struct file_summary *summary;
    struct analysis *analysis;
    const struct summary_options *options;
};

static struct error *add_sites(const struct summarizer *summarizer, struct analysed_device *device,
                               struct device_summary *ret)
{
    struct analysis *analysis = summarizer->analysis;
    struct arena *arena = &summarizer->summary->arena;
    unsigned parts = summarizer->options->parts;
    size_t most = summarizer->options->site_count;

    struct heap_view view;
    TRY(view_device_heap(analysis, device, device->replay.event_count, &view));
    TRY(heap_usage_init(&ret->at_end, &view));
    if (parts & SUMMARY_LEAKS)
        TRY(rank_blocks(analysis, &view, SIZE_MAX, &summarizer->summary->unshared,
                        &ret->unshared_sites));

    if (parts & SUMMARY_SITES) {
        TRY(rank_blocks(analysis, &view, most, arena, &ret->end_sites));
        TRY(rank_pins(analysis, &view, most, arena, &ret->pinning_sites));
        TRY(view_device_heap(analysis, device, device->replay.fullest_event, &view));
        TRY(rank_blocks(analysis, &view, most, arena, &ret->reserved_sites));
    }
    if (!(parts & (SUMMARY_PEAKS | SUMMARY_ADVICE)))
        return NULL;

    TRY(view_device_heap(analysis, device, device->replay.peak_event[ALLOCATED], &view));
    TRY(heap_usage_init(&ret->at_peak, &view));
    return rank_blocks(analysis, &view, most, arena, &ret->peak_sites);
}

/** One device or rank without an OOM must not keep the others from being shown at theirs. */
static struct error *view_layout(const struct summarizer *summarizer,
                                 struct analysed_device *device, struct heap_view *ret)
{
    struct analysis *analysis = summarizer->analysis;
    struct error *err = view_device_at_query(analysis, device, ret);
    if (!err || err->kind == ERROR_NO_MEMORY ||
        (!summarizer->options->is_one_of_many && device == analysis_worst_device(analysis)))
        return err;

    error_destroy(err);
    TRY(ADD_NOTE(
        analysis->notes,
        "the log of %s does not have the moment of --at; its free memory is shown at the end",
        device_name(device->replay.device).text));
    return view_device_heap(analysis, device, device->replay.event_count, ret);
}

static struct error *add_layout(const struct summarizer *summarizer, struct analysed_device *device,
                                struct layout *ret)
{
    struct heap_view view;
    TRY(view_layout(summarizer, device, &view));
    ret->event = view.event;
    stpcpy(ret->moment.text, view_moment(&view));
    if (view.event != device->replay.event_count)
        TRY(heap_usage_init(&ret->earlier_usage, &view));
    return summarizer->options->parts & SUMMARY_HEAP ? heap_copy(view.heap, &ret->heap) : NULL;
}

static struct device_summary figures_of(const struct replay *replay)
{
    return (struct device_summary){
        .device = replay->device,
        .event_count = replay->event_count,
        .history = !replay->event_count         ? HISTORY_NONE
                   : replay_is_complete(replay) ? HISTORY_COMPLETE
                                                : HISTORY_PARTIAL,
        .has_layout = replay->has_layout,
        .is_exact = replay_is_exact(replay),
        .recorded = *replay->recorded,
        .has_times = replay->has_times,
        .seconds = replay->has_times ? replay_seconds(replay, replay->event_count) : 0,
        .last_time_us =
            replay->has_times ? replay->events[replay->event_count - 1].time_us : NO_TIME,
        .start = replay->start,
        .end = replay->end,
        .peak = lifetime_peaks(replay),
        .log_peak = replay->peak,
        .peak_allocated_at_most = replay->peak_allocated_at_most,
        .log = {.oom_count = replay->counts.of[ACTION_OOM]},
    };
}

static void add_lifetime(const struct replay *replay, struct device_summary *device)
{
    uint64_t oom_count = replay->recorded->lifetime.oom_count;
    device->knows_lifetime = device->is_exact = true;
    device->earlier_oom_count = oom_count - MIN(oom_count, device->log.oom_count);
    device->is_peak_before_log = peak_is_before_log(replay, ALLOCATED);
    device->peak_allocated_at_most = device->peak.of[ALLOCATED];

    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (peak_is_before_log(replay, counter))
            device->peak_moment[counter] = slice_of("a time before the log");
    }
}

static struct error *note_limits(const struct summarizer *summarizer, const struct replay *replay,
                                 const struct device_summary *device)
{
    struct warnings *notes = summarizer->analysis->notes;
    if (!(summarizer->options->parts & SUMMARY_PEAKS))
        return warn_of_contradictions(replay, notes);

    TRY(note_limits_of_log(replay, notes));
    if (device->event_count || !summary_knows_past(summarizer->summary, device))
        return NULL;
    return ADD_NOTE(
        notes,
        "%s has no events, though another device has; its final figures are taken as its peaks",
        device_name(device->device).text);
}

static struct error *finish_device(const struct summarizer *summarizer,
                                   struct analysed_device *device, struct device_summary *added)
{
    struct file_summary *summary = summarizer->summary;
    const struct replay *replay = &device->replay;
    added->has_inferred_categories = categories_are_inferred(replay);
    added->has_recorded_categories = replay->has_recorded_categories;

    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        added->peak_event[counter] = replay->peak_event[counter];
        TRY(arena_copy_text(&summary->arena,
                            slice_of(describe_event(replay, replay->peak_event[counter]).text),
                            &added->peak_moment[counter]));
    }
    if (knows_lifetime(replay))
        add_lifetime(replay, added);
    TRY(arena_copy_text(&summary->arena, snapshot_string(replay->snapshot, replay->recorded->name),
                        &added->name));
    for (size_t i = 0; i < summary->ooms.list.count; i++) {
        if (summary->ooms.list.items[i].device == replay->device)
            added->last_oom = &summary->ooms.list.items[i];
    }

    TRY(note_limits(summarizer, replay, added));
    TRY(add_sites(summarizer, device, added));
    return summarizer->options->parts & SUMMARY_STATS
               ? add_layout(summarizer, device, &added->layout)
               : NULL;
}

/** The two tasks touch different fields of the allocations, as do those of the next function. */
static struct error *find_spans_or_measure_logs(void *context, size_t task)
{
    const struct summarizer *summarizer = context;
    if (task == 0)
        return analysis_find_spans(summarizer->analysis);

    for (size_t i = 0; i < summarizer->summary->devices.count; i++) {
        const struct replay *replay = &summarizer->analysis->devices.items[i].replay;
        struct device_summary *figures = &summarizer->summary->devices.items[i];
        figures->log = log_usage_of(replay);
        TRY(find_stream_usages(replay, &figures->streams));
    }
    return NULL;
}

static struct error *categorize_or_measure_steps(void *context, size_t task)
{
    const struct summarizer *summarizer = context;
    if (task == 0)
        return summarizer->options->parts & SUMMARY_CATEGORIES
                   ? analysis_categorize(summarizer->analysis)
                   : NULL;

    for (size_t i = 0; i < summarizer->summary->devices.count; i++)
        TRY(find_step_usages(summarizer->analysis->devices.items[i].spans,
                             &summarizer->summary->devices.items[i].steps));
    return NULL;
}

static struct error *begin_devices(struct summarizer *summarizer)
{
    struct analysis *analysis = summarizer->analysis;
    const struct summary_options *options = summarizer->options;

    /* A vector's spare room would be most of a summary. */
    TRY(ALLOCATE(&summarizer->summary->devices.items, analysis->devices.count));
    summarizer->summary->devices.capacity = analysis->devices.count;
    for (size_t i = 0; i < analysis->devices.count; i++)
        TRY(VEC_PUSH(&summarizer->summary->devices,
                     figures_of(&analysis->devices.items[i].replay)));
    if (!(options->parts & SUMMARY_STATS))
        return options->parts & SUMMARY_CATEGORIES ? analysis_categorize(analysis) : NULL;

    /* A long log of a file that is read alone has had a second thread already. */
    size_t workers = analysis->early && analysis->early->has_begun ? 2 : 1;
    TRY(run_fallible_tasks(2, workers, summarizer, find_spans_or_measure_logs));
    return run_fallible_tasks(2, workers, summarizer, categorize_or_measure_steps);
}

static struct error *add_settings(struct file_summary *summary, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->settings.all.count; i++) {
        const struct setting *setting = &snapshot->settings.all.items[i];
        struct named_setting copy = {.is_text = setting->is_text};
        TRY(arena_copy_text(&summary->arena, snapshot_string(snapshot, setting->name), &copy.name));
        TRY(arena_copy_text(&summary->arena, snapshot_string(snapshot, setting->value),
                            &copy.value));
        TRY(VEC_PUSH(&summary->settings, copy));
    }
    return NULL;
}

struct error *summarize_file(struct file_summary *summary, struct analysis *analysis,
                             const struct summary_options *options)
{
    const struct snapshot *snapshot = analysis->snapshot;
    summary->producer = snapshot->producer;
    for (size_t i = 0; i < snapshot->log.devices.count; i++)
        summary->has_history |= snapshot->log.devices.items[i].device != HOST_DEVICE;
    if (options->parts & SUMMARY_HEAP)
        TRY(require_layout(snapshot, "--map"));

    TRY(analysis_replay(analysis));
    struct summarizer summarizer = {summary, analysis, options};
    TRY(begin_devices(&summarizer));
    if (options->oom_count)
        TRY(explain_ooms(analysis, options->oom_count, options->site_count, &summary->arena,
                         &summary->ooms));
    if (options->parts & SUMMARY_ADVICE)
        TRY(add_oom_savings(analysis, &summary->arena, &summary->ooms));

    for (size_t i = 0; i < analysis->devices.count; i++)
        TRY(finish_device(&summarizer, &analysis->devices.items[i], &summary->devices.items[i]));
    if (summary->devices.count)
        summary->worst_device =
            &summary->devices.items[analysis_worst_device(analysis) - analysis->devices.items];

    if (options->parts & SUMMARY_LEAKS)
        TRY(summarize_leaks(summary, analysis, options));
    TRY(arena_copy_text(&summary->arena, snapshot_string(snapshot, snapshot->recording.reason),
                        &summary->dump_reason));
    return add_settings(summary, snapshot);
}
