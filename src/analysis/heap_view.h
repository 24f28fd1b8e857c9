/* The heap that a view or a table is of: one device's at some moment, or all at the end. */
#pragma once

#include "analysis/analysis.h"
#include "replay/moment.h"
#include "replay/seek.h"

struct scene {
    const struct heap *heap;
    enum producer producer;
    struct selection selection; /* With the default device settled. */
    struct totals totals;       /* Of those devices, before any other filter. */
    struct moment_text moment;  /* Empty for the end. */
    bool is_end_of_log;         /* The file has other moments too. */

    struct study study;
    struct seeker seeker;
};

struct scene_options {
    struct moment moment;
    struct selection selection;
    const struct rules *category_rules; /* NULL unless the blocks need their categories. */
};

/** Whether the snapshot must be read with its history. */
bool scene_needs_history(const struct scene_options *options);

/** Call scene_deinit() even if this fails. */
MUST_CHECK struct error *scene_init(struct scene *scene, struct snapshot *snapshot,
                                    const struct scene_options *options, struct warnings *warnings);
void scene_deinit(struct scene *scene);
