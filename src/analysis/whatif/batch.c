/*
 * What a pass allocates scales with the batch, except for what has the shape of a weight: its cast,
 * and its gradient. A log has only sizes, and those of weights and activations often coincide. So
 * each pass is taken to have as many of them as the model has such weights, and no more.
 */
#include "analysis/whatif/batch.h"

enum {
    MOST_PARTS = 4
};

struct weight_size {
    uint64_t weights; /* Of this size. */
    uint64_t casts;   /* The weights of twice this size. */
    uint64_t forward_count;

    /* In the present pass. */
    uint64_t gradients;
    uint64_t candidates[2], seen[2]; /* By whether they are short-lived. */
};

/** A request that may scale, and whose size is that of a weight or of its cast. */
struct candidate {
    uint32_t request, size;
    bool is_short_lived;
};

struct batch_finder {
    struct workload *workload;
    const struct spans *spans;
    uint64_t batch;
    struct intern_table size_ids;
    VEC(struct weight_size) sizes;
    bool has_casts;
    struct intern_table pass_sizes; /* Of all that is made for a forward pass. */

    enum phase phase; /* Of the present pass. */
    uint32_t step;
    VEC(struct candidate) candidates;
};

static void batch_finder_deinit(struct batch_finder *finder)
{
    intern_deinit(&finder->size_ids);
    intern_deinit(&finder->pass_sizes);
    VEC_DEINIT(&finder->sizes);
    VEC_DEINIT(&finder->candidates);
}

static struct error *count_size(struct batch_finder *finder, uint64_t size, bool is_cast)
{
    uint32_t id;
    TRY(intern(&finder->size_ids, KEY_OF(size), &id));
    if (id == finder->sizes.count)
        TRY(VEC_PUSH(&finder->sizes, (struct weight_size){0}));
    finder->sizes.items[id].weights += !is_cast;
    finder->sizes.items[id].casts += is_cast;
    return NULL;
}

/** Frozen weights that are older than the log have no category. */
static bool may_be_weight(const struct allocation *allocation)
{
    return allocation->category == CATEGORY_PARAMETERS ||
           (allocation->category == CATEGORY_UNKNOWN && allocation->born == LOG_START);
}

/** `ret` is an index of `sizes`. */
static bool find_size(const struct batch_finder *finder, uint64_t size, uint32_t *ret)
{
    return finder->sizes.items && intern_find(&finder->size_ids, KEY_OF(size), ret);
}

static struct error *find_weights(struct batch_finder *finder)
{
    const struct replay *replay = finder->workload->replay;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (!may_be_weight(allocation))
            continue;
        TRY(count_size(finder, allocation->requested, false));
        TRY(count_size(finder, allocation->requested / 2, true));
    }
    return NULL;
}

/** Under autocast, the forward pass has a half-sized copy of most weights. */
static bool find_casts(struct batch_finder *finder)
{
    const struct replay *replay = finder->workload->replay;
    uint32_t id;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->phase == PHASE_FORWARD && find_size(finder, allocation->requested, &id))
            finder->sizes.items[id].forward_count++;
    }

    size_t sizes = 0, halved = 0;
    for (size_t i = 0; i < finder->sizes.count; i++) {
        sizes += finder->sizes.items[i].casts > 0;
        halved += finder->sizes.items[i].casts && finder->sizes.items[i].forward_count;
    }
    return halved * 2 > sizes;
}

static bool may_scale(const struct allocation *allocation)
{
    switch (allocation->category) {
    case CATEGORY_ACTIVATIONS:
    case CATEGORY_INPUTS:
        return true;
    case CATEGORY_TEMPORARIES:
    case CATEGORY_KV_CACHE:
        return allocation->phase != PHASE_OPTIMIZER && allocation->phase != PHASE_SETUP;
    case CATEGORY_OTHER: /* In a pass, that is a workspace. */
        return allocation->phase == PHASE_OTHER;
    default:
        return false;
    }
}

/**
 * The gradient of an activation has its shape, in the same or another precision, or is one of a few
 * parts of it. Any other temporary of a backward pass is a kernel's workspace.
 */
static bool is_backward_workspace(const struct batch_finder *finder,
                                  const struct allocation *allocation)
{
    if (allocation->phase != PHASE_BACKWARD || allocation->category != CATEGORY_TEMPORARIES ||
        !intern_count(&finder->pass_sizes))
        return false;

    uint32_t id;
    for (uint64_t factor = 1; factor <= MOST_PARTS; factor++) {
        uint64_t larger = allocation->requested * factor, smaller = allocation->requested / factor;
        if (intern_find(&finder->pass_sizes, KEY_OF(larger), &id) ||
            intern_find(&finder->pass_sizes, KEY_OF(smaller), &id))
            return false;
    }
    return true;
}

