/* Turns a snapshot's stacks into a profile's paths. Each frame and stack is looked at once. */
#pragma once

#include "base/patterns.h"
#include "model/heap.h"
#include "model/profile.h"
#include "model/rules.h"
#include "model/stack_table.h"
#include "stacks/frame_choice.h"
#include "stacks/short_paths.h"

/** Zeroed options are the defaults. */
struct stack_options {
    enum frame_choice frames;
    enum granularity granularity;
    bool full_paths;
    bool is_for_picture; /* Then each stack also gets its variants. */
    bool is_for_export;  /* Folded text and the like, which keep PyTorch's base names. */
    bool compat; /* PyTorch's output, faults included. The other options must then be defaults. */
    struct user_code user_code;
    const struct intern_table *short_paths; /* Borrowed; NULL for base names alone. */
    struct patterns focus;
    struct patterns ignore;
    struct patterns hide;
    struct rules rules;
};

void stack_options_deinit(struct stack_options *options);

struct filtered_stack {
    uint32_t path;     /* In the profile. */
    uint32_t variants; /* For a sample. */
    bool is_selected;  /* By --focus and --ignore. */
    bool is_known;
    bool has_via;
    uint32_t via; /* The label of the most informative frame inside the innermost kept one. */
};

struct stack_filter {
    const struct stack_table *table;
    const struct stack_options *options;
    struct profile *profile;
    bool selects_before_log; /* Whether --focus and --ignore let memory older than the log pass. */

    struct frame_facts *frames;    /* By frame id. */
    struct filtered_stack *stacks; /* By stack id. */
    struct label_list path;
    struct buffer raw;
    struct buffer escaped;
};

/** Borrows its arguments. */
MUST_CHECK struct error *stack_filter_init(struct stack_filter *filter,
                                           const struct stack_table *table,
                                           const struct stack_options *options,
                                           struct profile *profile);
void stack_filter_deinit(struct stack_filter *filter);

MUST_CHECK struct error *stack_filter_apply(struct stack_filter *filter, uint32_t stack,
                                            struct filtered_stack *ret);

/** The label of one Python frame, whether or not the options keep it. */
MUST_CHECK struct error *stack_filter_label_frame(struct stack_filter *filter, uint32_t frame,
                                                  uint32_t *ret);

/** A block whose origin is lost gets markers that say so, and then where it was freed. */
MUST_CHECK struct error *stack_filter_apply_to_block(struct stack_filter *filter,
                                                     const struct block *block,
                                                     struct filtered_stack *ret);

/** Adds a label for text from the snapshot, escaped unless the options say `compat`. */
MUST_CHECK struct error *stack_filter_add_label(struct stack_filter *filter, struct slice text,
                                                enum label_kind kind, uint32_t *ret);
/** Adds a path of one label. */
MUST_CHECK struct error *stack_filter_add_marker(struct stack_filter *filter, const char *text,
                                                 enum label_kind kind, uint32_t *ret);
