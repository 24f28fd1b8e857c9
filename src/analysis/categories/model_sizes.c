/*
 * Finds the parameters and the optimizer's state that no stack names. Each parameter has the size
 * of its gradient, and the state comes in the same number of copies for all of them. Blocks of one
 * size cannot be told apart, so this gets the sums right, but may swap two such blocks.
 */
#include "analysis/categories/evidence.h"

enum {
    MOST_STATE_COPIES = 3,
    STRAY_SHARE = 100, /* Sizes with one byte in so many may disagree with the rest. */
};

/** What is known of the blocks with one requested size. */
struct size_use {
    uint64_t size;
    uint32_t trained; /* The most gradients that one pass makes. */
    uint32_t pass, in_pass;
    uint32_t parameters, state, spare; /* The lasting ones; a spare one has none yet. */
    uint32_t to_give;
    struct allocation *newest_state;
    uint32_t unreplaced; /* Parameters that the optimizer has freed, with no successor yet. */
};

struct matcher {
    struct replay *replay;
    const struct spans *spans;
    struct intern_table sizes;
    VEC(struct size_use) uses;
    VEC(struct allocation *) lasting; /* Those that live from before the first backward pass on. */
    bool has_new_state; /* An optimizer was seen to make its state for the first time. */
};

static void matcher_deinit(struct matcher *matcher)
{
    intern_deinit(&matcher->sizes);
    VEC_DEINIT(&matcher->uses);
    VEC_DEINIT(&matcher->lasting);
}

/** NULL if no lasting block has the size. */
static struct size_use *use_of(const struct matcher *matcher, const struct allocation *allocation)
{
    uint32_t id;
    return intern_find(&matcher->sizes, KEY_OF(allocation->requested), &id)
               ? &matcher->uses.items[id]
               : NULL;
}

static bool is_replaced_by_optimizer(const struct spans *spans, const struct allocation *allocation)
{
    return span_at(&spans->optimizer_steps, allocation->released) != NO_INDEX;
}

static bool is_lasting(const struct spans *spans, const struct allocation *allocation)
{
    struct span first = spans->backward_passes.list.items[0];
    struct span last = VEC_LAST(&spans->backward_passes.list);
    return allocation->born < first.first && allocation->released > first.last &&
           (allocation->released > last.last || is_replaced_by_optimizer(spans, allocation)) &&
           !has_cue(&spans->cues->of[allocation->freed_stack], CUE_ZERO_GRAD);
}

static bool is_spare(const struct allocation *allocation)
{
    return allocation->category == CATEGORY_UNKNOWN || allocation->category == CATEGORY_OTHER;
}

static struct error *find_lasting(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->replay->allocations.count; i++) {
        struct allocation *allocation = &matcher->replay->allocations.items[i];
        if (!is_lasting(matcher->spans, allocation))
            continue;

        uint32_t id;
        TRY(VEC_PUSH(&matcher->lasting, allocation));
        TRY(intern(&matcher->sizes, KEY_OF(allocation->requested), &id));
        if (id == matcher->uses.count)
            TRY(VEC_PUSH(&matcher->uses, (struct size_use){.size = allocation->requested}));
        struct size_use *use = &matcher->uses.items[id];
        use->parameters += allocation->category == CATEGORY_PARAMETERS;
        use->state += allocation->category == CATEGORY_OPTIMIZER_STATE;
        use->spare += is_spare(allocation);
    }
    return NULL;
}

static void count_trained(struct size_use *use, uint32_t pass)
{
    use->in_pass = use->pass == pass ? use->in_pass + 1 : 1;
    use->pass = pass;
    use->trained = MAX(use->trained, use->in_pass);
}

/** Where the log ends within a pass, what has no lasting block's size is yet to be freed. */
static void count_gradients(struct matcher *matcher)
{
    const struct span_list *passes = &matcher->spans->backward_passes;
    for (size_t i = 0; i < matcher->replay->allocations.count; i++) {
        struct allocation *allocation = &matcher->replay->allocations.items[i];
        uint32_t pass = allocation->category == CATEGORY_GRADIENTS
                            ? span_at(passes, allocation->born)
                            : NO_INDEX;
        if (pass == NO_INDEX)
            continue;

        const struct stack_cues *cues = &matcher->spans->cues->of[allocation->stack];
        struct size_use *use = use_of(matcher, allocation);
        if (use)
            count_trained(use, pass + 1);
        else if (passes->list.items[pass].last == matcher->replay->event_count - 1 &&
                 matcher->lasting.count && !has_cue(cues, CUE_GRADIENT_REDUCTION))
            set_category(allocation, CATEGORY_TEMPORARIES);
    }
}

