/* Why a request failed, judged by the heap at its own event. */
#pragma once

#include "replay/replay.h"

enum verdict {
    VERDICT_FULL,
    VERDICT_FRAGMENTED,
    VERDICT_STRANDED,
    VERDICT_PRIVATE_POOL,
    VERDICT_EXTERNAL_LIMIT,
    VERDICT_UNKNOWN, /* Without a layout, only `request` and `totals` are known. */
};

struct free_blocks {
    uint64_t bytes, count, largest;
};

struct oom {
    uint64_t request; /* Rounded. */
    uint64_t needed;  /* From the driver, to serve it with a new segment. */
    uint64_t device_free;
    struct event_context context;
    struct totals totals;
    bool is_expandable; /* By the settings, or else by the segments. */

    /* The free memory, by whose it is. */
    struct free_blocks own, other_streams, other_pools;
    uint64_t largest_usable_free;  /* Of `own`: in the size class, and allowed by max_split_size. */
    bool is_barred_by_split_limit; /* A block would have fitted but for max_split_size. */

    enum verdict verdict;
};

/** `heap` is the device's at `event`, which is an OOM. */
struct oom oom_explain(const struct replay *replay, int32_t event, const struct heap *heap);
const char *verdict_name(enum verdict verdict);
/** Whether over 97% of reserved memory was in use, so that even perfect packing buys little. */
bool oom_is_nearly_full(const struct oom *oom);
