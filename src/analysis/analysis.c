#include "analysis/analysis.h"

#include "analysis/categories/categorize.h"
#include "replay/early_pairing.h"
#include "replay/log_notes.h"

static struct error *find_user_code(struct analysis *analysis)
{
    struct stack_options *stacks = &analysis->query.stacks;
    struct slice *package = &stacks->user_code.package;
    if (patterns_are_empty(&stacks->user_code.patterns))
        TRY(find_user_package(&analysis->snapshot->stacks, package));

    bool shows_user_code =
        !stacks->is_for_export || stacks->frames == FRAMES_USER || stacks->frames == FRAMES_COMPACT;
    if (!package->length || !shows_user_code)
        return NULL;

    return ADD_NOTE(analysis->notes,
                    "the job runs from the installed package %.*s, so that is your code; choose "
                    "other files with --user-code",
                    (int)MIN(package->length, (size_t)100), package->data);
}

static enum granularity coarsest_granularity(const struct query *query)
{
    enum granularity coarsest = query->stacks.granularity;
    for (enum dimension dimension = 0; dimension < BY_CATEGORY; dimension++) {
        if (query_uses(query, dimension))
            coarsest = MAX(coarsest, dimension_granularity(dimension));
    }
    return coarsest;
}

struct error *analysis_init(struct analysis *analysis, const struct snapshot *snapshot,
                            const struct query *query, struct warnings *notes)
{
    *analysis = (struct analysis){.snapshot = snapshot, .query = *query, .notes = notes};
    TRY(query_check(query, snapshot));
    TRY(find_user_code(analysis));

    struct stack_options *stacks = &analysis->query.stacks;
    if (stacks->is_for_export || stacks->compat || stacks->full_paths)
        return NULL;
    stacks->short_paths = &analysis->short_paths;
    return find_short_paths(&snapshot->stacks, &stacks->user_code, coarsest_granularity(query),
                            &analysis->short_paths);
}

static void forget_names(struct analysis *analysis)
{
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        if (analysis->names[dimension])
            owner_names_deinit(analysis->names[dimension]);
        free(analysis->names[dimension]);
        analysis->names[dimension] = NULL;
    }
}

void analysis_deinit(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->devices.count; i++) {
        replay_deinit(&analysis->devices.items[i].replay);
        seeker_deinit(&analysis->devices.items[i].seeker);
    }
    for (size_t i = 0; i < analysis->spans.list.count; i++)
        spans_deinit(&analysis->spans.list.items[i]);
    VEC_DEINIT(&analysis->spans.list);
    VEC_DEINIT(&analysis->devices);
    VEC_DEINIT(&analysis->end_heap.segments);
    VEC_DEINIT(&analysis->end_heap.allocations);
    early_pairing_destroy(analysis->early);
    cues_deinit(&analysis->cues);
    intern_deinit(&analysis->short_paths);
    forget_names(analysis);
}

/** An earlier dump leaves an event in the log of every device, used or not. */
static bool has_real_events(const struct event_log *log, const struct device_log *device)
{
    for (uint32_t i = 0; i < device->count; i++) {
        if (log->events.items[device->first + i].action != ACTION_SNAPSHOT)
            return true;
    }
    return false;
}

/** As unsigned numbers, so that the host comes last. */
static int compare_devices(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return COMPARE(a, b);
}

struct device_numbers {
    VEC(int32_t) list;
};

static struct error *list_devices(const struct snapshot *snapshot, struct device_numbers *ret)
{
    for (size_t i = 0; i < snapshot->heap.segments.count; i++)
        TRY(VEC_PUSH(&ret->list, snapshot->heap.segments.items[i].device));
    for (size_t i = 0; i < snapshot->log.devices.count; i++) {
        if (has_real_events(&snapshot->log, &snapshot->log.devices.items[i]))
            TRY(VEC_PUSH(&ret->list, snapshot->log.devices.items[i].device));
    }
    VEC_SORT(&ret->list, compare_devices);
    return NULL;
}

