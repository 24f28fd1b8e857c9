/* Which segments and blocks a view covers, and what its reader should be told about that. */
#pragma once

#include "base/warnings.h"
#include "model/snapshot.h"

/** A zeroed selection is every device but the host, or the host if there is nothing else. */
struct selection {
    bool has_device;
    int32_t device;
    bool has_stream;
    uint64_t stream;
    unsigned states; /* A bit for each enum block_state; 0 is all of them. */
};

/** Settles the default device. Asking for one without segments fails if others have some. */
MUST_CHECK struct error *selection_resolve(struct selection *selection,
                                           const struct snapshot *snapshot);

/** The one device that is selected, or NULL. */
static inline const int32_t *selection_device(const struct selection *selection)
{
    return selection->has_device ? &selection->device : NULL;
}

bool selection_has_device(const struct selection *selection, int32_t device);
bool selection_has_stream(const struct selection *selection, uint64_t stream);
bool selection_has_segment(const struct selection *selection, const struct segment *segment);
bool selection_has_block(const struct selection *selection, const struct block *block);

/** The totals of the selected devices, whatever the selected stream and states. */
struct totals selection_totals(const struct selection *selection, const struct heap *heap);

bool selection_merges_devices(const struct selection *selection, const struct heap *heap);
/** Adds a note, with `advice`, if the selection covers several devices. */
MUST_CHECK struct error *selection_note_merged_devices(const struct selection *selection,
                                                       const struct heap *heap, const char *advice,
                                                       struct warnings *warnings);
