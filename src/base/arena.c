#include "base/arena.h"

#include "base/common.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    FIRST_CHUNK_SIZE = 2 * 1024,
    CHUNK_SIZE = 64 * 1024,
    ALIGNMENT = 8
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (!arena->newest || arena->newest->size - arena->used < size) {
        size_t usual =
            arena->newest ? 2 * MIN(arena->newest->size, (size_t)CHUNK_SIZE / 2) : FIRST_CHUNK_SIZE;
        size_t chunk_size = MAX(size, usual);
        struct arena_chunk *chunk = malloc(sizeof(*chunk) + chunk_size);
        if (!chunk)
            return NULL;
        chunk->older = arena->newest;
        chunk->size = chunk_size;
        *arena = (struct arena){.newest = chunk};
    }

    void *object = arena->newest->bytes + arena->used;
    arena->used += size;
    return object;
}

struct error *arena_copy_text(struct arena *arena, struct slice text, struct slice *ret)
{
    char *copy = arena_allocate(arena, text.length + 1);
    if (!copy)
        return error_no_memory();
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    *ret = (struct slice){copy, text.length};
    return NULL;
}

static void free_chunks(struct arena_chunk *chunk)
{
    while (chunk) {
        struct arena_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->newest)
        return;
    free_chunks(arena->newest->older);
    arena->newest->older = NULL;
    arena->used = 0;
}

void arena_deinit(struct arena *arena)
{
    free_chunks(arena->newest);
    *arena = (struct arena){0};
}
