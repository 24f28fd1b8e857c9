/* What a device says about itself and its kernels. The figures are an A100's. */
#include "mock.h"

#include <stdint.h>
#include <stdio.h>

enum {
    CUDA_12_9 = 12090,
    PROCESSORS = 108,
    WARP_SIZE = 32,
    THREADS_PER_BLOCK = 1024,
    THREADS_PER_PROCESSOR = 2048,
    GRID_HEIGHT = 65535,
    SHARED_PER_BLOCK = 48 << 10,
    SHARED_PER_BLOCK_ON_REQUEST = 163 << 10,
    SHARED_PER_PROCESSOR = 164 << 10,
};

cudaError_t cudaGetDeviceCount(int *ret)
{
    *ret = mock_settings()->device_count;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *ret)
{
    *ret = CUDA_12_9;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *ret)
{
    return cudaDriverGetVersion(ret);
}

cudaError_t cudaDeviceCanAccessPeer(int *ret, int device, int peer)
{
    *ret = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *ret, int device)
{
    const struct mock_settings *settings = mock_settings();
    *ret = (struct cudaDeviceProp){
        .name = "Mock CUDA device",
        .totalGlobalMem = settings->capacity,
        .major = settings->architecture / 10,
        .minor = settings->architecture % 10,
        .multiProcessorCount = PROCESSORS,
        .warpSize = WARP_SIZE,
        .maxThreadsPerBlock = THREADS_PER_BLOCK,
        .maxThreadsPerMultiProcessor = THREADS_PER_PROCESSOR,
        .maxBlocksPerMultiProcessor = 32,
        .maxThreadsDim = {THREADS_PER_BLOCK, THREADS_PER_BLOCK, 64},
        .maxGridSize = {INT32_MAX, GRID_HEIGHT, GRID_HEIGHT},
        .sharedMemPerBlock = SHARED_PER_BLOCK,
        .sharedMemPerBlockOptin = SHARED_PER_BLOCK_ON_REQUEST,
        .sharedMemPerMultiprocessor = SHARED_PER_PROCESSOR,
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .totalConstMem = 65536,
        .l2CacheSize = 40 << 20,
        .textureAlignment = 512,
        .unifiedAddressing = 1,
        .pciBusID = device,
    };
    return cudaSuccess;
}

static int value_of(enum cudaDeviceAttr attribute)
{
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        return mock_settings()->architecture / 10;
    case cudaDevAttrComputeCapabilityMinor:
        return mock_settings()->architecture % 10;
    case cudaDevAttrMultiProcessorCount:
        return PROCESSORS;
    case cudaDevAttrWarpSize:
        return WARP_SIZE;
    case cudaDevAttrMaxThreadsPerBlock:
        return THREADS_PER_BLOCK;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
        return THREADS_PER_PROCESSOR;
    case cudaDevAttrMaxGridDimX:
        return INT32_MAX;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
        return GRID_HEIGHT;
    case cudaDevAttrMaxSharedMemoryPerBlock:
        return SHARED_PER_BLOCK;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        return SHARED_PER_BLOCK_ON_REQUEST;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
        return SHARED_PER_PROCESSOR;
    default:
        return 0;
    }
}

cudaError_t cudaDeviceGetAttribute(int *ret, enum cudaDeviceAttr attribute, int device)
{
    *ret = value_of(attribute);
    return cudaSuccess;
}

CUresult cuDeviceGetAttribute(int *ret, CUdevice_attribute attribute, CUdevice device)
{
    *ret = value_of((enum cudaDeviceAttr)attribute);
    return CUDA_SUCCESS;
}

cudaError_t cudaDeviceGetPCIBusId(char *ret, int size, int device)
{
    int length = snprintf(ret, (size_t)size, "0000:%02x:00.0", device);
    return length >= 0 && length < size ? cudaSuccess : mock_fail(cudaErrorInvalidValue);
}

/* CUB asks the next two, to size its scratch memory. */

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *ret, const void *function)
{
    /* Field by field, as the caller's struct can be of an older and shorter version. */
    ret->sharedSizeBytes = ret->constSizeBytes = ret->localSizeBytes = 0;
    ret->maxThreadsPerBlock = THREADS_PER_BLOCK;
    ret->numRegs = 32;
    ret->ptxVersion = ret->binaryVersion = mock_settings()->architecture;
    ret->maxDynamicSharedSizeBytes = SHARED_PER_BLOCK_ON_REQUEST;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *ret, const void *function,
                                                                   int block_size,
                                                                   size_t shared_size,
                                                                   unsigned flags)
{
    *ret = 4;
    return cudaSuccess;
}
