/* How far the ranks of a job lie apart, by their highest allocated bytes. */
#pragma once

#include "analyze/diff/changes.h"
#include "analyze/job/digest.h"

struct spread {
    VEC(struct member) members; /* The highest device and file of each, highest first. */
    bool is_by_rank;            /* Otherwise by file, as a name has no rank, or all have one. */
    bool has_all_peaks;         /* Otherwise some figures are those at the end. */
    struct changes excess;      /* What the highest holds at its peak, against the median. */
};

/** `ret` borrows the digests, which need DIGEST_PEAKS. Call spread_deinit() even if this fails. */
MUST_CHECK struct error *find_spread(const struct digests *digests, struct spread *ret);
void spread_deinit(struct spread *spread);

static inline uint64_t member_peak(const struct member *member)
{
    return member->device->peak.of[ALLOCATED];
}

/** Of two in the middle, the lower. There must be members. */
static inline const struct member *spread_median(const struct spread *spread)
{
    return &spread->members.items[spread->members.count / 2];
}
