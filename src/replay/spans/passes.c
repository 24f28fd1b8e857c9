/*
 * Finds the backward passes and the optimizer's steps. Autograd runs on threads of its own, so with
 * Python stacks a backward pass has no frames, or those of a hook, which begin nowhere in the job.
 */
#include "replay/spans/finder.h"

struct walk {
    struct span_finder *finder;
    bool empty_stack_tells; /* Other allocations have stacks, and this is no profiler's trace. */
    bool is_in_backward;
    uint32_t main_root;    /* Of the last stack outside the backward pass. */
    int32_t checked_until; /* The stackless allocations before it are no backward pass. */
};

static bool log_has_stacks(const struct replay *replay)
{
    for (int32_t i = 0; i < replay->event_count; i++) {
        if (replay->events[i].action == ACTION_ALLOC && replay->events[i].stack != EMPTY_STACK)
            return true;
    }
    return false;
}

/** Whether the stackless allocations from `first` on free older memory, as a backward pass does. */
static bool begins_backward(struct walk *walk, int32_t first)
{
    const struct replay *replay = walk->finder->replay;
    if (!walk->empty_stack_tells || first < walk->checked_until)
        return false;

    int32_t event = first;
    for (; event < replay->event_count; event++) {
        const struct allocation *released = released_at(walk->finder, event);
        if (released && released->born < first && released->freed_stack == EMPTY_STACK)
            return true;
        if (made_at(walk->finder, event) && replay->events[event].stack != EMPTY_STACK)
            break;
    }
    walk->checked_until = event;
    return false;
}

static bool continues_backward(const struct walk *walk, uint32_t stack)
{
    const struct stack_cues *cues = &walk->finder->cues->of[stack];
    return stack == EMPTY_STACK || cues->phase == PHASE_BACKWARD ||
           (cues->root != walk->main_root && !has_cue(cues, CUE_ENTRY));
}

static enum phase phase_at(struct walk *walk, int32_t event)
{
    uint32_t stack = walk->finder->replay->events[event].stack;
    if (stack == EMPTY_STACK && !walk->empty_stack_tells)
        return PHASE_UNKNOWN;
    if (walk->is_in_backward ? continues_backward(walk, stack)
                             : stack == EMPTY_STACK && begins_backward(walk, event))
        return PHASE_BACKWARD;
    return walk->finder->cues->of[stack].phase;
}

/** Takes in the frees that follow a pass's last allocation and still belong to it. */
static void extend_backward_pass(const struct walk *walk, struct span *pass)
{
    const struct span_finder *finder = walk->finder;
    const struct span_list *updates = &finder->spans->optimizer_steps;
    size_t update = span_from(updates, pass->last);
    bool has_update =
        update < updates->list.count && updates->list.items[update].first > pass->last;
    int32_t limit = has_update ? updates->list.items[update].first : finder->replay->event_count;

    int32_t event = pass->last + 1;
    for (; event < limit && !made_at(finder, event); event++) {
        const struct allocation *released = released_at(finder, event);
        if (released && !continues_backward(walk, released->freed_stack))
            break;
    }

    /* Frees without stacks may be those of zero_grad(), unless the optimizer is yet to come. */
    if (finder->replay->has_free_stacks || (has_update && event == limit) ||
        (event < limit && cues_at(finder, event)->phase == PHASE_OPTIMIZER))
        pass->last = event - 1;
}

static struct error *follow_backward(struct walk *walk, int32_t event, enum phase phase)
{
    struct span_list *passes = &walk->finder->spans->backward_passes;
    const struct stack_cues *cues = cues_at(walk->finder, event);
    if (phase == PHASE_BACKWARD) {
        if (!walk->is_in_backward)
            TRY(VEC_PUSH(&passes->list, (struct span){event, event}));
        VEC_LAST(&passes->list).last = event;
        walk->is_in_backward = true;
        return NULL;
    }

