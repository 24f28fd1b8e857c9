#include "analyze/job/digest_fill.h"

#include "analyze/categorize.h"
#include "analyze/job/digest_leaks.h"
#include "analyze/log_notes.h"
#include "analyze/moment.h"
#include "analyze/ranking.h"
#include "analyze/replay/rewind.h"

struct digester {
    struct digest *digest;
    struct study *study;
    const struct digest_options *options;
    struct warnings *warnings;
    struct attribution attribution;
    struct rewinder rewinder;
};

typedef struct error *ranking_filler(struct ranking *, const struct heap *,
                                     const struct selection *);

static struct error *list_sites(struct digester *digester, ranking_filler *fill,
                                const struct heap *heap, size_t most, struct sites *ret)
{
    struct ranking ranking = {.attribution = &digester->attribution};
    struct selection device = {.has_device = true, .device = digester->rewinder.replay->device};
    struct error *err = fill(&ranking, heap, &device);
    if (!err)
        err = ranking_to_sites(&ranking, most, &digester->digest->arena, ret);
    ranking_deinit(&ranking);
    return err;
}

/** Moves to `event`, or to the end if there is no log, and lists what is allocated then. */
static struct error *visit(struct digester *digester, int32_t event, const struct heap **heap,
                           struct sites *ret)
{
    TRY(rewind_to(&digester->rewinder, digester->rewinder.replay->event_count ? event : 0, heap));
    return list_sites(digester, ranking_add_heap, *heap, digester->options->site_count, ret);
}

static struct error *add_last_oom(struct digester *digester, struct last_oom *ret)
{
    const struct replay *replay = digester->rewinder.replay;
    int32_t event = last_oom(replay);
    const struct heap *heap;
    TRY(visit(digester, event, &heap, &ret->holders));
    ret->oom = oom_explain(replay, event, heap);

    uint32_t stack = replay->events[event].stack;
    struct attributed owner;
    TRY(attribute(&digester->attribution, (struct owner){.stack = stack}, &owner));
    return arena_copy_text(
        &digester->digest->arena,
        stack ? attribution_text(&digester->attribution, owner.name) : slice_of(""), &ret->site);
}

static struct error *add_parts(struct digester *digester, struct device_digest *device)
{
    const struct replay *replay = digester->rewinder.replay;
    const struct heap *end = &replay->snapshot->heap, *heap;
    unsigned parts = digester->options->parts;
    size_t site_count = digester->options->site_count;

    TRY(heap_usage_init(&device->at_end, end, replay->device));
    if (parts & (DIGEST_CULPRITS | DIGEST_LEAKS))
        TRY(list_sites(digester, ranking_add_heap, end,
                       parts & DIGEST_LEAKS ? SIZE_MAX : site_count, &device->end_sites));
    if (parts & DIGEST_PEAKS) {
        TRY(visit(digester, replay->peak_event[ALLOCATED], &heap, &device->peak_sites));
        TRY(heap_usage_init(&device->at_peak, heap, replay->device));
    }
    if (!(parts & DIGEST_CULPRITS))
        return NULL;

    TRY(list_sites(digester, ranking_add_pins, end, site_count, &device->pinning_sites));
    TRY(visit(digester, replay->fullest_event, &heap, &device->reserved_sites));
    return device->log.oom_count ? add_last_oom(digester, &device->last_oom) : NULL;
}

static struct device_digest figures_of(const struct replay *replay)
{
    return (struct device_digest){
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

static struct error *note_if_idle(struct digester *digester, const struct device_digest *device)
{
    if (device->event_count || !digest_knows_past(digester->digest, device))
        return NULL;
    struct error *note = error_create(ERROR_NOTE, "%s has no events, though another device has",
                                      device_name(device->device).text);
    return warnings_add(digester->warnings,
                        error_advise(note, "its final figures are taken as its peaks"));
}

static struct error *add_device(struct digester *digester, const struct replay *replay)
{
    struct digest *digest = digester->digest;
    TRY(VEC_PUSH(&digest->devices, figures_of(replay)));
    struct device_digest *device = &VEC_LAST(&digest->devices);

    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        device->peak_event[counter] = replay->peak_event[counter];
        TRY(arena_copy_text(&digest->arena,
                            slice_of(describe_event(replay, replay->peak_event[counter]).text),
                            &device->peak_moment[counter]));
    }

    TRY(digester->options->parts & DIGEST_PEAKS
            ? note_limits_of_log(replay, digester->warnings)
            : warn_of_contradictions(replay, digester->warnings));
    if (digester->options->parts & DIGEST_PEAKS)
        TRY(note_if_idle(digester, device));
    rewinder_deinit(&digester->rewinder);
    digester->rewinder = (struct rewinder){.replay = replay};
    return add_parts(digester, device);
}

static struct error *add_settings(struct digest *digest, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->settings.all.count; i++) {
        const struct setting *setting = &snapshot->settings.all.items[i];
        struct named_setting copy = {.is_text = setting->is_text};
        TRY(arena_copy_text(&digest->arena, snapshot_string(snapshot, setting->name), &copy.name));
        TRY(arena_copy_text(&digest->arena, snapshot_string(snapshot, setting->value),
                            &copy.value));
        TRY(VEC_PUSH(&digest->settings, copy));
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

static struct error *fill(struct digester *digester)
{
    const struct digest_options *options = digester->options;
    struct digest *digest = digester->digest;
    struct study *study = digester->study;

    digest->producer = study->snapshot->producer;
    if (options->parts & DIGEST_HEAP)
        TRY(require_layout(study->snapshot, "--map"));
    TRY(attribution_init(&digester->attribution, &study->snapshot->stacks, options->stacks,
                         BY_SITE));
    if (options->parts & DIGEST_CATEGORIES)
        TRY(study_categorize(study, &options->stacks->rules));

    for (size_t i = 0; i < study->snapshot->log.traces.count; i++)
        digest->has_history |= study->snapshot->log.traces.items[i].device != HOST_DEVICE;
    for (size_t i = 0; i < study->replays.count; i++)
        TRY(add_device(digester, &study->replays.items[i]));
    if (options->parts & DIGEST_LEAKS)
        TRY(digest_leaks(digest, study, &digester->attribution, options));
    if (options->parts & DIGEST_HEAP)
        TRY(copy_heap(&study->snapshot->heap, &digest->heap));
    return add_settings(digest, study->snapshot);
}

struct error *digest_fill(struct digest *digest, struct study *study,
                          const struct digest_options *options, struct warnings *warnings)
{
    struct digester digester = {digest, study, options, .warnings = warnings};
    struct error *err = fill(&digester);
    rewinder_deinit(&digester.rewinder);
    attribution_deinit(&digester.attribution);
    return err;
}
