/* Reads a snapshot, and begins its analysis. */
#pragma once

#include "analysis/analysis.h"
#include "read/read.h"

struct load_options {
    struct read_options read;
    const struct query *query;
    bool has_spare_core; /* Then the replay begins while the file is read. */
};

/** `snapshot` and `analysis` must be zeroed. The caller deinits both, even after a failure. */
MUST_CHECK struct error *load_snapshot(const char *path, struct load_options options,
                                       struct snapshot *snapshot, struct analysis *analysis,
                                       struct warnings *warnings);
