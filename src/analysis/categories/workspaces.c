/*
 * cuBLAS gets a workspace at the first matrix product of each thread and stream, and keeps it.
 * Without C++ frames it has that product's stack, so its size and its life must tell.
 */
#include "analysis/categories/evidence.h"

enum {
    USUAL_SIZE = 8519680, /* No tensor is likely to have this one. */
    HOPPER_SIZE = 32 << 20,
    CUBLAS_LT_SIZE = 1 << 20,
};

/** The blocks with a workspace's size that one pass keeps for good, on one stream. */
struct kept {
    struct allocation *first;
    uint32_t count;
};

struct kept_table {
    struct intern_table keys;
    VEC(struct kept) list;
};

static void kept_table_deinit(struct kept_table *table)
{
    intern_deinit(&table->keys);
    VEC_DEINIT(&table->list);
}

/** The event up to which a pass's tensors should have gone: all but those of the last step. */
static int32_t settled_until(const struct spans *spans, enum phase phase)
{
    const struct span_list *passes = &spans->backward_passes;
    int32_t event = spans->steps.count ? VEC_LAST(&spans->step_spans.list).first : LOG_START;
    return phase == PHASE_FORWARD && passes->list.count ? MAX(event, VEC_LAST(&passes->list).first)
                                                        : event;
}

static bool may_be_workspace(const struct spans *spans, const struct allocation *allocation)
{
    return (allocation->requested == HOPPER_SIZE || allocation->requested == CUBLAS_LT_SIZE) &&
           (allocation->category == CATEGORY_ACTIVATIONS ||
            allocation->category == CATEGORY_GRADIENTS) &&
           !spans->cues->of[allocation->stack].has_native_frames &&
           allocation->born < settled_until(spans, allocation->phase);
}

static struct error *add_kept(struct kept_table *table, struct allocation *allocation)
{
    uint32_t id;
    uint64_t key[] = {allocation->requested, allocation->stream, allocation->phase};
    TRY(intern(&table->keys, KEY_OF(key), &id));
    if (id == table->list.count)
        TRY(VEC_PUSH(&table->list, (struct kept){allocation, 0}));
    table->list.items[id].count++;
    return NULL;
}

struct error *find_workspaces(struct replay *replay, const struct spans *spans)
{
    CLEANUP(kept_table_deinit) struct kept_table table = {0};
    bool frees_gradients = false;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->released != NEVER)
            frees_gradients |= allocation->category == CATEGORY_GRADIENTS;
        else if (allocation->requested == USUAL_SIZE)
            set_category(allocation, CATEGORY_OTHER);
        else if (may_be_workspace(spans, allocation))
            TRY(add_kept(&table, allocation));
    }

    /* More of them are a leak, or gradients that are zeroed in place. */
    for (size_t i = 0; i < table.list.count; i++) {
        const struct kept *kept = &table.list.items[i];
        if (kept->count == 1 && span_from(&spans->step_spans, kept->first->born) == 0 &&
            (kept->first->phase == PHASE_FORWARD || frees_gradients))
            set_category(kept->first, CATEGORY_OTHER);
    }
    return NULL;
}
