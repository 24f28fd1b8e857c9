/* Why a request failed, judged by the heap at its own event. */
#pragma once

#include "analysis/platform.h"
#include "analysis/running_heap.h"

enum verdict {
    VERDICT_FULL,
    VERDICT_FRAGMENTED,
    VERDICT_STRANDED,
    VERDICT_PRIVATE_POOL,
    VERDICT_EXTERNAL_LIMIT,
    VERDICT_UNKNOWN, /* Without a layout, only `request` and `totals` are known. */
};

/** Each is a kind of one verdict, with a cure of its own. */
#define OOM_CAUSES(X)                                                                              \
    X(CAUSE_FULL, "full", VERDICT_FULL)                                                            \
    X(CAUSE_PIECES, "pieces", VERDICT_FRAGMENTED)                                                  \
    X(CAUSE_CAPTURE_CACHE, "capture_cache", VERDICT_FRAGMENTED)                                    \
    X(CAUSE_OTHER_STREAMS, "other_streams", VERDICT_STRANDED)                                      \
    X(CAUSE_RECORD_STREAM, "record_stream", VERDICT_STRANDED)                                      \
    X(CAUSE_OTHER_POOLS, "other_pools", VERDICT_PRIVATE_POOL)                                      \
    X(CAUSE_ORDINARY_POOL, "ordinary_pool", VERDICT_PRIVATE_POOL)                                  \
    X(CAUSE_POOL_CACHE, "pool_cache", VERDICT_PRIVATE_POOL)                                        \
    X(CAUSE_UNNAMED_POOL, "unnamed_pool", VERDICT_PRIVATE_POOL)                                    \
    X(CAUSE_NOT_RETRIED, "not_retried", VERDICT_PRIVATE_POOL)                                      \
    X(CAUSE_LIMIT, "limit", VERDICT_EXTERNAL_LIMIT)                                                \
    X(CAUSE_UNEXPLAINED, "unexplained", VERDICT_EXTERNAL_LIMIT)                                    \
    X(CAUSE_UNKNOWN, "unknown", VERDICT_UNKNOWN)

#define AS_CAUSE(cause, name, verdict) cause,
enum oom_cause {
    OOM_CAUSES(AS_CAUSE)
};

struct free_blocks {
    uint64_t bytes, count, largest;
    uint64_t idle; /* In segments or granules with no live block, which the driver could have. */
};

struct oom {
    uint64_t request; /* Rounded. */
    uint64_t needed;  /* From the driver, to serve it with a new segment. */
    uint64_t device_free;
    struct totals totals;
    uint64_t private_reserved; /* By private pools. */

    struct event_context context; /* With the request's pool, if that could be worked out. */
    bool is_private;              /* The request was a private pool's. */
    bool is_capture;              /* That pool looks like a CUDA graph's. */

    enum backend backend;
    bool is_expandable;       /* The setting at that moment. */
    bool has_memory_fraction; /* In the settings, and low enough to have refused it. */
    double memory_fraction;
    struct recorded_device recorded;
    bool has_recorded_cap; /* The job's own memory fraction refused it. */

    /* The free memory, by whose it is. */
    struct free_blocks own, other_streams, other_pools;
    struct free_blocks ordinary_pool; /* A part of `other_pools`, as is the next. */
    struct free_blocks unnamed_pools; /* In segments that were gone by the dump. */
    uint64_t largest_usable_free;  /* Of `own`: in the size class, and allowed by max_split_size. */
    bool is_barred_by_split_limit; /* A block would have fitted but for max_split_size. */
    bool is_barred_by_segment_kind; /* One would have, but expandable segments were turned off. */
    uint64_t released;              /* To the driver, by the failing call. */
    uint64_t held_back; /* Freed, but kept by record_stream() when the cache was searched. */

    enum oom_cause cause;
    enum verdict verdict;
};

/** The heap's event is an OOM. */
struct oom oom_explain(const struct running_heap *heap);
const char *verdict_name(enum verdict verdict);
const char *oom_cause_name(enum oom_cause cause);
/** Whether the request alone is more than all that the process had or could get. */
bool oom_exceeds_device(const struct oom *oom);
/** By how much the request would not have fitted, even with all free memory in one piece. */
uint64_t oom_least_saving(const struct oom *oom);
/** Whether the driver had room for the segment, but so little more that it may have kept it. */
bool oom_is_within_driver_reserve(const struct oom *oom);
/** How much more the driver needed to have, to grant a new segment. */
uint64_t oom_driver_shortfall(const struct oom *oom);
