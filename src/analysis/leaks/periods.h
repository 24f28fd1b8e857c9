/* The stretches of a loop over which its memory is compared: its steps, or else its micro-batches.
 */
#pragma once

#include "replay/spans/spans.h"

enum {
    FEWEST_STEPS = 3
};

/** How the forward pass's tensors changed from the period before. */
struct batch_change {
    int direction; /* 1 if most grew, -1 if most shrank, else 0. */
    double factor; /* The most by which any grew. */
};

struct periods {
    struct span_list spans;       /* Empty if the loop cannot show a leak. */
    struct batch_change *changes; /* By period, after find_batch_changes(). */
};

struct loop_periods {
    const struct spans *spans;
    VEC(struct periods) of_loop;
    size_t count; /* Of the finished ones, in all loops that can show a leak. */
    bool is_annotated;
};

MUST_CHECK struct error *loop_periods_init(struct loop_periods *loops, const struct spans *spans);
void loop_periods_deinit(struct loop_periods *loops);

/** Those of the loop that runs at an event, or ran last. NULL if it cannot show a leak. */
struct periods *periods_at(const struct loop_periods *loops, int32_t event);
MUST_CHECK struct error *find_batch_changes(const struct spans *spans, struct periods *periods);
