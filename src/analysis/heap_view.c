#include "analysis/heap_view.h"

#include "replay/log_notes.h"

struct error *view_device_heap(struct analysis *analysis, struct analysed_device *device,
                               int32_t event, struct heap_view *ret)
{
    const struct replay *replay = &device->replay;
    *ret = (struct heap_view){.selection = analysis->query.selection, .event = event};
    ret->selection.has_device = true;
    ret->selection.device = replay->device;

    bool is_end = event == replay->event_count || !replay->event_count;
    TRY(is_end ? analysis_end_heap(analysis, &ret->heap)
               : seek_heap(&device->seeker, event, &ret->heap));
    ret->totals = selection_totals(&ret->selection, ret->heap);
    return NULL;
}

struct error *view_device_at_query(struct analysis *analysis, struct analysed_device *device,
                                   struct heap_view *ret)
{
    const struct moment *at = &analysis->query.at;
    if (at->kind != MOMENT_END && !device->replay.event_count)
        return error_no_history(analysis->snapshot->producer);

    int32_t event;
    TRY(moment_find(at, MOMENT_AT, &device->replay, device->spans, &event));
    TRY(view_device_heap(analysis, device, event, ret));
    if (at->kind != MOMENT_END)
        ret->moment = describe_moment(at, &device->replay, event);
    return NULL;
}

/** A job that ends well has often freed its model by the time of its last dump. */
static struct error *note_freed_by_exit(const struct analysis *analysis,
                                        const struct heap_view *view)
{
    const struct snapshot *snapshot = analysis->snapshot;
    bool is_exit = slice_is(snapshot_string(snapshot, snapshot->recording.reason), "exit");

    /* The cache stays behind, and shows how much there was. */
    if (!is_exit || view->totals.allocated > view->totals.reserved / 4)
        return NULL;
    return ADD_NOTE(analysis->notes, "the job had freed most of its memory by this dump, at its "
                                     "exit; try --at peak");
}

static struct error *view_end(struct analysis *analysis, struct heap_view *ret)
{
    const struct snapshot *snapshot = analysis->snapshot;
    *ret = (struct heap_view){.selection = analysis->query.selection,
                              .is_end_of_log = snapshot_has_log(snapshot)};
    TRY(analysis_end_heap(analysis, &ret->heap));
    TRY(selection_resolve(&ret->selection, snapshot));
    ret->totals = selection_totals(&ret->selection, ret->heap);
    TRY(note_freed_by_exit(analysis, ret));

    /* A profiler often runs until all that it saw allocated is freed again. */
    if (snapshot->producer != PRODUCER_PROFILER || ret->totals.allocated)
        return NULL;
    return ADD_NOTE(analysis->notes, "nothing is allocated at the end of the trace; try --at peak");
}

struct error *view_heap(struct analysis *analysis, struct heap_view *ret)
{
    const struct query *query = &analysis->query;
    if (query_needs_history(query))
        TRY(analysis_replay(analysis));
    if (query->at.kind == MOMENT_END)
        return view_end(analysis, ret);

    struct analysed_device *device;
    TRY(analysis_choose_device(analysis, &device));
    return view_device_at_query(analysis, device, ret);
}
