/* Records reels of allocated memory. Call reel_deinit() on each even if these fail. */
#pragma once

#include "analyze/diff/difference.h"
#include "model/reel.h"

/** `events` must ascend. */
MUST_CHECK struct error *record_moments(const struct replay *replay, const int32_t *events,
                                        size_t event_count, const struct stack_options *options,
                                        struct reel ret[REEL_COUNT]);

/** The two moments are before and after. */
MUST_CHECK struct error *record_difference(const struct difference *difference,
                                           const struct stack_options *options,
                                           struct reel ret[REEL_COUNT]);
