#include "replay/log_notes.h"

#include "replay/lifetime_peaks.h"

#include <stdio.h>

struct error *error_no_history(enum producer producer)
{
    return error_advise(error_create(ERROR_INVALID, "%s has no history, only its final state",
                                     producer_name(producer)),
                        "%s%s", history_advice(producer, false),
                        producer == PRODUCER_ALLOCATOR ? ", and dump before recording is turned off"
                                                       : "");
}

const char *longer_log_advice(const struct replay *replay)
{
    return snapshot_is_recorded(replay->snapshot)
               ? recorder_history_advice(!replay_is_complete(replay))
               : history_advice(replay->snapshot->producer, true);
}

struct error *warn_of_contradictions(const struct replay *replay, struct warnings *warnings)
{
    if (!replay->contradiction_count)
        return NULL;

    return ADD_WARNING(warnings,
                       "the log of %s contradicts itself in %s place%s (first at event %d: %s); "
                       "events were probably filtered out, so figures before the end are estimates",
                       device_name(replay->device).text,
                       count_format(replay->contradiction_count).text,
                       plural(replay->contradiction_count), (int)replay->first_contradiction,
                       replay->contradiction);
}

static struct error *note_unknown_sizes(const struct replay *replay, struct warnings *warnings)
{
    const char *cause = "a MemPool may have been made with no_split=True";
    if (settings_changed(&replay->doubts))
        cause = replay->sizing.settings->is_recorded
                    ? "the allocator's settings changed during the run"
                    : "the allocator had settings that the file does not record";
    return ADD_NOTE(warnings,
                    "the allocated peak of %s is a lower bound, by up to %s, as %s, so some block "
                    "sizes are not known; for the exact peak, call "
                    "torch.cuda.max_memory_allocated() in the job",
                    device_name(replay->device).text,
                    size_format(replay->peak_allocated_at_most - replay->peak.of[ALLOCATED]).text,
                    cause);
}

static struct error *note_lifetime_peak(const struct replay *replay, struct warnings *warnings)
{
    uint64_t peak = lifetime_peaks(replay).of[ALLOCATED], in_log = replay->peak.of[ALLOCATED];
    if (peak_is_before_log(replay, ALLOCATED))
        return ADD_NOTE(warnings,
                        "%s peaked at %s before its log begins, so the log's highest point, %s, is "
                        "shown in place of the peak; to keep more of the log, raise --max-entries "
                        "of memviz record",
                        device_name(replay->device).text, size_format(peak).text,
                        size_format(in_log).text);
    if (peak == in_log)
        return NULL;
    return ADD_NOTE(warnings,
                    "the blocks at the peak of %s add up to %s less than PyTorch counted, as the "
                    "log does not give the size of every block",
                    device_name(replay->device).text, size_format(peak - in_log).text);
}

struct error *note_limits_of_log(const struct replay *replay, struct warnings *warnings)
{
    TRY(warn_of_contradictions(replay, warnings));
    if (replay->is_from_profile)
        return ADD_NOTE(warnings, "this snapshot was made from a profile, and its segments are "
                                  "invented; ignore the figures for reserved and free memory");
    if (knows_lifetime(replay))
        return note_lifetime_peak(replay, warnings);

    uint64_t doubt = replay->peak_allocated_at_most - replay->peak.of[ALLOCATED];
    bool has_other_cause = settings_changed(&replay->doubts) || replay->doubts.has_unclear_pool;
    if (doubt && has_other_cause)
        TRY(note_unknown_sizes(replay, warnings));
    if (!replay->event_count || replay_is_complete(replay))
        return NULL;

    char bound[128] = "";
    if (doubt && !has_other_cause)
        snprintf(bound, sizeof(bound), ", and its own peak is a lower bound, by up to %s",
                 size_format(doubt).text);

    return ADD_NOTE(warnings, "the log of %s %s, so it can miss an earlier peak%s; %s",
                    device_name(replay->device).text,
                    replay->event_count == 1 ? "has only one event" : "starts late", bound,
                    replay->has_layout ? longer_log_advice(replay) : "start the profiler sooner");
}
