/*
 * All that is worked out about one snapshot, for one query. Every command goes through it. It makes
 * each part when first asked, and never changes the snapshot.
 */
#pragma once

#include "analysis/owners.h"
#include "replay/seek.h"

struct analysed_device {
    struct replay replay; /* It has the device's table of allocations. */
    struct seeker seeker;
    const struct spans *spans; /* After analysis_find_spans(). */
};

/** It points into itself, so it must not be moved. */
struct analysis {
    const struct snapshot *snapshot;
    struct query query; /* Its stack options also have what the snapshot's stacks tell. */
    struct warnings *notes;

    /* After analysis_replay(): the selected device, or else all, in order and with the host last.
     */
    VEC(struct analysed_device) devices;

    struct early_pairing *early; /* Owned; or NULL. It may be set before the replay. */

    /* The rest is private. */
    bool is_replayed, has_categories;
    struct heap end_heap; /* It borrows the snapshot's blocks, and adds their allocations. */
    struct cues cues;
    struct device_spans spans;
    struct intern_table short_paths;
    struct owner_names *names[DIMENSION_COUNT];
};

/** Borrows its arguments. What the reader of an answer should know is added to `notes`. */
MUST_CHECK struct error *analysis_init(struct analysis *analysis, const struct snapshot *snapshot,
                                       const struct query *query, struct warnings *notes);
void analysis_deinit(struct analysis *analysis);

/** Fills `devices`. It also finds the categories and the spans if the query uses them. */
MUST_CHECK struct error *analysis_replay(struct analysis *analysis);
/** Sets the category of every allocation. The devices must have been replayed. */
MUST_CHECK struct error *analysis_categorize(struct analysis *analysis);
/** Adds a note unless the categories are all the file's own. */
MUST_CHECK struct error *note_inferred_categories(const struct analysis *analysis);
/** Adds a note if the frees have only their allocations' stacks. */
MUST_CHECK struct error *note_unknown_frees(const struct analysis *analysis);
/** Finds each device's spans, and the phase of every allocation. The same holds here. */
MUST_CHECK struct error *analysis_find_spans(struct analysis *analysis);

/** The heap at the dump, of all devices. Those that have been replayed have their allocations. */
MUST_CHECK struct error *analysis_end_heap(struct analysis *analysis, const struct heap **ret);

MUST_CHECK struct error *analysis_names(struct analysis *analysis, enum dimension dimension,
                                        struct owner_names **ret);
/** Makes two analyses name a source file alike. It ends the life of the names given so far. */
MUST_CHECK struct error *analysis_share_paths(struct analysis *a, struct analysis *b);

/**
 * The device with the last OOM, or else the GPU with the highest peak, preferring those with a log.
 * NULL if there are no devices.
 */
struct analysed_device *analysis_worst_device(const struct analysis *analysis);

/** Events of one device, with both ends. `from` may be LOG_START. */
struct event_range {
    struct analysed_device *device;
    int32_t from, to;
};

/** The worst device of those with a log, with a note if there was a choice. */
MUST_CHECK struct error *analysis_choose_device(struct analysis *analysis,
                                                struct analysed_device **ret);
/** The query's range on that device. */
MUST_CHECK struct error *analysis_choose_range(struct analysis *analysis, struct event_range *ret);