/** A foreach optimizer holds one temporary for each parameter, all at once. */
static void count_temporaries(struct matcher *matcher, struct span optimizer_step)
{
    const struct replay *replay = matcher->replay;
    int32_t first = NEVER, last = LOG_START, first_free = NEVER;
    uint32_t stack = EMPTY_STACK;
    for (int32_t event = optimizer_step.last; event >= optimizer_step.first; event--) {
        uint32_t own = replay->events[event].stack;
        if (replay->events[event].action != ACTION_ALLOC || (stack && own != stack) ||
            matcher->spans->cues->of[own].innermost != CUE_OPTIMIZER_MATH)
            continue;
        stack = own;
        first = event;
        last = MAX(last, event);
        first_free =
            MIN(first_free, replay->allocations.items[replay->allocation_of_event[event]].released);
    }

    for (int32_t event = first; first_free > last && event <= last; event++) {
        if (replay->events[event].action != ACTION_ALLOC || replay->events[event].stack != stack)
            continue;
        struct size_use *use =
            use_of(matcher, &replay->allocations.items[replay->allocation_of_event[event]]);
        if (use)
            count_trained(use, 1);
    }
}

/** Whether the counts of nearly all trained blocks are multiples of `copies`. */
static bool come_in_copies(const struct matcher *matcher, uint32_t copies)
{
    uint64_t all = 0, odd = 0;
    for (size_t i = 0; i < matcher->uses.count; i++) {
        const struct size_use *use = &matcher->uses.items[i];
        all += use->size * use->trained;
        odd += use->trained % copies ? use->size * use->trained : 0;
    }
    return odd <= all / STRAY_SHARE;
}

/**
 * A gradient that is added to an older one is a temporary of its parameter's size. The lasting
 * blocks of those sizes then come in copies: parameters, gradients and any state.
 */
static void count_by_copies(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->replay->allocations.count; i++) {
        const struct allocation *allocation = &matcher->replay->allocations.items[i];
        struct size_use *use =
            allocation->phase == PHASE_BACKWARD ? use_of(matcher, allocation) : NULL;
        if (use)
            use->trained = use->parameters + use->state + use->spare;
    }

    uint32_t copies = 2 + MOST_STATE_COPIES;
    while (!come_in_copies(matcher, copies))
        copies--;
    for (size_t i = 0; i < matcher->uses.count; i++)
        matcher->uses.items[i].trained = copies > 1 ? matcher->uses.items[i].trained / copies : 0;
}

static bool knows_trained(const struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->uses.count; i++) {
        if (matcher->uses.items[i].trained)
            return true;
    }
    return false;
}

/** Gives a category to as many more blocks of each size as `to_give` says, of those that `may`. */
static void give(struct matcher *matcher, enum category category,
                 bool (*may)(const struct spans *, const struct allocation *))
{
    for (size_t i = 0; i < matcher->lasting.count; i++) {
        struct allocation *allocation = matcher->lasting.items[i];
        struct size_use *use = use_of(matcher, allocation);
        if (!use || !use->to_give || !may(matcher->spans, allocation))
            continue;

        use->to_give--;
        use->spare -= is_spare(allocation);
        use->parameters += category == CATEGORY_PARAMETERS;
        use->state += category == CATEGORY_OPTIMIZER_STATE;
        set_category(allocation, category);
    }
}

static bool is_spare_and_kept(const struct spans *spans, const struct allocation *allocation)
{
    return is_spare(allocation) && !is_replaced_by_optimizer(spans, allocation);
}

static bool is_spare_and_replaced(const struct spans *spans, const struct allocation *allocation)
{
    return is_spare(allocation) && is_replaced_by_optimizer(spans, allocation);
}

/** A weight that the first forward pass moved to the device, or made. */
static bool is_kept_from_forward(const struct spans *spans, const struct allocation *allocation)
{
    return allocation->category == CATEGORY_ACTIVATIONS && spans->backward_passes.list.count > 1 &&
           allocation->released == NEVER;
}

static void give_parameters(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->uses.count; i++) {
        struct size_use *use = &matcher->uses.items[i];
        use->to_give = use->trained - MIN(use->parameters, use->trained);
    }
    give(matcher, CATEGORY_PARAMETERS, is_spare_and_kept);
    give(matcher, CATEGORY_PARAMETERS, is_spare_and_replaced);
    give(matcher, CATEGORY_PARAMETERS, is_kept_from_forward);
}

static void give_replaced_state(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->uses.count; i++)
        matcher->uses.items[i].to_give = UINT32_MAX;
    give(matcher, CATEGORY_OPTIMIZER_STATE, is_spare_and_replaced);
}

static uint32_t trained_parameters(const struct size_use *use)
{
    return MIN(use->trained, use->parameters);
}

