#include "analysis/savings/savings.h"

#include "analysis/whatif/batch.h"

struct savings_finder {
    struct analysis *analysis;
    const struct spans *spans;
    struct arena *arena;
    struct workload workload;
    struct suspects suspects;
    struct heap_view view;
};

static void savings_finder_deinit(struct savings_finder *finder)
{
    workload_deinit(&finder->workload);
    VEC_DEINIT(&finder->suspects.list);
}

/** PyTorch's optimizers name their foreach arithmetic `_multi_tensor_adam` and so on. */
static bool is_foreach_arithmetic(const struct spans *spans, uint32_t stack)
{
    const struct stack_table *table = spans->cues->table;
    struct id_list frames = stack_table_stack(table, stack);
    for (size_t i = 0; spans->cues->of[stack].innermost == CUE_OPTIMIZER_MATH && i < frames.count;
         i++) {
        if (slice_starts_with(stack_table_frame(table, frames.ids[i]).name, "_multi_tensor_"))
            return true;
    }
    return false;
}

/** A suspect's bytes are those at the end of the log, which an earlier OOM may not have had. */
static struct error *weigh_suspects(struct savings_finder *finder, struct owner_names *names)
{
    const struct heap *heap = finder->view.heap;
    size_t site_count = owner_name_count(names);
    AUTO_FREE uint64_t *bytes = NULL;
    TRY(ALLOCATE(&bytes, site_count));
    for (struct block_cursor cursor = {.view = &finder->view}; next_block(&cursor);) {
        struct owner_name owner;
        TRY(name_owner(names, owner_of_block(heap, cursor.segment, cursor.block), &owner));
        if (owner.name < site_count)
            bytes[owner.name] += cursor.block->size;
    }

    for (size_t i = 0; i < finder->suspects.list.count; i++) {
        struct suspect *suspect = &finder->suspects.list.items[i];
        suspect->bytes = MIN(suspect->bytes, bytes[suspect->site]);
    }
    return NULL;
}

static struct error *find_leak(struct savings_finder *finder, struct leaked_memory *ret)
{
    CLEANUP(loop_periods_deinit) struct loop_periods loops = {0};
    TRY(loop_periods_init(&loops, finder->spans));
    TRY(find_leaks(finder->analysis, &loops, &finder->suspects));
    if (!finder->suspects.list.count)
        return NULL;

    struct owner_names *names;
    TRY(analysis_names(finder->analysis, BY_SITE, &names));
    TRY(weigh_suspects(finder, names));

    const struct suspect *largest = finder->suspects.list.items;
    for (size_t i = 0; i < finder->suspects.list.count; i++) {
        const struct suspect *suspect = &finder->suspects.list.items[i];
        largest = suspect->bytes > largest->bytes ? suspect : largest;
        ret->bytes += suspect->bytes;
        ret->bytes_per_step += (uint64_t)suspect->bytes_per_step;
        ret->site_count++;
    }
    return arena_copy_text(finder->arena, owner_text(names, largest->site), &ret->largest_site);
}

/** Whether a backward pass has ever used what the view's forward pass keeps, by its stacks. */
static struct error *find_whether_trained(const struct savings_finder *finder, bool *ret)
{
    const struct replay *replay = finder->spans->replay;
    AUTO_FREE bool *is_saved = NULL; /* By stack. */
    TRY(ALLOCATE(&is_saved, intern_count(&replay->snapshot->stacks.stacks)));
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        is_saved[allocation->stack] =
            is_saved[allocation->stack] || is_saved_for_backward(finder->spans, allocation);
    }

    uint64_t saved = 0, other = 0;
    for (struct block_cursor cursor = {.view = &finder->view}; next_block(&cursor);) {
        const struct allocation *allocation = block_allocation(finder->view.heap, cursor.block);
        if (allocation && allocation->category == CATEGORY_ACTIVATIONS)
            *(is_saved[allocation->stack] ? &saved : &other) += allocation->size;
    }
    *ret =
        saved > other || span_at(&finder->spans->backward_passes, finder->view.event) != NO_INDEX;
    return NULL;
}

