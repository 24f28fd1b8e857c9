#include "analysis/categories/categorize.h"

#include "analysis/categories/evidence.h"

/* What is freed within this many events was made for one computation: some 16 allocations. */
enum {
    SHORT_LIFE = 48
};

static bool is_short_lived(const struct allocation *allocation)
{
    return allocation->is_logged && allocation->released != NEVER &&
           allocation->released - allocation->born < SHORT_LIFE;
}

static enum category of_optimizer(const struct spans *spans, const struct allocation *allocation)
{
    const struct span_list *within =
        allocation->phase == PHASE_BACKWARD ? &spans->backward_passes : &spans->optimizer_steps;
    return outlives_span(within, allocation) && !is_short_lived(allocation)
               ? CATEGORY_OPTIMIZER_STATE
               : CATEGORY_TEMPORARIES;
}

/** CATEGORY_UNKNOWN if no name in the stack settles it. */
static enum category by_names(const struct spans *spans, const struct allocation *allocation)
{
    const struct stack_cues *cues = &spans->cues->of[allocation->stack];
    if (has_cue(cues, CUE_WORKSPACE))
        return CATEGORY_OTHER;
    if (has_cue(cues, CUE_GRADIENT_REDUCTION))
        return outlives_span(&spans->backward_passes, allocation) ? CATEGORY_GRADIENTS
                                                                  : CATEGORY_COMMUNICATION;
    if (has_cue(cues, CUE_COMMUNICATION))
        return CATEGORY_COMMUNICATION;
    if (has_cue(cues, CUE_INPUT))
        return CATEGORY_INPUTS;
    if (cues->innermost == CUE_OPTIMIZER_MATH)
        return CATEGORY_TEMPORARIES;
    if (cues->innermost == CUE_OPTIMIZER || has_cue(cues, CUE_OPTIMIZER_SETUP))
        return of_optimizer(spans, allocation);
    if (has_cue(cues, CUE_GRADIENT))
        return CATEGORY_GRADIENTS;
    if (cues->innermost == CUE_WEIGHTS && allocation->phase != PHASE_SETUP)
        return CATEGORY_PARAMETERS;
    return cues->innermost == CUE_KV_CACHE && outlives_span(&spans->calls, allocation)
               ? CATEGORY_KV_CACHE
               : CATEGORY_UNKNOWN;
}

static enum category of_backward(const struct spans *spans, const struct allocation *allocation)
{
    const struct stack_cues *cues = &spans->cues->of[allocation->stack];

    /* A pass with create_graph=True saves tensors for a later one. */
    if (outlives_span(&spans->backward_passes, allocation))
        return is_saved_for_backward(spans, allocation) ? CATEGORY_ACTIVATIONS : CATEGORY_GRADIENTS;
    return has_cue(cues, CUE_RECOMPUTATION) && cues->innermost == CUE_FORWARD &&
                   !is_short_lived(allocation)
               ? CATEGORY_ACTIVATIONS
               : CATEGORY_TEMPORARIES;
}

/** A weight that `.half()` or `.to()` soon replaces has a short life, and is no temporary. */
static bool is_replaced_weight(const struct spans *spans, const struct allocation *allocation)
{
    return spans->cues->of[allocation->stack].phase == PHASE_SETUP &&
           has_cue(&spans->cues->of[allocation->freed_stack], CUE_WEIGHTS);
}

/** `phase_end` is the next event at which another phase allocates, or NEVER. */
static enum category by_phase(const struct spans *spans, const struct allocation *allocation,
                              int32_t phase_end)
{
    const struct stack_cues *cues = &spans->cues->of[allocation->stack];
    bool is_short = is_short_lived(allocation);
    bool lasts = !is_short || allocation->released > phase_end;

    switch (allocation->phase) {
    case PHASE_OPTIMIZER:
        return of_optimizer(spans, allocation);
    case PHASE_BACKWARD:
        return of_backward(spans, allocation);
    case PHASE_FORWARD:
        return lasts ? CATEGORY_ACTIVATIONS : CATEGORY_TEMPORARIES;
    case PHASE_DATA:
        return lasts ? CATEGORY_INPUTS : CATEGORY_TEMPORARIES;
    default:
        if (allocation->stack == EMPTY_STACK)
            return CATEGORY_UNKNOWN;
        if (is_short && !is_replaced_weight(spans, allocation))
            return CATEGORY_TEMPORARIES;
        return cues->phase == PHASE_SETUP ? CATEGORY_PARAMETERS : CATEGORY_OTHER;
    }
}

