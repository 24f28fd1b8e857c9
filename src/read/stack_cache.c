#include "read/stack_cache.h"

enum {
    MAX_CACHED_BYTES = 64 << 20
};

void stack_cache_deinit(struct stack_cache *cache)
{
    intern_deinit(&cache->encodings);
    VEC_DEINIT(&cache->entries);
    cache->latest = 0;
    cache->bytes = 0;
}

/** Makes an entry the latest, and the first successor of the one before. Returns its stack. */
static uint32_t use(struct stack_cache *cache, uint32_t id)
{
    uint32_t *successors = cache->entries.items[cache->latest].successors;
    if (successors[0] != id) {
        successors[1] = successors[0];
        successors[0] = id;
    }
    cache->latest = id;
    return cache->entries.items[id].stack;
}

size_t stack_cache_guess(struct stack_cache *cache, struct slice input, uint32_t *ret)
{
    for (size_t i = 0; cache->entries.count && i < SUCCESSORS; i++) {
        uint32_t id = cache->entries.items[cache->latest].successors[i];
        struct slice guess = intern_key(&cache->encodings, id);
        if (guess.length <= input.length && memcmp(guess.data, input.data, guess.length) == 0) {
            *ret = use(cache, id);
            return guess.length;
        }
    }
    return 0;
}

bool stack_cache_find(struct stack_cache *cache, struct slice encoding, uint32_t *ret)
{
    uint32_t id;
    if (!intern_find(&cache->encodings, encoding, &id))
        return false;
    *ret = use(cache, id);
    return true;
}

struct error *stack_cache_add(struct stack_cache *cache, struct slice encoding, uint32_t stack)
{
    if (encoding.length > MAX_CACHED_BYTES - cache->bytes)
        return NULL;

    uint32_t id;
    cache->bytes += encoding.length;
    TRY(intern(&cache->encodings, encoding, &id));
    TRY(VEC_PUSH(&cache->entries, (struct cached_stack){.stack = stack}));
    use(cache, id);
    return NULL;
}