static void weigh_blocks(const struct savings_finder *finder, struct savings *ret)
{
    const struct replay *replay = finder->spans->replay;
    const struct request *requests = finder->workload.requests.items;
    for (struct block_cursor cursor = {.view = &finder->view}; next_block(&cursor);) {
        const struct allocation *allocation = block_allocation(finder->view.heap, cursor.block);
        if (!allocation)
            continue;
        ret->categories[allocation->category] += allocation->size;
        ret->scaling +=
            requests[allocation - replay->allocations.items].scales ? allocation->size : 0;
        if (is_foreach_arithmetic(finder->spans, allocation->stack))
            ret->optimizer_temporaries += allocation->size;
    }
    if (finder->workload.final_oom == NEVER)
        return;

    const struct event *oom = &replay->events[finder->workload.final_oom];
    ret->scaling += VEC_LAST(&finder->workload.requests).scales ? oom->size : 0;
    ret->optimizer_temporaries += is_foreach_arithmetic(finder->spans, oom->stack) ? oom->size : 0;
}

/** That of the request, or else that of the allocation before it. */
static enum phase phase_at(const struct spans *spans, int32_t event)
{
    const struct replay *replay = spans->replay;
    enum phase named = spans->cues->of[replay->events[event].stack].phase;
    if (span_at(&spans->backward_passes, event) != NO_INDEX)
        return PHASE_BACKWARD;
    for (; named == PHASE_UNKNOWN && event >= 0; event--) {
        uint32_t index = replay->allocation_of_event[event];
        if (index != NO_INDEX && replay->allocations.items[index].born == event)
            return replay->allocations.items[index].phase;
    }
    return named;
}

/** A late log may begin in any step, so it does not tell. */
static enum first_step_part find_first_step_part(const struct spans *spans, int32_t event)
{
    size_t passes_done = span_from(&spans->backward_passes, event);
    uint32_t step = span_until(&spans->step_spans, event);
    if (!replay_is_complete(spans->replay) || (step != NO_INDEX && step > 0))
        return PAST_FIRST_STEP;

    enum phase phase = phase_at(spans, event);
    if (phase == PHASE_OPTIMIZER)
        return IN_FIRST_OPTIMIZER_STEP;
    if (passes_done)
        return PAST_FIRST_STEP;
    return phase == PHASE_FORWARD    ? IN_FIRST_FORWARD
           : phase == PHASE_BACKWARD ? IN_FIRST_BACKWARD
                                     : PAST_FIRST_STEP;
}

static bool has_oom(const struct spans *spans, uint32_t step)
{
    struct span span = spans->step_spans.list.items[step];
    const struct replay *replay = spans->replay;
    for (int32_t event = MAX(span.first, 0); event <= span.last && event < replay->event_count;
         event++) {
        if (replay->events[event].action == ACTION_OOM)
            return true;
    }
    return false;
}

static bool is_in_inference(const struct spans *spans, int32_t event)
{
    uint32_t step = span_until(&spans->step_spans, event);
    if (step == NO_INDEX)
        return false;

    /* A step that an OOM cut short had no chance to show a backward pass. */
    uint32_t loop = spans->steps.items[step].loop;
    if (spans->loops.items[loop].kind != LOOP_INFERENCE)
        return false;
    if (spans->steps.items[step].is_finished && !has_oom(spans, step))
        return true;
    while (step-- > 0 && spans->steps.items[step].loop == loop) {
        if (!has_oom(spans, step))
            return true;
    }
    return false;
}

struct error *find_savings(struct analysis *analysis, struct analysed_device *device, int32_t event,
                           struct arena *arena, struct savings *ret)
{
    bool is_oom = event != LOG_START && event < device->replay.event_count &&
                  device->replay.events[event].action == ACTION_OOM;
    TRY(analysis_categorize(analysis));
    const struct spans *spans = device->spans;
    CLEANUP(savings_finder_deinit) struct savings_finder finder = {analysis, spans, .arena = arena};
    TRY(workload_init(&finder.workload, device, is_oom ? event : NEVER));
    TRY(mark_scaling_requests(&finder.workload, spans, 1));
    TRY(view_device_heap(analysis, device, event, &finder.view));

    *ret = (struct savings){
        finder.workload.platform,
        finder.view.totals.allocated,
        .has_backward_pass = spans->backward_passes.list.count,
        .is_inference = is_in_inference(spans, event),
        .first_step = is_oom ? find_first_step_part(spans, event) : PAST_FIRST_STEP,
    };
    weigh_blocks(&finder, ret);
    TRY(find_whether_trained(&finder, &ret->is_trained));
    TRY(find_layer_calls(analysis, spans, &finder.view, arena, &ret->layers));
    if (is_oom) {
        TRY(find_leak(&finder, &ret->leak));
        TRY(find_stale_site_at(analysis, spans, &finder.suspects, event, arena, &ret->stale));
    }
    return find_best_setting(&finder.workload, arena, &ret->runs, &ret->setting);
}
