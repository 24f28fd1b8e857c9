#include "base/vec.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 8,
    /* Huge pages begin at these sizes. A vector leaves its last one partly unused. */
    LARGE_ARRAY = 4 << 20,
    LARGE_VECTOR = 20 << 20,
};

/** Page faults would take a third of the time of a replay. It is only a hint, and may fail. */
static void ask_for_huge_pages(void *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    /* All the pages of the block's mapping, as realloc() cannot move one that is split. */
    size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)block - offset, offset + bytes, MADV_HUGEPAGE);
#else
    (void)block;
    (void)bytes;
#endif
}

struct error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    size_t most = SIZE_MAX / 2 / item_size;
    if (count > most || extra > most - count)
        return error_no_memory();

    size_t wanted = MAX(count + extra, MAX(2 * count, (size_t)FIRST_CAPACITY));
    void *block;
    memcpy(&block, items, sizeof(block));
    block = realloc(block, wanted * item_size);
    if (!block)
        return error_no_memory();

    if (wanted * item_size >= LARGE_VECTOR)
        ask_for_huge_pages(block, wanted * item_size);
    memcpy(items, &block, sizeof(block));
    *capacity = wanted;
    return NULL;
}

void *allocate_zeroed(size_t count, size_t item_size)
{
    void *block = calloc(MAX(count, (size_t)1), item_size);
    if (block && count * item_size >= LARGE_ARRAY)
        ask_for_huge_pages(block, count * item_size);
    return block;
}
