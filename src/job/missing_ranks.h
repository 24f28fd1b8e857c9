/* The ranks of a job that left no dump, at all or at some of its steps. */
#pragma once

#include "base/warnings.h"
#include "job/parallel_read.h"
#include "model/baseline.h"

/**
 * Adds a few notes at most, however many ranks are missing. A failed dump counts as present, since
 * it is an error already. `baseline` may be NULL; the job is expected to have its ranks too.
 */
MUST_CHECK struct error *find_missing_ranks(const struct read_outcome *outcome,
                                            const struct baseline *baseline, struct warnings *ret);
