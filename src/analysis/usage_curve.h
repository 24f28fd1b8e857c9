/*
 * A device's allocated and reserved bytes at every moment, for a chart that is zoomed and panned
 * without another replay. Its moments go from LOG_START to the number of events, which is the dump.
 */
#pragma once

#include "replay/spans/spans.h"

struct usage {
    uint64_t allocated, reserved;
};

struct usage_curve {
    struct usage *usages; /* By moment, from LOG_START on. */
    VEC(int32_t) ooms;    /* Their events, in order. */
};

MUST_CHECK struct error *usage_curve_init(struct usage_curve *curve, const struct replay *replay);
void usage_curve_deinit(struct usage_curve *curve);

struct highest_usage {
    struct usage usage; /* Each at its own highest. */
    int32_t event;      /* The first with the most allocated. */
};

/** `events` must not be empty. */
struct highest_usage usage_curve_highest(const struct usage_curve *curve, struct span events);
