#include "analysis/usage_curve.h"

static struct usage usage_of(const struct counters *counters)
{
    return (struct usage){counters->of[ALLOCATED], counters->of[RESERVED]};
}

struct error *usage_curve_init(struct usage_curve *curve, const struct replay *replay)
{
    *curve = (struct usage_curve){0};
    TRY(ALLOCATE(&curve->usages, (size_t)replay->event_count + 2));

    struct usage *next = curve->usages;
    struct replay_cursor cursor = replay_begin(replay);
    *next++ = usage_of(&cursor.counters);
    while (replay_advance(&cursor)) {
        *next++ = usage_of(&cursor.counters);
        if (replay->events[cursor.event].action == ACTION_OOM)
            TRY(VEC_PUSH(&curve->ooms, cursor.event));
    }
    *next = usage_of(&replay->end);
    return NULL;
}

void usage_curve_deinit(struct usage_curve *curve)
{
    free(curve->usages);
    VEC_DEINIT(&curve->ooms);
}

struct highest_usage usage_curve_highest(const struct usage_curve *curve, struct span events)
{
    struct highest_usage highest = {.event = events.first};
    for (int64_t event = events.first; event <= events.last; event++) {
        const struct usage *usage = &curve->usages[event - LOG_START];
        highest.usage.reserved = MAX(highest.usage.reserved, usage->reserved);
        if (usage->allocated > highest.usage.allocated) {
            highest.usage.allocated = usage->allocated;
            highest.event = (int32_t)event;
        }
    }
    return highest;
}