static struct error *replay_devices(struct analysis *analysis)
{
    const struct selection *selection = &analysis->query.selection;
    AUTO_FREE struct device_numbers numbers = {0};
    TRY(list_devices(analysis->snapshot, &numbers));
    for (size_t i = 0; i < numbers.list.count; i++) {
        int32_t number = numbers.list.items[i];
        if ((i && number == numbers.list.items[i - 1]) ||
            (selection->has_device && number != selection->device))
            continue;
        TRY(VEC_PUSH(&analysis->devices, (struct analysed_device){0}));
        TRY(replay_init(&VEC_LAST(&analysis->devices).replay, analysis->snapshot, number,
                        analysis->early));
    }

    for (size_t i = 0; i < analysis->devices.count; i++)
        analysis->devices.items[i].seeker.replay = &analysis->devices.items[i].replay;
    if (analysis->devices.count || !numbers.list.count)
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "%s has neither segments nor events",
                                     device_name(selection->device).text),
                        "memviz stats lists the devices that do");
}

struct error *note_inferred_categories(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct replay *replay = &analysis->devices.items[i].replay;
        if (categories_are_inferred(replay))
            return ADD_NOTE(
                analysis->notes,
                "%s inferred from stacks, sizes and lifetimes; --rules can correct them",
                replay->has_recorded_categories
                    ? "parameters, gradients and optimizer state were recorded after "
                      "some steps and at the dump, and other categories are"
                    : "categories are");
    }
    return NULL;
}

struct error *note_unknown_frees(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->devices.count; i++) {
        if (analysis->devices.items[i].replay.has_copied_free_stacks)
            return ADD_NOTE(analysis->notes, "the log does not say where blocks were freed; "
                                             "record with context=\"all\" to see that");
    }
    return NULL;
}

struct error *analysis_replay(struct analysis *analysis)
{
    if (analysis->is_replayed)
        return NULL;

    analysis->is_replayed = true;
    TRY(replay_devices(analysis));
    if (query_needs_spans(&analysis->query))
        TRY(analysis_find_spans(analysis));
    if (!query_uses(&analysis->query, BY_CATEGORY))
        return NULL;
    TRY(analysis_categorize(analysis));
    return note_inferred_categories(analysis);
}

struct error *analysis_find_spans(struct analysis *analysis)
{
    if (analysis->cues.table)
        return NULL;

    TRY(cues_init(&analysis->cues, &analysis->snapshot->stacks, &analysis->query.stacks.rules));
    TRY(VEC_RESERVE(&analysis->spans.list, analysis->devices.count));
    for (size_t i = 0; i < analysis->devices.count; i++) {
        struct spans *spans = &analysis->spans.list.items[analysis->spans.list.count++];
        analysis->devices.items[i].spans = spans;
        TRY(spans_init(spans, &analysis->devices.items[i].replay, &analysis->cues));
    }
    return NULL;
}

struct error *analysis_categorize(struct analysis *analysis)
{
    TRY(analysis_find_spans(analysis));
    for (size_t i = 0; !analysis->has_categories && i < analysis->devices.count; i++)
        TRY(categorize(&analysis->devices.items[i].replay, analysis->devices.items[i].spans));
    analysis->has_categories = true;
    return NULL;
}

static void link_end_heap(struct heap *heap, const struct replay *replay)
{
    for (size_t i = 0; i < replay->final.count; i++) {
        struct final_block final = replay->final.items[i];
        heap->allocations.items[final.block] = &replay->allocations.items[final.allocation];
    }

    /* Older versions of PyTorch have a segment's stack only in the log. */
    for (size_t i = 0; i < heap->segments.count; i++) {
        struct segment *segment = &heap->segments.items[i];
        const struct range *range = range_set_find(&replay->end_ranges, segment->address.bits);
        if (range && segment->device == replay->device && segment->stack == EMPTY_STACK)
            segment->stack = range->stack;
    }
}

struct error *analysis_end_heap(struct analysis *analysis, const struct heap **ret)
{
    *ret = analysis->is_replayed ? &analysis->end_heap : &analysis->snapshot->heap;
    if (!analysis->is_replayed || analysis->end_heap.allocations.items)
        return NULL;

    const struct heap *final = &analysis->snapshot->heap;
    struct heap *heap = &analysis->end_heap;
    *heap = (struct heap){.blocks = final->blocks,
                          .history = final->history,
                          .large_segment_size = final->large_segment_size};
    TRY(VEC_APPEND(&heap->segments, &final->segments));
    TRY(ALLOCATE(&heap->allocations.items, final->blocks.count));
    heap->allocations.count = heap->allocations.capacity = final->blocks.count;
    for (size_t i = 0; i < analysis->devices.count; i++)
        link_end_heap(heap, &analysis->devices.items[i].replay);
    return NULL;
}

