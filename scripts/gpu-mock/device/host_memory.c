/* Pinned host memory, and copies to and from the host. */
#include "address_space.h"

#include <stdlib.h>
#include <string.h>

struct pinned_block {
    char *start;
    size_t size; /* Never 0. */
    struct pinned_block *next;
};

static struct pinned_block *pinned_blocks;

/** The link to the block that holds `pointer`, or else the NULL that ends the list. */
static struct pinned_block **find_pinned(const void *pointer)
{
    struct pinned_block **link = &pinned_blocks;
    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->start >= (*link)->size)
        link = &(*link)->next;
    return link;
}

cudaError_t cudaHostAlloc(void **ret, size_t size, unsigned flags)
{
    LOCK_UNTIL_RETURN;
    size = size ? size : 1;
    struct pinned_block *block = malloc(sizeof(*block));
    *ret = block ? calloc(1, size) : NULL;
    if (!*ret) {
        free(block);
        return mock_fail(cudaErrorMemoryAllocation);
    }
    *block = (struct pinned_block){*ret, size, pinned_blocks};
    pinned_blocks = block;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *pointer)
{
    LOCK_UNTIL_RETURN;
    struct pinned_block **link = find_pinned(pointer);
    struct pinned_block *block = *link;
    if (!block)
        return pointer ? mock_fail(cudaErrorInvalidValue) : cudaSuccess;

    *link = block->next;
    free(block->start);
    free(block);
    return cudaSuccess;
}

static enum cudaMemoryType memory_type(const void *pointer)
{
    if (is_device_address(pointer))
        return cudaMemoryTypeDevice;
    return *find_pinned(pointer) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *ret, const void *pointer)
{
    LOCK_UNTIL_RETURN;
    *ret = (struct cudaPointerAttributes){
        .type = memory_type(pointer),
        .device = mock_current_device(),
    };
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (is_device_address(to))
        return cudaSuccess;
    if (is_device_address(from))
        memset(to, 0, size);
    else
        memmove(to, from, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    cudaStreamSynchronize(NULL);
    return cudaMemcpyAsync(to, from, size, kind, NULL);
}
