/* How far the ranks of a job lie apart, by their highest allocated bytes. */
#pragma once

#include "analysis/diff/changes.h"
#include "job/file_summary.h"

struct spread {
    VEC(struct file_device) devices; /* The highest device and file of each, highest first. */
    bool is_by_rank;       /* Otherwise by file, as a name has no rank, or all have one. */
    bool has_all_peaks;    /* Otherwise some figures are those at the end. */
    struct changes excess; /* What the highest holds at its peak, against the median. */
};

/** `ret` borrows the summaries, which need SUMMARY_PEAKS. */
MUST_CHECK struct error *find_spread(const struct file_summaries *summaries, struct spread *ret);
void spread_deinit(struct spread *spread);

static inline uint64_t file_device_peak(const struct file_device *file_device)
{
    return file_device->device->peak.of[ALLOCATED];
}

/** Of two in the middle, the lower. There must be devices. */
static inline const struct file_device *spread_median(const struct spread *spread)
{
    return &spread->devices.items[spread->devices.count / 2];
}
