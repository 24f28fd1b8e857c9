/* cudaMalloc, and the driver's virtual memory, which expandable segments use. */
#include "address_space.h"

#include <stdlib.h>

#define PAGE_SIZE (2 * MIB)

/** What a handle from cuMemCreate() points at. */
struct physical_memory {
    size_t size;
    int device;
};

static size_t used[MAX_DEVICES]; /* Not counting the context. */

static size_t round_to_pages(size_t size)
{
    return (size + PAGE_SIZE - 1) / PAGE_SIZE * PAGE_SIZE;
}

static size_t free_bytes(int device)
{
    const struct mock_settings *settings = mock_settings();
    size_t taken = settings->context_size + used[device];
    return taken < settings->capacity ? settings->capacity - taken : 0;
}

cudaError_t cudaMalloc(void **ret, size_t size)
{
    LOCK_UNTIL_RETURN;
    *ret = NULL;
    if (size == 0)
        return cudaSuccess;

    int device = mock_current_device();
    size = round_to_pages(size);
    if (size <= free_bytes(device))
        *ret = (void *)range_take(size, device);
    if (!*ret)
        return mock_fail(cudaErrorMemoryAllocation);
    used[device] += size;
    return cudaSuccess;
}

static bool release(uintptr_t start)
{
    struct range range;
    if (!range_release(start, &range))
        return false;
    if (range.device != NO_DEVICE)
        used[range.device] -= range.size;
    return true;
}

cudaError_t cudaFree(void *pointer)
{
    LOCK_UNTIL_RETURN;
    cudaDeviceSynchronize();
    if (pointer && !release((uintptr_t)pointer))
        return mock_fail(cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *ret_free, size_t *ret_total)
{
    LOCK_UNTIL_RETURN;
    *ret_free = free_bytes(mock_current_device());
    *ret_total = mock_settings()->capacity;
    return cudaSuccess;
}

CUresult cuMemAddressReserve(CUdeviceptr *ret, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    LOCK_UNTIL_RETURN;
    *ret = range_take(round_to_pages(size), NO_DEVICE);
    return *ret ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size)
{
    LOCK_UNTIL_RETURN;
    return release(start) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *ret, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    LOCK_UNTIL_RETURN;
    int device = properties->location.id;
    if (size > free_bytes(device))
        return CUDA_ERROR_OUT_OF_MEMORY;

    struct physical_memory *memory = malloc(sizeof(*memory));
    if (!memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *memory = (struct physical_memory){size, device};
    used[device] += size;
    *ret = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    LOCK_UNTIL_RETURN;
    struct physical_memory *memory = (struct physical_memory *)handle;
    used[memory->device] -= memory->size;
    free(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *ret, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    *ret = PAGE_SIZE;
    return CUDA_SUCCESS;
}
