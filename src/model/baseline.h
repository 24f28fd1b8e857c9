/* The peaks of an earlier run, which growth is measured from. */
#pragma once

#include "base/vec.h"
#include "model/sites.h"

/** One device of one file of the earlier run. */
struct baseline_peak {
    uint64_t rank;
    int32_t device;
    bool is_known; /* False if the file had no history. */
    uint64_t bytes;
    bool has_sites;
    struct sites sites;
    bool is_before_log; /* Then the sites are of the log's highest point, which is lower. */
};

/** A zeroed baseline is empty. */
struct baseline {
    VEC(struct baseline_peak) peaks;
    bool is_unreadable; /* Then its peaks are not to be used. */
    struct arena arena;
};

void baseline_deinit(struct baseline *baseline);
/** Copies `peak` with its sites. Of those for one rank and device, only the highest is kept. */
MUST_CHECK struct error *baseline_add(struct baseline *baseline, const struct baseline_peak *peak);
/** The highest of those that are most like this rank and device; NULL if none is comparable. */
const struct baseline_peak *baseline_find(const struct baseline *baseline, uint64_t rank,
                                          int32_t device);
