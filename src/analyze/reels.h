/* Records reels of allocated memory. Call reel_deinit() on each even if these fail. */
#pragma once

#include "analyze/replay/rewind.h"
#include "analyze/stack_filter.h"
#include "model/reel.h"

extern const enum frame_choice REEL_FRAMES[REEL_COUNT];

/** `events` must ascend. */
MUST_CHECK struct error *record_moments(const struct replay *replay, const int32_t *events,
                                        size_t event_count, const struct stack_options *options,
                                        struct reel ret[REEL_COUNT]);