/** How many spare copies there are of nearly all trained parameters. */
static uint32_t count_spare_copies(const struct matcher *matcher)
{
    for (uint32_t copies = 0; copies <= MOST_STATE_COPIES + 1; copies++) {
        uint64_t all = 0, lacking = 0;
        for (size_t i = 0; i < matcher->uses.count; i++) {
            const struct size_use *use = &matcher->uses.items[i];
            uint64_t bytes = use->size * trained_parameters(use);
            all += bytes;
            lacking += use->spare < (uint64_t)(copies + 1) * trained_parameters(use) ? bytes : 0;
        }
        if (!all || lacking > all / STRAY_SHARE)
            return copies;
    }
    return 0;
}

static void give_copies(struct matcher *matcher, enum category category, uint32_t copies)
{
    for (size_t i = 0; i < matcher->uses.count; i++)
        matcher->uses.items[i].to_give = copies * trained_parameters(&matcher->uses.items[i]);
    give(matcher, category, is_spare_and_kept);
}

/** DDP can keep all gradients in its buckets, which have other sizes. */
static bool may_have_buckets(const struct matcher *matcher)
{
    uint64_t parameters = 0, others = 0;
    for (size_t i = 0; i < matcher->lasting.count; i++) {
        const struct allocation *allocation = matcher->lasting.items[i];
        const struct size_use *use = use_of(matcher, allocation);
        if (use && use->trained)
            parameters += allocation->category == CATEGORY_PARAMETERS ? allocation->requested : 0;
        else if (is_spare(allocation) || allocation->category == CATEGORY_COMMUNICATION)
            others += allocation->requested;
    }
    return others >= parameters / 2;
}

/** A parameter that an optimizer replaces passes its category on to the newest block of its size.
 */
static void follow_optimizer_step(struct matcher *matcher, struct span events)
{
    const struct replay *replay = matcher->replay;
    for (int32_t event = events.first; event <= events.last; event++) {
        uint32_t index = replay->allocation_of_event[event];
        struct allocation *allocation =
            index == NO_INDEX ? NULL : &replay->allocations.items[index];
        if (!allocation || (allocation->category != CATEGORY_OPTIMIZER_STATE &&
                            allocation->category != CATEGORY_PARAMETERS))
            continue;

        struct size_use *use = use_of(matcher, allocation);
        if (!use)
            continue;
        if (allocation->born == event) {
            use->newest_state = allocation;
            matcher->has_new_state |= use->trained && !use->state;
        }
        use->unreplaced +=
            allocation->released == event && allocation->category == CATEGORY_PARAMETERS;
        if (use->unreplaced && use->newest_state && use->newest_state->born >= events.first) {
            set_category(use->newest_state, CATEGORY_PARAMETERS);
            use->newest_state = NULL;
            use->unreplaced--;
        }
    }
}

/** Otherwise further copies are as likely those of another model. */
static bool has_older_state(const struct matcher *matcher)
{
    const struct replay *replay = matcher->replay;
    for (size_t i = 0; i < matcher->lasting.count; i++) {
        const struct allocation *allocation = matcher->lasting.items[i];
        if (allocation->category == CATEGORY_OPTIMIZER_STATE && allocation->stack != EMPTY_STACK)
            return false;
    }

    bool has_optimizer = matcher->spans->optimizer_steps.list.count;
    for (int32_t i = 0; i < replay->event_count && !has_optimizer; i++)
        has_optimizer = has_cue(&matcher->spans->cues->of[replay->events[i].stack], CUE_ZERO_GRAD);
    return has_optimizer && !matcher->has_new_state;
}

struct error *find_model_by_sizes(struct replay *replay, const struct spans *spans)
{
    if (!spans->backward_passes.list.count)
        return NULL;

    const struct span_list *updates = &spans->optimizer_steps;
    CLEANUP(matcher_deinit) struct matcher matcher = {replay, .spans = spans};
    TRY(find_lasting(&matcher));
    count_gradients(&matcher);
    bool has_older_gradients = !knows_trained(&matcher);
    size_t update = span_from(updates, spans->backward_passes.list.items[0].last);
    if (has_older_gradients && update < updates->list.count)
        count_temporaries(&matcher, updates->list.items[update]);
    if (!knows_trained(&matcher))
        count_by_copies(&matcher);

    give_parameters(&matcher);
    give_replaced_state(&matcher);
    for (size_t i = 0; i < updates->list.count; i++)
        follow_optimizer_step(&matcher, updates->list.items[i]);

    if (has_older_gradients && !may_have_buckets(&matcher))
        give_copies(&matcher, CATEGORY_GRADIENTS, MIN(count_spare_copies(&matcher), 1U));
    uint32_t copies = count_spare_copies(&matcher);
    if (copies <= MOST_STATE_COPIES && has_older_state(&matcher))
        give_copies(&matcher, CATEGORY_OPTIMIZER_STATE, copies);
    return NULL;
}
