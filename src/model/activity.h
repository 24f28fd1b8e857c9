/* What a profiler's trace says that each stack cost. */
#pragma once

#include "base/vec.h"

#define WEIGHTS(X)                                                                                 \
    X(WEIGHT_CPU_TIME, "cpu-time")                                                                 \
    X(WEIGHT_GPU_TIME, "gpu-time")                                                                 \
    X(WEIGHT_GPU_MEMORY, "gpu-memory")                                                             \
    X(WEIGHT_FLOPS, "flops")                                                                       \
    X(WEIGHT_CALLS, "calls")

/** Times are nanoseconds of self time, and memory is all the bytes that were allocated. */
enum weight {
    WEIGHTS(AS_ENUMERATOR) WEIGHT_COUNT,
};

struct cost {
    uint32_t stack;
    uint32_t thread; /* A string id. For GPU work, it is the thread that launched it. */
    int32_t device;  /* HOST_DEVICE for the CPU. */
    uint64_t weights[WEIGHT_COUNT];
};

/** No weight's sum reaches 2^63. */
struct activity {
    VEC(struct cost) costs;
    uint64_t totals[WEIGHT_COUNT];
    uint64_t unknown_convolutions; /* Whose FLOPs the trace has too little for. */
};