static void judge_each_alone(struct replay *replay, const struct spans *spans)
{
    /* Going backward: the phase of the allocation that comes next, its birth, and its end. */
    enum phase next_phase = PHASE_UNKNOWN;
    int32_t next_born = NEVER, phase_end = NEVER;

    for (size_t i = replay->allocations.count; i-- > 0;) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->is_logged) {
            phase_end = allocation->phase == next_phase ? phase_end : next_born;
            next_phase = allocation->phase;
            next_born = allocation->born;
        }

        enum category named = by_names(spans, allocation);
        set_category(allocation, named ? named : by_phase(spans, allocation, phase_end));
    }
}

/** The kinds of free that the log has, each a size and a place, with what it freed. */
struct known_frees {
    struct intern_table keys;
    VEC(uint8_t) categories; /* CATEGORY_UNKNOWN if they differ. */
};

static void known_frees_deinit(struct known_frees *frees)
{
    intern_deinit(&frees->keys);
    VEC_DEINIT(&frees->categories);
}

static bool is_unknown_and_freed(const struct allocation *allocation)
{
    return allocation->born == LOG_START && allocation->category == CATEGORY_UNKNOWN &&
           allocation->released != NEVER;
}

static struct error *find_known_frees(const struct replay *replay, struct known_frees *frees)
{
    uint32_t id;
    for (size_t i = 0; i < replay->unlogged.count; i++) {
        const struct allocation *old = &replay->allocations.items[replay->unlogged.items[i]];
        uint64_t key[] = {old->requested, old->freed_stack};
        if (!is_unknown_and_freed(old) || old->freed_stack == EMPTY_STACK)
            continue;
        TRY(intern(&frees->keys, KEY_OF(key), &id));
        if (id == frees->categories.count)
            TRY(VEC_PUSH(&frees->categories, CATEGORY_COUNT));
    }

    for (size_t i = 0; frees->categories.count && i < replay->allocations.count; i++) {
        const struct allocation *logged = &replay->allocations.items[i];
        uint64_t key[] = {logged->requested, logged->freed_stack};
        if (!logged->is_logged || !intern_find(&frees->keys, KEY_OF(key), &id))
            continue;
        uint8_t *known = &frees->categories.items[id];
        *known = *known == CATEGORY_COUNT || *known == logged->category ? logged->category
                                                                        : CATEGORY_UNKNOWN;
    }
    return NULL;
}

static enum category by_free(const struct spans *spans, const struct known_frees *frees,
                             const struct allocation *old)
{
    uint32_t id;
    uint64_t key[] = {old->requested, old->freed_stack};
    if (has_cue(&spans->cues->of[old->freed_stack], CUE_ZERO_GRAD))
        return CATEGORY_GRADIENTS;
    if (frees->categories.count && intern_find(&frees->keys, KEY_OF(key), &id) &&
        frees->categories.items[id] != CATEGORY_COUNT)
        return frees->categories.items[id];
    return span_at(&spans->backward_passes, old->released) == 0 ? CATEGORY_ACTIVATIONS
                                                                : CATEGORY_UNKNOWN;
}

/** Memory that is older than the log may show what it is by where it is freed. */
static struct error *judge_by_frees(struct replay *replay, const struct spans *spans)
{
    CLEANUP(known_frees_deinit) struct known_frees frees = {0};
    TRY(find_known_frees(replay, &frees));
    for (size_t i = 0; i < replay->unlogged.count; i++) {
        struct allocation *allocation = &replay->allocations.items[replay->unlogged.items[i]];
        if (is_unknown_and_freed(allocation))
            set_category(allocation, by_free(spans, &frees, allocation));
    }
    return NULL;
}

static void apply_rules(struct replay *replay, const struct cues *cues)
{
    bool has_rules = false;
    for (size_t stack = 0; stack < intern_count(&cues->table->stacks); stack++)
        has_rules |= cues->of[stack].ruled != CATEGORY_UNKNOWN;

    for (size_t i = 0; has_rules && i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        enum category ruled = cues->of[allocation->stack].ruled;
        allocation->category = ruled ? (uint8_t)ruled : allocation->category;
    }
}

struct error *categorize(struct replay *replay, const struct spans *spans)
{
    judge_each_alone(replay, spans);
    TRY(find_workspaces(replay, spans));
    TRY(find_kv_caches(replay, spans));
    TRY(find_model_by_sizes(replay, spans));
    TRY(apply_recorded_categories(replay));
    TRY(judge_by_frees(replay, spans));
    apply_rules(replay, spans->cues);
    return NULL;
}

bool categories_are_inferred(const struct replay *replay)
{
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (!allocation->has_own_category && allocation->category != CATEGORY_UNKNOWN)
            return true;
    }
    return false;
}
