/* The replays of a snapshot's devices. */
#pragma once

#include "analysis/selection.h"
#include "replay/replay.h"
#include "stacks/phase.h"

struct study {
    struct snapshot *snapshot;  /* Borrowed. */
    VEC(struct replay) replays; /* In order of device, with the host last. */
    struct stack_phase *phases; /* By stack. NULL until they are asked for. */
    bool has_categories;
};

/**
 * Replays the selected device, or else every one that has segments or events, the host too. Call
 * study_deinit() even if this fails.
 */
MUST_CHECK struct error *study_init(struct study *study, struct snapshot *snapshot,
                                    const struct selection *selection);
void study_deinit(struct study *study);

MUST_CHECK struct error *study_find_phases(struct study *study, const struct rules *rules);
/** Sets the category of every allocation, and of every live block of the snapshot's heap. */
MUST_CHECK struct error *study_categorize(struct study *study, const struct rules *rules);

/** Adds a note if the study has categories, and any of them is inferred. */
MUST_CHECK struct error *note_inferred_categories(const struct study *study,
                                                  struct warnings *warnings);

/** The device that had the last OOM, or else the one with the highest peak. It must have a log. */
MUST_CHECK struct error *study_choose(const struct study *study, struct warnings *warnings,
                                      const struct replay **ret);
