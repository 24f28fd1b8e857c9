#include "analysis/step_usage.h"

static void raise_phase_peak(struct step_usage *usage, enum phase phase, uint64_t allocated)
{
    if (phase == PHASE_UNKNOWN)
        return;
    usage->phase_peaks[phase] = MAX(usage->phase_peaks[phase], allocated);
    usage->phases |= BIT(phase);
}

static void measure_step(struct replay_cursor *cursor, struct step_usage *usage)
{
    const struct replay *replay = cursor->replay;
    while (cursor->event < usage->events.last && replay_advance(cursor)) {
        uint32_t index = replay->allocation_of_event[cursor->event];
        if (cursor->event < usage->events.first)
            continue;

        usage->end = cursor->counters.of[ALLOCATED];
        usage->peak = MAX(usage->peak, usage->end);
        if (index != NO_INDEX && replay->allocations.items[index].born == cursor->event &&
            replay->allocations.items[index].is_logged)
            raise_phase_peak(usage, replay->allocations.items[index].phase, usage->end);
    }

    if (usage->step.has_optimizer_step && !(usage->phases & BIT(PHASE_OPTIMIZER)))
        raise_phase_peak(usage, PHASE_OPTIMIZER, usage->end);
}

struct error *find_step_usages(const struct spans *spans, struct step_usages *ret)
{
    if (!spans->steps.count)
        return NULL;

    struct replay_cursor cursor = replay_begin(spans->replay);
    ret->loop_count = spans->loops.count;
    for (size_t i = 0; i < spans->steps.count; i++) {
        struct step step = spans->steps.items[i];
        struct step_usage usage = {spans->step_spans.list.items[i], step,
                                   .loop_kind = spans->loops.items[step.loop].kind};
        measure_step(&cursor, &usage);
        TRY(VEC_PUSH(&ret->list, usage));
        ret->phases |= usage.phases;
        ret->highest = usage.peak > ret->list.items[ret->highest].peak ? i : ret->highest;
    }
    return NULL;
}
