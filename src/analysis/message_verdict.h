/*
 * Why a request failed, judged by the figures of its error message alone. The rules are those of
 * analysis/oom.h. A verdict is given only if it holds for all that the rounded figures can stand
 * for.
 */
#pragma once

#include "analysis/oom.h"
#include "model/oom_log.h"

#define MESSAGE_CAUSES(X)                                                                          \
    X(BECAUSE_FULL, "full", VERDICT_FULL)                                                          \
    X(BECAUSE_TOO_LARGE, "too_large", VERDICT_FULL)                                                \
    X(BECAUSE_OTHER_PROCESSES, "other_processes", VERDICT_FULL)                                    \
    X(BECAUSE_NON_PYTORCH, "non_pytorch", VERDICT_FULL)                                            \
    X(BECAUSE_OUTSIDE, "outside_allocator", VERDICT_FULL)                                          \
    X(BECAUSE_UNUSABLE, "unusable", VERDICT_FRAGMENTED)                                            \
    X(BECAUSE_RECORD_STREAM, "record_stream", VERDICT_STRANDED)                                    \
    X(BECAUSE_POOLS, "other_pools", VERDICT_PRIVATE_POOL)                                          \
    X(BECAUSE_FRACTION, "memory_fraction", VERDICT_EXTERNAL_LIMIT)                                 \
    X(BECAUSE_LIMIT, "limit", VERDICT_EXTERNAL_LIMIT)                                              \
    X(BECAUSE_TOO_CLOSE, "too_close", VERDICT_UNKNOWN)                                             \
    X(BECAUSE_UNKNOWN, "unknown", VERDICT_UNKNOWN)

enum message_cause {
    MESSAGE_CAUSES(AS_CAUSE) MESSAGE_CAUSE_COUNT,
};

/** Who had the device's memory, as far as the message tells. */
struct device_use {
    struct rounded allocated, reserved;
    struct rounded unallocated; /* Reserved, but not by a private pool. */
    struct rounded outside;     /* Neither reserved nor free. The next three are its parts. */
    struct rounded non_pytorch, other_processes, unnamed;
    bool is_this_process_numbered; /* In a container, PyTorch does not know its own pid. */
    bool is_overcommitted;         /* Reserved and free memory are more than the device has. */
};

struct message_verdict {
    struct device_use use;
    struct rounded shortfall; /* What the driver lacked for the request. */
    bool exceeds_allowed;
    bool others_matter, non_pytorch_matters,
        outside_matters; /* It is large, and would have done. */
    bool is_nearly_full; /* As oom_is_nearly_full(). */

    enum message_cause cause;
    enum verdict verdict;
    unsigned possible; /* A bit for each enum verdict that a snapshot could give. None if it logs no
                          OOM. */
};

struct message_verdict judge_message(const struct oom_message *message);
const char *message_cause_name(enum message_cause cause);