/** How many of a size's candidates in the present pass have the shape of a weight. */
static uint64_t count_like_weights(const struct batch_finder *finder,
                                   const struct weight_size *size)
{
    uint64_t casts = finder->has_casts ? size->casts : 0;
    if (finder->phase == PHASE_FORWARD)
        return casts;
    if (finder->phase == PHASE_BACKWARD)
        return casts + size->weights - MIN(size->weights, size->gradients);
    return finder->phase == PHASE_OTHER &&
                   size->candidates[0] + size->candidates[1] >= size->weights
               ? size->weights
               : 0;
}

/** A cast is kept for the backward pass, so those that last come first. Layers repeat, so they are
 * spread evenly over the pass. */
static bool is_like_weight(const struct batch_finder *finder, struct weight_size *size,
                           bool is_short_lived)
{
    uint64_t wanted = count_like_weights(finder, size), count = size->candidates[is_short_lived];
    wanted -= is_short_lived ? MIN(wanted, size->candidates[0]) : 0;
    return size->seen[is_short_lived]++ * MIN(wanted, count) % count < wanted;
}

static void end_pass(struct batch_finder *finder)
{
    for (size_t i = 0; i < finder->candidates.count; i++) {
        struct candidate candidate = finder->candidates.items[i];
        if (candidate.request != NO_INDEX &&
            is_like_weight(finder, &finder->sizes.items[candidate.size], candidate.is_short_lived))
            finder->workload->requests.items[candidate.request].scales = false;
    }
    for (; finder->candidates.count; finder->candidates.count--) {
        struct weight_size *size = &finder->sizes.items[VEC_LAST(&finder->candidates).size];
        *size = (struct weight_size){.weights = size->weights, .casts = size->casts};
    }
}

static struct error *add_to_pass(struct batch_finder *finder, uint32_t index,
                                 const struct allocation *allocation)
{
    uint32_t step = allocation_step(finder->spans, allocation), id;
    if (allocation->phase != finder->phase || step != finder->step)
        end_pass(finder);
    finder->phase = allocation->phase;
    finder->step = step;

    if (allocation->phase == PHASE_FORWARD || allocation->phase == PHASE_DATA)
        TRY(intern_repeated(&finder->pass_sizes, KEY_OF(allocation->requested), &id));
    bool scales = may_scale(allocation) && !is_backward_workspace(finder, allocation) &&
                  allocation->requested % finder->batch == 0;
    bool is_gradient = allocation->category == CATEGORY_GRADIENTS;
    finder->workload->requests.items[index].scales = scales;
    if ((!scales && !is_gradient) || !find_size(finder, allocation->requested, &id))
        return NULL;

    bool is_short_lived = allocation->category == CATEGORY_TEMPORARIES;
    finder->sizes.items[id].candidates[is_short_lived] += scales;
    finder->sizes.items[id].gradients += is_gradient;
    return VEC_PUSH(&finder->candidates,
                    (struct candidate){scales ? index : NO_INDEX, id, is_short_lived});
}

/** A failed request is taken to be of the pass that it came in. Its size is rounded. */
static void mark_failed_request(const struct batch_finder *finder, const struct call *call)
{
    struct request *request = &finder->workload->requests.items[call->subject];
    enum phase phase = finder->spans->cues->of[call_stack(finder->workload, call)].phase;
    phase = phase == PHASE_UNKNOWN ? finder->phase : phase;

    uint32_t id;
    bool has_weight_size = find_size(finder, request->size, &id) &&
                           (finder->has_casts || finder->sizes.items[id].weights);
    request->scales = !has_weight_size &&
                      (phase == PHASE_DATA || phase == PHASE_FORWARD || phase == PHASE_BACKWARD);
}

struct error *mark_scaling_requests(struct workload *workload, const struct spans *spans,
                                    uint64_t batch)
{
    const struct replay *replay = workload->replay;
    if (!spans->calls.list.count && !spans->backward_passes.list.count)
        return NULL;

    CLEANUP(batch_finder_deinit) struct batch_finder finder = {workload, spans, .batch = batch};
    TRY(find_weights(&finder));
    finder.has_casts = find_casts(&finder);

    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        struct allocation old = replay->allocations.items[i];
        old.phase = old.category == CATEGORY_ACTIVATIONS ? PHASE_FORWARD : PHASE_DATA;
        if (old.born == LOG_START)
            TRY(add_to_pass(&finder, i, &old));
    }
    for (size_t i = 0; i < workload->calls.count; i++) {
        const struct call *call = &workload->calls.items[i];
        if (call->kind == CALL_ALLOCATE)
            TRY(add_to_pass(&finder, call->subject, &replay->allocations.items[call->subject]));
        else if (call->kind == CALL_FAILED)
            mark_failed_request(&finder, call);
    }
    end_pass(&finder);
    return NULL;
}
