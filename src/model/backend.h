/* The kinds of device that have a caching allocator. */
#pragma once

enum backend {
    BACKEND_UNKNOWN,
    BACKEND_CUDA,
    BACKEND_HIP,
    BACKEND_XPU,
    BACKEND_NPU,
};
