/* Which allocations grow with the batch. One log cannot prove it, so it is inferred. */
#pragma once

#include "analysis/whatif/workload.h"

/**
 * Sets `scales` in the requests. The allocations need their categories. `batch` is the recorded
 * size, by which a size that scales must divide; 1 if it is unknown.
 */
MUST_CHECK struct error *mark_scaling_requests(struct workload *workload, const struct spans *spans,
                                               uint64_t batch);
