/* What one device's log did. */
#pragma once

#include "replay/moment.h"

enum {
    HISTOGRAM_BINS = 14
};

/** Bin 0 is below `first_bound`, and each later bound is `factor` times the one before. */
struct histogram {
    uint64_t first_bound, factor;
    uint64_t counts[HISTOGRAM_BINS];
    uint64_t bytes[HISTOGRAM_BINS];
};

/** Where a bin begins. */
uint64_t histogram_bound(const struct histogram *histogram, size_t bin);

struct log_usage {
    uint64_t allocation_count, allocated_bytes, largest;
    uint64_t free_count, freed_bytes;
    uint64_t oom_count;
    struct histogram sizes;     /* Of the logged allocations; with no log, of the final ones. */
    struct histogram lifetimes; /* Of those made and freed in it: microseconds, or else events. */
};

struct log_usage log_usage_of(const struct replay *replay);

/** The allocated bytes of one stream. */
struct stream_usage {
    uint64_t stream;
    uint64_t end, peak;
    int32_t peak_event; /* The first at which the peak is reached. */
    struct moment_text peak_moment;
};

struct stream_usages {
    VEC(struct stream_usage) list; /* The highest peak first. */
};

/** The caller frees `ret->list`. */
MUST_CHECK struct error *find_stream_usages(const struct replay *replay, struct stream_usages *ret);