struct error *analysis_names(struct analysis *analysis, enum dimension dimension,
                             struct owner_names **ret)
{
    struct owner_names **names = &analysis->names[dimension];
    if (!*names) {
        TRY(ALLOCATE(names, 1));
        TRY(owner_names_init(*names, &analysis->snapshot->stacks, &analysis->query.stacks,
                             &analysis->spans, dimension));
    }
    *ret = *names;
    return NULL;
}

static struct error *add_short_paths(struct analysis *analysis, const struct intern_table *others)
{
    forget_names(analysis);
    for (uint32_t i = 0, id; i < intern_count(others); i++)
        TRY(intern(&analysis->short_paths, intern_key(others, i), &id));
    return NULL;
}

struct error *analysis_share_paths(struct analysis *a, struct analysis *b)
{
    TRY(add_short_paths(a, &b->short_paths));
    return add_short_paths(b, &a->short_paths);
}

static bool is_worse(const struct replay *a, const struct replay *b)
{
    int32_t oom_a = a->last_oom, oom_b = b->last_oom;
    if ((oom_a == NEVER) != (oom_b == NEVER))
        return oom_a != NEVER;
    if (oom_a != NEVER && a->events[oom_a].time_us != b->events[oom_b].time_us)
        return a->events[oom_a].time_us > b->events[oom_b].time_us;
    if ((a->device == HOST_DEVICE) != (b->device == HOST_DEVICE))
        return b->device == HOST_DEVICE;
    if (!a->event_count != !b->event_count)
        return a->event_count;
    return a->peak.of[ALLOCATED] > b->peak.of[ALLOCATED];
}

static struct analysed_device *find_worst(const struct analysis *analysis, bool needs_log)
{
    struct analysed_device *worst = NULL;
    for (size_t i = 0; i < analysis->devices.count; i++) {
        struct analysed_device *device = &analysis->devices.items[i];
        if ((device->replay.event_count || !needs_log) &&
            (!worst || is_worse(&device->replay, &worst->replay)))
            worst = device;
    }
    return worst;
}

struct analysed_device *analysis_worst_device(const struct analysis *analysis)
{
    return find_worst(analysis, false);
}

static struct error *note_choice(const struct analysis *analysis, const struct replay *chosen)
{
    size_t gpus = 0, logged = 0;
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct replay *replay = &analysis->devices.items[i].replay;
        gpus += replay->device != HOST_DEVICE;
        logged += replay->device != HOST_DEVICE && replay->event_count;
    }
    if (gpus < 2)
        return NULL;

    return ADD_NOTE(analysis->notes, "this is %s, which had the %s; pick another with --device N",
                    device_name(chosen->device).text,
                    chosen->last_oom != NEVER ? "last OOM"
                    : logged == gpus          ? "highest peak"
                    : logged > 1              ? "highest peak of those with a log"
                                              : "only log of any GPU");
}

struct error *analysis_choose_device(struct analysis *analysis, struct analysed_device **ret)
{
    TRY(analysis_replay(analysis));
    *ret = find_worst(analysis, true);
    if (!*ret)
        return error_no_history(analysis->snapshot->producer);
    TRY(note_choice(analysis, &(*ret)->replay));
    return note_limits_of_log(&(*ret)->replay, analysis->notes);
}

struct error *analysis_choose_range(struct analysis *analysis, struct event_range *ret)
{
    const struct query *query = &analysis->query;
    *ret = (struct event_range){.from = LOG_START};
    TRY(analysis_choose_device(analysis, &ret->device));

    const struct replay *replay = &ret->device->replay;
    if (query->has_from)
        TRY(moment_find(&query->from, MOMENT_FROM, replay, ret->device->spans, &ret->from));
    TRY(moment_find(&query->to, MOMENT_TO, replay, ret->device->spans, &ret->to));

    ret->to = MIN(ret->to, replay->event_count - 1);
    if (ret->from <= ret->to)
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "no event lies between --from and --to"),
                        "the log's events are 0 to %d", (int)replay->event_count - 1);
}
