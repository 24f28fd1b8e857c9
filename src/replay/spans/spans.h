/*
 * A device's log, divided into ranges of events: steps, backward passes, calls of a model and
 * annotations. They are found once, and every command uses them.
 */
#pragma once

#include "replay/replay.h"
#include "stacks/cues.h"

/** Events, with both ends. It has none if `last` is before `first`. */
struct span {
    int32_t first, last;
};

/** In order, and apart. */
struct span_list {
    VEC(struct span) list;
};

/** The index of the first span that does not end before `event`, or the number of spans. */
size_t span_from(const struct span_list *spans, int32_t event);
/** The index of the span that has `event`, or NO_INDEX. */
uint32_t span_at(const struct span_list *spans, int32_t event);
/** The index of the last span that does not begin after `event`, or NO_INDEX. */
uint32_t span_until(const struct span_list *spans, int32_t event);

enum loop_kind {
    LOOP_TRAINING,
    LOOP_INFERENCE, /* It calls a model, and has no backward pass. */
    LOOP_OTHER,
};

/** A loop that runs again, such as an evaluation after each epoch, is still one loop. */
struct loop {
    enum loop_kind kind;
    bool is_annotated; /* Annotations end its steps. */
    uint32_t run_count;
};

struct step {
    uint32_t loop;
    bool is_finished;        /* Otherwise the log ends within it, or it ends in an OOM. */
    bool has_optimizer_step; /* Even one that allocates nothing. */
};

/** A `record_function` range. An end that the file lacks is the earliest or the latest time. */
struct annotation_range {
    struct span events;
    int64_t start_us, end_us;
    uint32_t name; /* A string id. */
};

struct spans {
    const struct replay *replay;
    const struct cues *cues;

    struct span_list step_spans; /* A step's number is its index here and in `steps`. */
    VEC(struct step) steps;
    VEC(struct loop) loops;
    struct span_list backward_passes, optimizer_steps;
    struct span_list calls; /* Of a model, from the first allocation of each to its last. */

    VEC(struct annotation_range) annotations; /* By their starts, the outer first. */
    struct span_list innermost;               /* The stretches of one innermost annotation. */
    VEC(uint32_t) innermost_names;

    struct intern_table labels;
    uint32_t *label_of; /* By allocation: an id in `labels`. NULL if no event has a label. */
};

/** Borrows its arguments, and sets the phase of each of the replay's allocations. */
MUST_CHECK struct error *spans_init(struct spans *spans, struct replay *replay,
                                    const struct cues *cues);
void spans_deinit(struct spans *spans);

/* Of the moment at which an allocation was made. These are NO_INDEX or empty if it has none. */
uint32_t allocation_step(const struct spans *spans, const struct allocation *allocation);
struct slice allocation_annotation(const struct spans *spans, const struct allocation *allocation);
/** Its `user_metadata`, and then that of its `annotate` events, with commas between them. */
struct slice allocation_label(const struct spans *spans, const struct allocation *allocation);

/** Whether a backward pass frees it, as it does what the forward pass saved for it. */
static inline bool is_saved_for_backward(const struct spans *spans,
                                         const struct allocation *allocation)
{
    return span_at(&spans->backward_passes, allocation->released) != NO_INDEX;
}

/** Whether it is still live after the span that it was made in. Any other is, too. */
static inline bool outlives_span(const struct span_list *spans, const struct allocation *allocation)
{
    uint32_t index = span_at(spans, allocation->born);
    return index == NO_INDEX || allocation->released > spans->list.items[index].last;
}

static inline const char *loop_kind_name(enum loop_kind kind)
{
    return kind == LOOP_TRAINING ? "training" : kind == LOOP_INFERENCE ? "inference" : "other";
}
