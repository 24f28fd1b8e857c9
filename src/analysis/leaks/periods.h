/* The stretches of a loop over which its memory is compared: its steps, or else its micro-batches.
 */
#pragma once

#include "replay/spans/spans.h"

enum {
    FEWEST_STEPS = 3,
    /* The step that a log begins in, and the next, free what any step leaves behind. */
    EARLY_PERIODS = 2,
};

/** The free of a block that is older than the log, after a loop's early periods. */
struct old_free {
    uint64_t requested;
    size_t period;
};

struct periods {
    struct span_list spans; /* Empty if the loop cannot show a leak. */
    /*
     * By period, after find_batch_growth(): the largest share by which a tensor of the forward pass
     * grew from the period before, or 0 unless most of them grew.
     */
    double *batch_growth;
    VEC(struct old_free) old_frees; /* The smallest first. */
};

struct loop_periods {
    const struct spans *spans;
    VEC(struct periods) of_loop;
    size_t count; /* Of the finished ones, in all loops that can show a leak. */
    bool is_annotated;
    bool is_first_cut; /* The log begins within one of them. */
};

MUST_CHECK struct error *loop_periods_init(struct loop_periods *loops, const struct spans *spans);
void loop_periods_deinit(struct loop_periods *loops);

/** Those of the loop that runs at an event, or ran last. NULL if it cannot show a leak. */
struct periods *periods_at(const struct loop_periods *loops, int32_t event);
/** Whether `period_count` periods have an old free of `least` to `most` bytes.
 */
MUST_CHECK struct error *has_old_frees(const struct periods *periods, uint64_t least, uint64_t most,
                                       size_t period_count, bool *ret);
MUST_CHECK struct error *find_batch_growth(const struct spans *spans, struct periods *periods);
