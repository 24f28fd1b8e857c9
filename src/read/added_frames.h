/*
 * Puts the lines that a snapshot names as text into its stacks: "fx_original_trace" of a frame of
 * compiled code, and "forward_frames" of a block or an event of the backward pass.
 */
#pragma once

#include "read/bytes/source.h"
#include "read/forward_lines.h"
#include "read/value.h"

#define NO_TRACEBACK UINT32_MAX

/** Remembers an id for each pair of ids. */
struct ids_by_pair {
    struct intern_table pairs;
    VEC(uint32_t) ids;
};

/** Zero it, and set the first two members, which are borrowed. */
struct added_frames {
    struct stack_table *table;
    const struct source *source; /* Its offset bounds the work. */
    uint64_t work;

    struct intern_table tracebacks; /* Lists of frames, innermost first. */
    struct ids_by_pair by_text;     /* The traceback of a text and a role. */
    struct ids_by_pair joined;      /* The whole stack, by the one that ran and its traceback. */
    struct intern_table compiled_frames; /* Pairs of a frame and the text of its source lines. */
    struct frame_list frames, parsed;
};

void added_frames_deinit(struct added_frames *added);

/** `ret` is the id of a VALUE_COMPILED_FRAME. `traceback` is a string id. */
MUST_CHECK struct error *add_compiled_frame(struct added_frames *added, uint32_t frame,
                                            uint32_t traceback, uint32_t *ret);
/** Makes a stack of frames and compiled frames. Source lines go just inside their frame. */
MUST_CHECK struct error *add_compiled_stack(struct added_frames *added, const struct value *frames,
                                            size_t count, uint32_t *ret);

/** `texts` are outermost first. `ret` is the id of a VALUE_TRACEBACK, or else NO_TRACEBACK. */
MUST_CHECK struct error *add_forward_lines(struct added_frames *added, const struct value *texts,
                                           size_t count, uint32_t *ret);
/** Replaces `*stack` with one that also has the frames of a VALUE_TRACEBACK. */
MUST_CHECK struct error *join_forward_lines(struct added_frames *added, uint32_t traceback,
                                            uint32_t *stack);
