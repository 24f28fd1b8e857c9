/*
 * A KV cache that torch.cat regrows has no name to tell it by. But in each call of the model, one
 * function leaves behind keys and values of one size, a token longer than those that they replace.
 */
#include "analysis/categories/evidence.h"

/** What one function leaves behind in one call. */
struct left_behind {
    const struct allocation *first;
    uint32_t count; /* Of those with its size. */
};

struct call_table {
    struct intern_table keys; /* (function, call) */
    VEC(struct left_behind) list;
};

static void call_table_deinit(struct call_table *table)
{
    intern_deinit(&table->keys);
    VEC_DEINIT(&table->list);
}

static uint32_t function_of(const struct spans *spans, const struct allocation *allocation)
{
    return spans->cues->of[allocation->stack].function;
}

static bool is_left_behind(const struct spans *spans, const struct allocation *allocation)
{
    return allocation->phase == PHASE_FORWARD && allocation->category != CATEGORY_OTHER &&
           !is_saved_for_backward(spans, allocation) && outlives_span(&spans->calls, allocation);
}

static struct error *add_to_table(struct call_table *table, const struct spans *spans,
                                  const struct allocation *allocation)
{
    uint32_t id, key[] = {function_of(spans, allocation), span_at(&spans->calls, allocation->born)};
    if (key[1] == NO_INDEX)
        return NULL;

    TRY(intern_repeated(&table->keys, KEY_OF(key), &id));
    if (id == table->list.count)
        TRY(VEC_PUSH(&table->list, (struct left_behind){allocation, 0}));
    table->list.items[id].count += allocation->requested == table->list.items[id].first->requested;
    return NULL;
}

/** The old ones go during the call that makes the new ones, or just after it. */
static bool is_regrown(const struct call_table *table, const struct spans *spans,
                       const struct left_behind *old)
{
    uint32_t id,
        key[] = {function_of(spans, old->first), span_until(&spans->calls, old->first->released)};
    if (old->count < 2 || old->first->released == NEVER ||
        !intern_find(&table->keys, KEY_OF(key), &id))
        return false;

    const struct left_behind *newer = &table->list.items[id];
    uint64_t before = old->first->requested, after = newer->first->requested;
    return newer->count == old->count && after > before && before % (after - before) == 0;
}

struct error *find_kv_caches(struct replay *replay, const struct spans *spans)
{
    CLEANUP(call_table_deinit) struct call_table table = {0};
    for (size_t i = 0; i < replay->allocations.count; i++) {
        if (is_left_behind(spans, &replay->allocations.items[i]))
            TRY(add_to_table(&table, spans, &replay->allocations.items[i]));
    }

    AUTO_FREE bool *regrows = NULL; /* By function. */
    TRY(ALLOCATE(&regrows, spans->cues->function_count + 1));
    bool has_cache = false;
    for (size_t i = 0; i < table.list.count; i++) {
        if (is_regrown(&table, spans, &table.list.items[i]))
            regrows[function_of(spans, table.list.items[i].first)] = has_cache = true;
    }

    for (size_t i = 0; has_cache && i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (regrows[function_of(spans, allocation)] && is_left_behind(spans, allocation))
            set_category(allocation, CATEGORY_KV_CACHE);
    }
    return NULL;
}
