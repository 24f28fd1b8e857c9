/* Allocated and reserved bytes over a range of one device's log, in a fixed number of buckets. */
#pragma once

#include "base/slice.h"
#include "base/vec.h"
#include "model/recording.h"

enum {
    PEAK_SERIES = 8, /* So many of the largest owners at the peak always get a series. */
    MAX_SERIES = 12,
    MAX_BANDS = 4
};

struct bucket {
    int32_t first_event; /* Above `last_event` if it has no events. */
    int32_t last_event;

    /* The state at its highest allocated bytes, so that no peak is lost. */
    int32_t peak_event;
    uint64_t peak_allocated;
    uint64_t series[MAX_SERIES];
    uint64_t peak_reserved;

    uint64_t allocated; /* These two are at its end. */
    uint64_t reserved;

    uint64_t allocation_count, allocated_bytes;
    uint64_t free_count, freed_bytes;
    uint32_t mark_count; /* OOMs; in a watch, ticks that were flagged. */
    uint8_t bands;       /* A bit for each band whose annotation is open during it. */
    uint8_t band_starts; /* The same for those that begin in it. */
};

/** The last OOM of a bucket. */
struct oom_mark {
    size_t bucket;
    int32_t event;
    double seconds; /* Negative if the log has no times. */
    uint64_t request;
    struct slice site; /* Borrowed; empty if it has no stack. */
};

/** A level that memory cannot pass, which charts draw as a line. */
struct limit_line {
    uint64_t bytes;   /* 0 if there is none. */
    const char *name; /* Borrowed. The label is this and the size. */
};

struct timeline {
    VEC(struct bucket) buckets;

    /* The buckets divide this evenly: seconds since the first event, or else event numbers. */
    bool is_in_seconds;
    double start, end;

    /* The largest owners, from the bottom up; the last of MAX_SERIES is all the rest. Borrowed. */
    struct slice series[MAX_SERIES];
    uint64_t series_highest[MAX_SERIES]; /* The most that each held at any time. */
    size_t series_count;
    size_t unknown_series;         /* The one for memory of unknown origin, or MAX_SERIES. */
    struct slice bands[MAX_BANDS]; /* The names of the longest annotations. */
    size_t band_count;

    size_t peak_bucket;
    int32_t peak_event;
    uint64_t peak_reserved;
    uint64_t unfiltered_peak;
    uint64_t peak_before_log; /* The job's own, if that is higher than all the log; else 0. */
    uint64_t oom_count;
    VEC(struct oom_mark) ooms;
    struct limit_line limit;
};

static inline void timeline_deinit(struct timeline *timeline)
{
    VEC_DEINIT(&timeline->buckets);
    VEC_DEINIT(&timeline->ooms);
}

static inline const struct bucket *peak_of(const struct timeline *timeline)
{
    return &timeline->buckets.items[timeline->peak_bucket];
}

/** What follows "the" for its highest point. */
static inline const char *name_timeline_peak(const struct timeline *timeline)
{
    return name_highest_point(timeline->peak_before_log);
}

/** The same as a label, where room is short. */
static inline const char *label_timeline_peak(const struct timeline *timeline)
{
    return timeline->peak_before_log ? "highest" : "peak";
}

/** Where a bucket begins on the axis. `index` may be the number of buckets. */
static inline double timeline_position(const struct timeline *timeline, size_t index)
{
    return timeline->start +
           (timeline->end - timeline->start) * (double)index / (double)timeline->buckets.count;
}

/** The bucket at a position on the axis, or the nearest one. */
static inline size_t timeline_bucket_at(const struct timeline *timeline, double position)
{
    double share = (position - timeline->start) / (timeline->end - timeline->start);
    return share > 0 ? MIN((size_t)(MIN(share, 1.0) * (double)timeline->buckets.count + 1e-9),
                           timeline->buckets.count - 1)
                     : 0;
}
