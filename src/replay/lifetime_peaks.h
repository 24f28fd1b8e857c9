/* The peaks of the whole process, which a recorded file has even if its log has wrapped. */
#pragma once

#include "replay/replay.h"

/** Whether the file has them. */
static inline bool knows_lifetime(const struct replay *replay)
{
    return replay->recorded->has_lifetime && replay->event_count;
}

/** The log's own peaks, if the file has no others. */
struct counters lifetime_peaks(const struct replay *replay);
/** Whether the lifetime peak is higher than anything in the log can have been. */
bool peak_is_before_log(const struct replay *replay, enum counter counter);
/** The allocated peak of the process if it is before the log; else 0. */
uint64_t peak_before_log(const struct replay *replay);
