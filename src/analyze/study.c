#include "analyze/study.h"

#include "analyze/categorize.h"
#include "analyze/moment.h"

#include <stdio.h>

void study_deinit(struct study *study)
{
    for (size_t i = 0; i < study->replays.count; i++)
        replay_deinit(&study->replays.items[i]);
    VEC_DEINIT(&study->replays);
    free(study->purposes);
}

/** An earlier dump leaves an event in the log of every device, used or not. */
static bool is_eventful(const struct event_log *log, const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->count; i++) {
        if (log->events.items[trace->first + i].action != ACTION_SNAPSHOT)
            return true;
    }
    return false;
}

/** As unsigned numbers, so that the host comes last. */
static int compare_devices(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

struct devices {
    VEC(int32_t) list;
};

static struct error *list_devices(const struct snapshot *snapshot, struct devices *ret)
{
    for (size_t i = 0; i < snapshot->heap.segments.count; i++)
        TRY(VEC_PUSH(&ret->list, snapshot->heap.segments.items[i].device));
    for (size_t i = 0; i < snapshot->log.traces.count; i++) {
        if (is_eventful(&snapshot->log, &snapshot->log.traces.items[i]))
            TRY(VEC_PUSH(&ret->list, snapshot->log.traces.items[i].device));
    }
    if (ret->list.count)
        qsort(ret->list.items, ret->list.count, sizeof(int32_t), compare_devices);
    return NULL;
}

static struct error *replay_devices(struct study *study, const struct selection *selection,
                                    struct devices *devices)
{
    TRY(list_devices(study->snapshot, devices));
    for (size_t i = 0; i < devices->list.count; i++) {
        int32_t device = devices->list.items[i];
        if ((i && device == devices->list.items[i - 1]) ||
            (selection->has_device && device != selection->device))
            continue;
        TRY(VEC_PUSH(&study->replays, (struct replay){0}));
        TRY(replay_init(&VEC_LAST(&study->replays), study->snapshot, device));
    }

    if (study->replays.count || !devices->list.count)
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "%s has neither segments nor events",
                                     device_name(selection->device).text),
                        "memviz stats lists the devices that do");
}

struct error *study_init(struct study *study, struct snapshot *snapshot,
                         const struct selection *selection)
{
    *study = (struct study){.snapshot = snapshot};
    if (selection->has_stream)
        TRY(require_layout(snapshot, "--stream"));

    struct devices devices = {0};
    struct error *err = replay_devices(study, selection, &devices);
    VEC_DEINIT(&devices.list);
    return err;
}

struct error *study_find_purposes(struct study *study, const struct rules *rules)
{
    return study->purposes ? NULL
                           : find_purposes(&study->snapshot->stacks, rules, &study->purposes);
}

struct error *study_categorize(struct study *study, const struct rules *rules)
{
    TRY(study_find_purposes(study, rules));
    study->has_categories = true;
    for (size_t i = 0; i < study->replays.count; i++)
        categorize(&study->replays.items[i], study->purposes, &study->snapshot->heap);
    return NULL;
}

struct error *note_inferred_categories(const struct study *study, struct warnings *warnings)
{
    for (size_t i = 0; study->has_categories && i < study->replays.count; i++) {
        if (categories_are_inferred(&study->replays.items[i]))
            return warnings_add(
                warnings,
                error_advise(
                    error_create(ERROR_NOTE, "categories are inferred from stacks and lifetimes"),
                    "--rules can correct them"));
    }
    return NULL;
}

struct error *error_no_history(enum producer producer)
{
    return error_advise(error_create(ERROR_INVALID, "%s has no history, only its final state",
                                     producer_name(producer)),
                        "%s%s", history_advice(producer, false),
                        producer == PRODUCER_ALLOCATOR ? ", and dump before recording is turned off"
                                                       : "");
}

bool is_more_telling(const struct replay *a, const struct replay *b)
{
    int32_t oom_a = last_oom(a), oom_b = last_oom(b);
    if ((oom_a == NEVER) != (oom_b == NEVER))
        return oom_a != NEVER;
    if (oom_a != NEVER && a->events[oom_a].time_us != b->events[oom_b].time_us)
        return a->events[oom_a].time_us > b->events[oom_b].time_us;
    if ((a->device == HOST_DEVICE) != (b->device == HOST_DEVICE))
        return b->device == HOST_DEVICE;
    return a->peak.of[ALLOCATED] > b->peak.of[ALLOCATED];
}

struct error *study_choose(const struct study *study, struct warnings *warnings,
                           const struct replay **ret)
{
    *ret = NULL;
    size_t rivals = 0;
    for (size_t i = 0; i < study->replays.count; i++) {
        const struct replay *replay = &study->replays.items[i];
        rivals += replay->device != HOST_DEVICE;
        if (replay->event_count && (!*ret || is_more_telling(replay, *ret)))
            *ret = replay;
    }
    if (!*ret)
        return error_no_history(study->snapshot->producer);
    if (rivals < 2)
        return NULL;

    struct error *note =
        error_create(ERROR_NOTE, "this is %s, which had the %s", device_name((*ret)->device).text,
                     last_oom(*ret) == NEVER ? "highest peak" : "last OOM");
    return warnings_add(warnings, error_advise(note, "pick another with --device N"));
}

struct error *warn_of_contradictions(const struct replay *replay, struct warnings *warnings)
{
    if (!replay->contradiction_count)
        return NULL;

    struct error *warning = error_create(
        ERROR_INVALID, "the log of %s contradicts itself in %s place%s (first at event %d: %s)",
        device_name(replay->device).text, count_format(replay->contradiction_count).text,
        replay->contradiction_count == 1 ? "" : "s", (int)replay->first_contradiction,
        replay->contradiction);
    return warnings_add(
        warnings,
        error_advise(warning,
                     "events were probably filtered out, so figures before the end are estimates"));
}

struct error *note_limits_of_log(const struct replay *replay, struct warnings *warnings)
{
    TRY(warn_of_contradictions(replay, warnings));
    if (replay->is_from_profile)
        return warnings_add(
            warnings,
            error_advise(
                error_create(
                    ERROR_NOTE,
                    "this snapshot was made from a profile, and its segments are invented"),
                "ignore the figures for reserved and free memory"));
    if (!replay->event_count || replay_is_complete(replay))
        return NULL;

    char bound[128] = "";
    uint64_t doubt = replay->peak_allocated_at_most - replay->peak.of[ALLOCATED];
    if (doubt)
        snprintf(bound, sizeof(bound), ", and its own peak is a lower bound, by up to %s",
                 size_format(doubt).text);

    struct error *note =
        error_create(ERROR_NOTE, "the log of %s %s, so it can miss an earlier peak%s",
                     device_name(replay->device).text,
                     replay->event_count == 1 ? "has only one event" : "starts late", bound);
    return warnings_add(warnings,
                        error_advise(note, "%s",
                                     replay->has_layout ? history_advice(PRODUCER_ALLOCATOR, true)
                                                        : "start the profiler sooner"));
}
