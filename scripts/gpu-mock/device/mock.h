/*
 * A mock CUDA device, on which PyTorch's real caching allocator runs without a GPU.
 *
 * Loaded with LD_PRELOAD, the library answers for the runtime and cuBLAS. Under their file names,
 * it answers for the driver and NVML. Device memory is address space and a byte count. No kernel
 * runs, and whatever is copied back to the host reads as zeros.
 *
 * This header has the settings and the lock that all files share.
 */
#ifndef MOCK_H
#define MOCK_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define MIB ((size_t)1 << 20)

/* Keeps a name out of the process that the library is loaded into. */
#define INTERNAL __attribute__((visibility("hidden")))

enum {
    MAX_DEVICES = 8
};

/** Each comes from an environment variable. The default is in brackets. */
struct mock_settings {
    int device_count;    /* MOCK_CUDA_DEVICES (1), from 1 to MAX_DEVICES. */
    size_t capacity;     /* MOCK_CUDA_MIB (81920), of each device. */
    size_t context_size; /* MOCK_CUDA_CONTEXT_MIB (0): the part that is in use from the start. */
    long event_queries;  /* MOCK_CUDA_EVENT_QUERIES (3): how often an event says "not ready". */
    int architecture;    /* MOCK_CUDA_ARCH (80): the compute capability, times ten. */
    bool addresses_rise; /* MOCK_CUDA_ADDRESSES is "up". Otherwise they fall, as on Linux. */
};

/** The first call reads the variables, so a process may fork and set them before it uses CUDA. */
INTERNAL const struct mock_settings *mock_settings(void);

/** The number of devices, without fixing the settings. PyTorch asks NVML for it before a fork. */
INTERNAL int mock_peek_device_count(void);

/** The device that this thread last chose. */
INTERNAL int mock_current_device(void);

/** Keeps `error` for cudaGetLastError(), and returns it. */
INTERNAL cudaError_t mock_fail(cudaError_t error);

INTERNAL pthread_mutex_t *mock_lock(void);
INTERNAL void mock_unlock(pthread_mutex_t **mutex);

/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration. */
/** Holds the library's one lock, which is recursive, to the end of the block. */
#define LOCK_UNTIL_RETURN                                                                          \
    pthread_mutex_t *held __attribute__((cleanup(mock_unlock), unused)) = mock_lock()
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
