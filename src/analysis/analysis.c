#include "analysis/analysis.h"

#include "analysis/categorize.h"
#include "replay/log_notes.h"
#include "replay/moment.h"

#include <stdio.h>

void study_deinit(struct study *study)
{
    for (size_t i = 0; i < study->replays.count; i++)
        replay_deinit(&study->replays.items[i]);
    VEC_DEINIT(&study->replays);
    free(study->phases);
}

/** An earlier dump leaves an event in the log of every device, used or not. */
static bool is_eventful(const struct event_log *log, const struct device_log *trace)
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
    return COMPARE(a, b);
}

struct devices {
    VEC(int32_t) list;
};

static struct error *list_devices(const struct snapshot *snapshot, struct devices *ret)
{
    for (size_t i = 0; i < snapshot->heap.segments.count; i++)
        TRY(VEC_PUSH(&ret->list, snapshot->heap.segments.items[i].device));
    for (size_t i = 0; i < snapshot->log.devices.count; i++) {
        if (is_eventful(&snapshot->log, &snapshot->log.devices.items[i]))
            TRY(VEC_PUSH(&ret->list, snapshot->log.devices.items[i].device));
    }
    VEC_SORT(&ret->list, compare_devices);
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

struct error *study_find_phases(struct study *study, const struct rules *rules)
{
    return study->phases ? NULL : find_phases(&study->snapshot->stacks, rules, &study->phases);
}

struct error *study_categorize(struct study *study, const struct rules *rules)
{
    TRY(study_find_phases(study, rules));
    study->has_categories = true;
    for (size_t i = 0; i < study->replays.count; i++)
        categorize(&study->replays.items[i], study->phases, &study->snapshot->heap);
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

/** Devices rank by having an OOM, then by its time, then by not being the host, then by peak. */
static bool is_more_telling(const struct replay *a, const struct replay *b)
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
    size_t rivals = 0, logged = 0;
    for (size_t i = 0; i < study->replays.count; i++) {
        const struct replay *replay = &study->replays.items[i];
        rivals += replay->device != HOST_DEVICE;
        logged += replay->device != HOST_DEVICE && replay->event_count;
        if (replay->event_count && (!*ret || is_more_telling(replay, *ret)))
            *ret = replay;
    }
    if (!*ret)
        return error_no_history(study->snapshot->producer);
    if (rivals < 2)
        return NULL;

    struct error *note =
        error_create(ERROR_NOTE, "this is %s, which had the %s", device_name((*ret)->device).text,
                     last_oom(*ret) != NEVER ? "last OOM"
                     : logged == rivals      ? "highest peak"
                     : logged > 1            ? "highest peak of those with a log"
                                             : "only log of any GPU");
    return warnings_add(warnings, error_advise(note, "pick another with --device N"));
}
