/* The allocated memory of each stack at a few moments, for the report's flame graphs. */
#pragma once

#include "replay/seek.h"
#include "stacks/stack_filter.h"

/** Fills an empty profile. `events` must ascend. */
MUST_CHECK struct error *profile_moments(const struct replay *replay, const int32_t *events,
                                         size_t event_count, const struct stack_options *options,
                                         struct profile *ret);