    /* Another thread may load the next batch meanwhile. */
    if (phase == PHASE_DATA && cues->root != walk->main_root && walk->main_root)
        return NULL;
    if (walk->is_in_backward)
        extend_backward_pass(walk, &VEC_LAST(&passes->list));
    walk->is_in_backward = false;
    walk->main_root = cues->root ? cues->root : walk->main_root;
    return NULL;
}

static struct error *find_backward_passes(struct span_finder *finder)
{
    const struct replay *replay = finder->replay;
    struct walk walk = {finder, .empty_stack_tells = replay->has_layout && log_has_stacks(replay)};
    for (size_t i = 0; i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (!allocation->is_logged) {
            allocation->phase = (uint8_t)finder->cues->of[allocation->stack].phase;
            continue;
        }
        allocation->phase = (uint8_t)phase_at(&walk, allocation->born);
        TRY(follow_backward(&walk, allocation->born, allocation->phase));
        if (allocation->phase == PHASE_OPTIMIZER)
            TRY(VEC_PUSH(&finder->optimizer_events, allocation->born));
    }

    if (walk.is_in_backward)
        extend_backward_pass(&walk, &VEC_LAST(&finder->spans->backward_passes.list));
    return NULL;
}

static struct error *add_optimizer_step(struct span_list *updates, struct span events)
{
    if (!updates->list.count || VEC_LAST(&updates->list).last < events.first - 1)
        return VEC_PUSH(&updates->list, events);
    VEC_LAST(&updates->list).last = MAX(VEC_LAST(&updates->list).last, events.last);
    return NULL;
}

static struct error *find_annotated_optimizer_steps(struct span_finder *finder)
{
    struct spans *spans = finder->spans;
    for (size_t i = 0; i < spans->annotations.count; i++) {
        const struct annotation_range *range = &spans->annotations.items[i];
        if (range->events.last >= 0 &&
            slice_starts_with(snapshot_string(finder->replay->snapshot, range->name),
                              "Optimizer.step#"))
            TRY(add_optimizer_step(&spans->optimizer_steps, range->events));
    }
    finder->has_annotated_optimizer = spans->optimizer_steps.list.count;
    return NULL;
}

/** An optimizer's allocations from `first` on, with its last frees. */
static struct span optimizer_run(const struct span_finder *finder, int32_t first)
{
    struct span run = {first, first};
    for (int32_t event = first; event < finder->replay->event_count; event++) {
        const struct allocation *made = made_at(finder, event);
        const struct stack_cues *cues = cues_at(finder, event);
        if (made && made->phase != PHASE_OPTIMIZER)
            break;
        if (cues->phase == PHASE_OPTIMIZER && !has_cue(cues, CUE_ZERO_GRAD))
            run.last = event;
    }
    return run;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->last, b->last);
}

/** Annotations came with PyTorch 2.5, and cover only the thread that began the recording. */
static struct error *add_other_optimizer_steps(struct span_finder *finder)
{
    struct span_list *updates = &finder->spans->optimizer_steps;
    AUTO_FREE struct span_list all = {0};
    TRY(VEC_APPEND(&all.list, &updates->list));
    int32_t last = LOG_START;
    for (size_t i = 0; i < finder->optimizer_events.count; i++) {
        if (finder->optimizer_events.items[i] > last) {
            TRY(VEC_PUSH(&all.list, optimizer_run(finder, finder->optimizer_events.items[i])));
            last = VEC_LAST(&all.list).last;
        }
    }

    VEC_SORT(&all.list, compare_spans);
    updates->list.count = 0;
    for (size_t i = 0; i < all.list.count; i++)
        TRY(add_optimizer_step(updates, all.list.items[i]));
    return NULL;
}

struct error *find_passes(struct span_finder *finder)
{
    TRY(find_annotated_optimizer_steps(finder));
    TRY(find_backward_passes(finder));
    return add_other_optimizer_steps(finder);
}
