#include "replay/spans/spans.h"

#include "replay/spans/finder.h"

size_t span_from(const struct span_list *spans, int32_t event)
{
    size_t low = 0, high = spans->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->list.items[middle].last >= event)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint32_t span_at(const struct span_list *spans, int32_t event)
{
    size_t index = span_from(spans, event);
    return index < spans->list.count && spans->list.items[index].first <= event ? (uint32_t)index
                                                                                : NO_INDEX;
}

uint32_t span_until(const struct span_list *spans, int32_t event)
{
    size_t index = span_from(spans, event);
    bool is_within = index < spans->list.count && spans->list.items[index].first <= event;
    return is_within ? (uint32_t)index : index ? (uint32_t)index - 1 : NO_INDEX;
}

static void span_finder_deinit(struct span_finder *finder)
{
    VEC_DEINIT(&finder->optimizer_events);
    VEC_DEINIT(&finder->units);
    VEC_DEINIT(&finder->runs);
    VEC_DEINIT(&finder->run_steps);
    free(finder->repeats);
}

struct error *spans_init(struct spans *spans, struct replay *replay, const struct cues *cues)
{
    *spans = (struct spans){.replay = replay, .cues = cues};
    CLEANUP(span_finder_deinit) struct span_finder finder = {spans, replay, .cues = cues};
    TRY(find_annotations(spans));
    TRY(find_labels(spans));
    TRY(find_passes(&finder));
    TRY(find_units(&finder));
    TRY(find_steps(&finder));
    return place_phases(&finder);
}

void spans_deinit(struct spans *spans)
{
    VEC_DEINIT(&spans->step_spans.list);
    VEC_DEINIT(&spans->steps);
    VEC_DEINIT(&spans->loops);
    VEC_DEINIT(&spans->backward_passes.list);
    VEC_DEINIT(&spans->optimizer_steps.list);
    VEC_DEINIT(&spans->calls.list);
    VEC_DEINIT(&spans->annotations);
    VEC_DEINIT(&spans->innermost.list);
    VEC_DEINIT(&spans->innermost_names);
    intern_deinit(&spans->labels);
    free(spans->label_of);
}

uint32_t allocation_step(const struct spans *spans, const struct allocation *allocation)
{
    return allocation->is_logged ? span_at(&spans->step_spans, allocation->born) : NO_INDEX;
}

struct slice allocation_annotation(const struct spans *spans, const struct allocation *allocation)
{
    uint32_t index =
        allocation->is_logged ? span_at(&spans->innermost, allocation->born) : NO_INDEX;
    return snapshot_string(spans->replay->snapshot,
                           index == NO_INDEX ? EMPTY_STRING : spans->innermost_names.items[index]);
}

struct slice allocation_label(const struct spans *spans, const struct allocation *allocation)
{
    return spans->label_of
               ? intern_key(&spans->labels,
                            spans->label_of[allocation - spans->replay->allocations.items])
               : slice_of("");
}
