#include "read/profiler_trace/profiler_trace.h"

#include "read/profiler_trace/sweep.h"

void profiler_trace_deinit(struct profiler_trace *records)
{
    for (size_t i = 0; i < records->threads.count; i++) {
        for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
            VEC_DEINIT(&records->threads.items[i].layers[layer].list);
        VEC_DEINIT(&records->threads.items[i].forward_ends.list);
        VEC_DEINIT(&records->threads.items[i].backward_ends.list);
    }
    for (size_t i = 0; i < records->devices.count; i++)
        VEC_DEINIT(&records->devices.items[i].records);

    VEC_DEINIT(&records->threads);
    VEC_DEINIT(&records->devices);
    VEC_DEINIT(&records->kernels);
    VEC_DEINIT(&records->flops);
    VEC_DEINIT(&records->text_ids);
    VEC_DEINIT(&records->frame_ids);
    intern_deinit(&records->thread_keys);
    intern_deinit(&records->device_keys);
    intern_deinit(&records->flow_keys);
    intern_deinit(&records->texts);
    buffer_deinit(&records->scratch);
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->sequence, b->sequence);
}

static int compare_memory_records(const void *left, const void *right)
{
    const struct memory_record *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time)
                              : COMPARE(a->sequence + 0, b->sequence + 0);
}

/** Most lists are in order already, and qsort() would allocate a copy. */
static void sort_if_needed(void *items, size_t count, size_t size,
                           int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

static void sort_records(struct profiler_trace *records)
{
    for (size_t i = 0; i < records->threads.count; i++) {
        for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
            struct spans *spans = &records->threads.items[i].layers[layer];
            sort_if_needed(spans->list.items, spans->list.count, sizeof(struct span),
                           compare_spans);
        }
    }
    for (size_t i = 0; i < records->devices.count; i++) {
        struct device_memory *memory = &records->devices.items[i];
        sort_if_needed(memory->records.items, memory->records.count, sizeof(struct memory_record),
                       compare_memory_records);
    }
}

static struct error *add_annotation(struct profiler_trace *records, const struct span *span)
{
    struct snapshot *snapshot = records->snapshot;
    struct annotation annotation = {.device = EVERY_DEVICE};
    TRY(intern(&snapshot->stacks.strings, stack_table_frame(&snapshot->stacks, span->frame).name,
               &annotation.name));

    for (int is_start = 1; is_start >= 0; is_start--) {
        annotation.is_start = is_start;
        annotation.time_us =
            MAX((is_start ? span->start : span->end) / 1000 + records->base_time / 1000, 0);
        TRY(VEC_PUSH(&snapshot->log.annotations, annotation));
    }
    return NULL;
}

/** Each start is followed by its end. Steps and bands need no other order. */
static struct error *add_annotations(struct profiler_trace *records)
{
    for (size_t i = 0; i < records->threads.count; i++) {
        const struct spans *spans = &records->threads.items[i].layers[LAYER_ANNOTATION];
        for (size_t j = 0; j < spans->list.count; j++)
            TRY(add_annotation(records, &spans->list.items[j]));
    }
    return NULL;
}

static struct error *add_devices(struct call_tree *tree, struct warnings *warnings)
{
    struct profiler_trace *records = tree->records;
    if (!records->devices.count)
        return error_advise(
            error_create(ERROR_FOREIGN, "this torch.profiler trace has no memory events"),
            "record it with profile_memory=True, or see its times with memviz profile");

    uint32_t only_context;
    uint64_t mismatches = 0;
    TRY(intern(&records->snapshot->log.contexts, KEY_OF((struct event_context){0}), &only_context));
    for (size_t i = 0; i < records->devices.count; i++) {
        TRY(add_memory(tree, &records->devices.items[i], &mismatches));
        VEC_DEINIT(&records->devices.items[i].records);
    }
    TRY(add_annotations(records));
    if (!mismatches)
        return NULL;

    return ADD_WARNING(warnings,
                       "%s of the trace's totals do%s not follow from its events; the totals are "
                       "trusted, and the difference has no stack",
                       count_format(mismatches).text, mismatches == 1 ? "es" : "");
}

struct error *profiler_trace_finish(struct profiler_trace *records, struct warnings *warnings)
{
    CLEANUP(call_tree_deinit) struct call_tree tree = {.records = records};
    records->snapshot->producer = PRODUCER_PROFILER;
    sort_records(records);
    TRY(follow_flows(records));
    return records->wants_activity ? add_activity(&tree) : add_devices(&tree, warnings);
}
