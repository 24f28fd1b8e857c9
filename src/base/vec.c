#include "base/vec.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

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

    memcpy(items, &block, sizeof(block));
    *capacity = wanted;
    return NULL;
}

void *allocate_zeroed(size_t count, size_t item_size)
{
    return calloc(MAX(count, (size_t)1), item_size);
}
