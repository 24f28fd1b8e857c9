#include "replay/lifetime_peaks.h"

struct counters lifetime_peaks(const struct replay *replay)
{
    const struct lifetime *lifetime = &replay->recorded->lifetime;
    struct counters peaks = {{[ALLOCATED] = lifetime->allocated,
                              [ACTIVE] = lifetime->active,
                              [REQUESTED] = lifetime->requested,
                              [RESERVED] = lifetime->reserved}};
    if (!knows_lifetime(replay))
        return replay->peak;

    /* Another thread may have allocated between the counts and the snapshot. */
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        peaks.of[counter] = MAX(peaks.of[counter], replay->peak.of[counter]);
    return peaks;
}

bool peak_is_before_log(const struct replay *replay, enum counter counter)
{
    uint64_t doubt = replay->peak_allocated_at_most - replay->peak.of[ALLOCATED];
    bool has_doubt = counter == ALLOCATED || counter == ACTIVE;
    return lifetime_peaks(replay).of[counter] - replay->peak.of[counter] > (has_doubt ? doubt : 0);
}

uint64_t peak_before_log(const struct replay *replay)
{
    return peak_is_before_log(replay, ALLOCATED) ? lifetime_peaks(replay).of[ALLOCATED] : 0;
}
