#include "job/summarize.h"

#include "analysis/categorize.h"
#include "analysis/ranking.h"
#include "job/summarize_leaks.h"
#include "replay/log_notes.h"
#include "replay/moment.h"
#include "replay/seek.h"

struct summarizer {
    struct file_summary *summary;
    struct study *study;
    const struct summary_options *options;
    struct warnings *warnings;
    struct attribution attribution;
    struct seeker seeker;
};

typedef struct error *ranking_filler(struct ranking *, const struct heap *,
                                     const struct selection *);

static struct error *list_sites(struct summarizer *summarizer, ranking_filler *fill,
                                const struct heap *heap, size_t most, struct sites *ret)
{
    struct ranking ranking = {.attribution = &summarizer->attribution};
    struct selection device = {.has_device = true, .device = summarizer->seeker.replay->device};
    struct error *err = fill(&ranking, heap, &device);
    if (!err)
        err = ranking_to_sites(&ranking, most, &summarizer->summary->arena, ret);
    ranking_deinit(&ranking);
    return err;
}

/** Moves to `event`, or to the end if there is no log, and lists what is allocated then. */
static struct error *visit(struct summarizer *summarizer, int32_t event, const struct heap **heap,
                           struct sites *ret)
{
    TRY(seek_heap(&summarizer->seeker, summarizer->seeker.replay->event_count ? event : 0, heap));
    return list_sites(summarizer, ranking_add_heap, *heap, summarizer->options->site_count, ret);
}

static struct error *add_last_oom(struct summarizer *summarizer, struct last_oom *ret)
{
    const struct replay *replay = summarizer->seeker.replay;
    int32_t event = last_oom(replay);
    const struct heap *heap;
    TRY(visit(summarizer, event, &heap, &ret->holders));
    ret->oom = oom_explain(replay, event, heap);

    uint32_t stack = replay->events[event].stack;
    struct attributed owner;
    TRY(attribute(&summarizer->attribution, (struct owner){.stack = stack}, &owner));
    return arena_copy_text(
        &summarizer->summary->arena,
        stack ? attribution_text(&summarizer->attribution, owner.name) : slice_of(""), &ret->site);
}

static struct error *add_parts(struct summarizer *summarizer, struct device_summary *device)
{
    const struct replay *replay = summarizer->seeker.replay;
    const struct heap *end = &replay->snapshot->heap, *heap;
    unsigned parts = summarizer->options->parts;
    size_t site_count = summarizer->options->site_count;

    TRY(heap_usage_init(&device->at_end, end, replay->device));
    if (parts & (SUMMARY_BLAME | SUMMARY_LEAKS))
        TRY(list_sites(summarizer, ranking_add_heap, end,
                       parts & SUMMARY_LEAKS ? SIZE_MAX : site_count, &device->end_sites));
    if (parts & SUMMARY_PEAKS) {
        TRY(visit(summarizer, replay->peak_event[ALLOCATED], &heap, &device->peak_sites));
        TRY(heap_usage_init(&device->at_peak, heap, replay->device));
    }
    if (!(parts & SUMMARY_BLAME))
        return NULL;

    TRY(list_sites(summarizer, ranking_add_pins, end, site_count, &device->pinning_sites));
    TRY(visit(summarizer, replay->fullest_event, &heap, &device->reserved_sites));
    return device->log.oom_count ? add_last_oom(summarizer, &device->last_oom) : NULL;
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
        .has_inferred_categories = categories_are_inferred(replay),
        .has_times = replay->has_times,
        .seconds = replay->has_times ? replay_seconds(replay, replay->event_count) : 0,
        .last_time_us =
            replay->has_times ? replay->events[replay->event_count - 1].time_us : NO_TIME,
        .start = replay->start,
        .end = replay->end,
        .peak = replay->peak,
        .peak_allocated_at_most = replay->peak_allocated_at_most,
        .log = log_usage_of(replay),
    };
}

static struct error *note_if_idle(struct summarizer *summarizer,
                                  const struct device_summary *device)
{
    if (device->event_count || !summary_knows_past(summarizer->summary, device))
        return NULL;
    struct error *note = error_create(ERROR_NOTE, "%s has no events, though another device has",
                                      device_name(device->device).text);
    return warnings_add(summarizer->warnings,
                        error_advise(note, "its final figures are taken as its peaks"));
}

static struct error *add_device(struct summarizer *summarizer, const struct replay *replay)
{
    struct file_summary *summary = summarizer->summary;
    TRY(VEC_PUSH(&summary->devices, figures_of(replay)));
    struct device_summary *device = &VEC_LAST(&summary->devices);

    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        device->peak_event[counter] = replay->peak_event[counter];
        TRY(arena_copy_text(&summary->arena,
                            slice_of(describe_event(replay, replay->peak_event[counter]).text),
                            &device->peak_moment[counter]));
    }

    TRY(summarizer->options->parts & SUMMARY_PEAKS
            ? note_limits_of_log(replay, summarizer->warnings)
            : warn_of_contradictions(replay, summarizer->warnings));
    if (summarizer->options->parts & SUMMARY_PEAKS)
        TRY(note_if_idle(summarizer, device));
    seeker_deinit(&summarizer->seeker);
    summarizer->seeker = (struct seeker){.replay = replay};
    return add_parts(summarizer, device);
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

static struct error *copy_heap(const struct heap *heap, struct heap *ret)
{
    for (size_t i = 0; i < heap->segments.count; i++)
        TRY(VEC_PUSH(&ret->segments, heap->segments.items[i]));
    for (size_t i = 0; i < heap->blocks.count; i++)
        TRY(VEC_PUSH(&ret->blocks, heap->blocks.items[i]));
    for (size_t i = 0; i < heap->history.count; i++)
        TRY(VEC_PUSH(&ret->history, heap->history.items[i]));
    return NULL;
}

static struct error *fill(struct summarizer *summarizer)
{
    const struct summary_options *options = summarizer->options;
    struct file_summary *summary = summarizer->summary;
    struct study *study = summarizer->study;

    summary->producer = study->snapshot->producer;
    if (options->parts & SUMMARY_HEAP)
        TRY(require_layout(study->snapshot, "--map"));
    TRY(attribution_init(&summarizer->attribution, &study->snapshot->stacks, options->stacks,
                         BY_SITE));
    if (options->parts & SUMMARY_CATEGORIES)
        TRY(study_categorize(study, &options->stacks->rules));

    for (size_t i = 0; i < study->snapshot->log.devices.count; i++)
        summary->has_history |= study->snapshot->log.devices.items[i].device != HOST_DEVICE;
    for (size_t i = 0; i < study->replays.count; i++)
        TRY(add_device(summarizer, &study->replays.items[i]));
    if (options->parts & SUMMARY_LEAKS)
        TRY(summarize_leaks(summary, study, &summarizer->attribution, options));
    if (options->parts & SUMMARY_HEAP)
        TRY(copy_heap(&study->snapshot->heap, &summary->heap));
    return add_settings(summary, study->snapshot);
}

struct error *summarize_file(struct file_summary *summary, struct study *study,
                             const struct summary_options *options, struct warnings *warnings)
{
    struct summarizer summarizer = {summary, study, options, .warnings = warnings};
    struct error *err = fill(&summarizer);
    seeker_deinit(&summarizer.seeker);
    attribution_deinit(&summarizer.attribution);
    return err;
}
