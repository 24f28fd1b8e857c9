/* The replays of a snapshot's devices, and the moments that a question can be about. */
#pragma once

#include "analyze/purpose.h"
#include "analyze/replay/replay.h"
#include "analyze/selection.h"

struct study {
    struct snapshot *snapshot;      /* Borrowed. */
    VEC(struct replay) replays;     /* In order of device, with the host last. */
    struct stack_purpose *purposes; /* By stack. NULL until they are asked for. */
    bool has_categories;
};

/**
 * Replays the selected device, or else every one that has segments or events, the host too. Call
 * study_deinit() even if this fails.
 */
MUST_CHECK struct error *study_init(struct study *study, struct snapshot *snapshot,
                                    const struct selection *selection);
void study_deinit(struct study *study);

MUST_CHECK struct error *study_find_purposes(struct study *study, const struct rules *rules);
/** Sets the category of every allocation, and of every live block of the snapshot's heap. */
MUST_CHECK struct error *study_categorize(struct study *study, const struct rules *rules);

/** Adds a note if the study has categories, and any of them is inferred. */
MUST_CHECK struct error *note_inferred_categories(const struct study *study,
                                                  struct warnings *warnings);

/** Devices rank by having an OOM, then by its time, then by not being the host, then by peak. */
bool is_more_telling(const struct replay *a, const struct replay *b);

/** The device that had the last OOM, or else the one with the highest peak. It must have a log. */
MUST_CHECK struct error *study_choose(const struct study *study, struct warnings *warnings,
                                      const struct replay **ret);

/** Adds a warning if the log contradicts itself. */
MUST_CHECK struct error *warn_of_contradictions(const struct replay *replay,
                                                struct warnings *warnings);
/** Adds that, and a note if the log starts late or is made from a profile. */
MUST_CHECK struct error *note_limits_of_log(const struct replay *replay, struct warnings *warnings);

/** The error for a question that needs a log where there is none. */
struct error *error_no_history(enum producer producer);
