#include "read/stack_cache.h"

enum {
    MAX_CACHED_BYTES = 64 << 20
};

void stack_cache_deinit(struct stack_cache *cache)
{
    intern_deinit(&cache->encodings);
    VEC_DEINIT(&cache->stacks);
    cache->bytes = 0;
}

bool stack_cache_find(const struct stack_cache *cache, struct slice encoding, uint32_t *ret)
{
    uint32_t id;
    if (!intern_find(&cache->encodings, encoding, &id))
        return false;
    *ret = cache->stacks.items[id];
    return true;
}

struct error *stack_cache_add(struct stack_cache *cache, struct slice encoding, uint32_t stack)
{
    if (encoding.length > MAX_CACHED_BYTES - cache->bytes)
        return NULL;

    uint32_t id;
    cache->bytes += encoding.length;
    TRY(intern(&cache->encodings, encoding, &id));
    return VEC_PUSH(&cache->stacks, stack);
}
