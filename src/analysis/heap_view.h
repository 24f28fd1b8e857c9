/* The heap that a flame graph or a table is of: one device's at a moment, or all at the end. */
#pragma once

#include "analysis/analysis.h"

/** It borrows from its analysis, until the next view of the same device. */
struct heap_view {
    const struct heap *heap;    /* At the end it has the other devices too. */
    struct selection selection; /* With the default device settled. */
    struct totals totals;       /* Of the selected devices, before any other filter. */
    struct moment_text moment;  /* Empty for the end. */
    int32_t event;              /* Only for the view of one device. */
    bool is_end_of_log;         /* The file has other moments too. */
};

/** At the query's moment. */
MUST_CHECK struct error *view_heap(struct analysis *analysis, struct heap_view *ret);
/** The same for a device that the caller has chosen. It adds no notes. */
MUST_CHECK struct error *view_device_at_query(struct analysis *analysis,
                                              struct analysed_device *device,
                                              struct heap_view *ret);
/** At any event of a device, or at the dump. It leaves `moment` empty, and adds no notes. */
MUST_CHECK struct error *view_device_heap(struct analysis *analysis, struct analysed_device *device,
                                          int32_t event, struct heap_view *ret);

/** "the peak (event 5163, 1.2 s)" or "the end". */
static inline const char *view_moment(const struct heap_view *view)
{
    return view->moment.text[0] ? view->moment.text : "the end";
}

/** Goes through the selected blocks of a view. Start with `{.view = view}`. */
struct block_cursor {
    const struct heap_view *view;
    const struct segment *segment;
    const struct block *block;
    size_t segment_index, next_block;
};

/** Returns false after the last. Where the selection names no state, it takes allocated blocks. */
static inline bool next_block(struct block_cursor *cursor)
{
    const struct heap *heap = cursor->view->heap;
    const struct selection *selection = &cursor->view->selection;
    unsigned states = selection->states ? selection->states : BIT(BLOCK_ALLOCATED);

    for (; cursor->segment_index < heap->segments.count; cursor->segment_index++) {
        cursor->segment = &heap->segments.items[cursor->segment_index];
        if (!cursor->next_block && !selection_has_segment(selection, cursor->segment))
            continue;

        while (cursor->next_block < cursor->segment->block_count) {
            cursor->block = heap_block(heap, cursor->segment, cursor->next_block++);
            if (states & BIT(cursor->block->state))
                return true;
        }
        cursor->next_block = 0;
    }
    return false;
}
