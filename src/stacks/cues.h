/* What a stack says about why memory was allocated or freed, from a table of known names. */
#pragma once

#include "base/buffer.h"
#include "model/phase.h"
#include "model/rules.h"
#include "model/stack_table.h"

enum cue {
    CUE_NONE,

    /* Of these, the innermost tells the most: an optimizer's closure runs a forward pass. */
    CUE_FORWARD,
    CUE_BACKWARD,
    CUE_OPTIMIZER,
    CUE_OPTIMIZER_MATH, /* Its arithmetic, which keeps nothing. */
    CUE_WEIGHTS,        /* A module is moved to the device, or makes its weights late. */
    CUE_KV_CACHE,

    CUE_SETUP,
    CUE_OPTIMIZER_SETUP,
    CUE_INPUT,
    CUE_ZERO_GRAD,
    CUE_RECOMPUTATION,
    CUE_GRADIENT,
    CUE_GRADIENT_REDUCTION,
    CUE_COMMUNICATION,
    CUE_WORKSPACE,
    CUE_COLLECTOR, /* Python's garbage collector. */
    CUE_ENTRY,     /* A script or a thread begins here. */
};

struct stack_cues {
    unsigned all; /* A bit for each cue. */
    enum cue innermost;
    enum phase phase;    /* PHASE_UNKNOWN if the names do not tell. */
    enum category ruled; /* By the user's rules; else CATEGORY_UNKNOWN. */

    /* Ids that only tell things apart. Each is 0 if the stack has none. */
    uint32_t root, function; /* The outermost and the innermost Python function. */
    uint32_t line;           /* The innermost Python frame. */
    uint32_t call;           /* The outermost `forward`, and where it was called from. */
    uint32_t call_line;      /* That `forward`'s own frame. */

    bool is_in_submodule; /* It has a second `forward`. */
    bool has_native_frames;
};

struct cues {
    const struct stack_table *table;
    struct stack_cues *of;               /* By stack. */
    uint32_t call_count, function_count; /* No id of that kind is higher. */
    struct frame_cue *frames;
};

/** Borrows `table`. */
MUST_CHECK struct error *cues_init(struct cues *cues, const struct stack_table *table,
                                   const struct rules *rules);
void cues_deinit(struct cues *cues);

static inline bool has_cue(const struct stack_cues *stack, enum cue cue)
{
    return stack->all & BIT(cue);
}

/** Compares the lines of the function in which two stacks part. 0 if there is no such function. */
int compare_source_order(const struct cues *cues, uint32_t left, uint32_t right);

/* What a redacted name must keep to give the same cues. */

enum name_kind {
    NAME_OF_FOLDER, /* With a '/' at its end, and between its parts. */
    NAME_OF_FILE,
    NAME_OF_FUNCTION,
    NAME_OF_NATIVE_FUNCTION,
};

/** Whether the table has this whole name. */
bool is_cue_name(enum name_kind kind, struct slice name);

/** Appends each word of the table that `name` holds, and after each a '_' unless it is a folder. */
void add_cue_words(enum name_kind kind, struct slice name, struct buffer *out);
