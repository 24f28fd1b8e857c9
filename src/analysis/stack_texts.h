/* Whole stacks as lists of labels, for showing beside a table. */
#pragma once

#include "analysis/analysis.h"

/** Innermost first. */
struct stack_text {
    struct slice *frames;
    size_t depth;
};

/** It points into itself, so it must not be moved. */
struct stack_texts {
    struct stack_options options;
    struct profile profile;
    struct stack_filter filter;
};

MUST_CHECK struct error *stack_texts_init(struct stack_texts *texts,
                                          const struct analysis *analysis,
                                          enum frame_choice frames);
void stack_texts_deinit(struct stack_texts *texts);

/** The arena owns all of `ret`. */
MUST_CHECK struct error *copy_stack_text(struct stack_texts *texts, uint32_t stack,
                                         struct arena *arena, struct stack_text *ret);
