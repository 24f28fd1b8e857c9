/* What a stack says about why memory was allocated, from a table of telling names. */
#pragma once

#include "model/rules.h"
#include "model/stack_table.h"

/** Of the purposes that a stack's frames suggest, the highest wins. */
enum purpose {
    PURPOSE_NO_STACK,
    PURPOSE_NONE,
    PURPOSE_SETUP,
    /* Of these four, the innermost wins: an optimizer's closure runs a forward pass. */
    PURPOSE_OPTIMIZER,
    PURPOSE_OPTIMIZER_MATH,
    PURPOSE_BACKWARD,
    PURPOSE_FORWARD,

    PURPOSE_INPUT,
    PURPOSE_GRADIENT,
    PURPOSE_COMMUNICATION,
    PURPOSE_CACHE,
};

struct stack_purpose {
    enum purpose purpose;
    enum category ruled; /* By the user's rules; else CATEGORY_UNKNOWN. */
    bool is_in_backward; /* Even if it recomputes a forward pass. */
    /* Equal, and not 0, within one outermost forward, backward, optimizer or setup call. */
    uint32_t call;
};

/** `*ret`, which the caller frees, has an entry for each stack. */
MUST_CHECK struct error *find_purposes(const struct stack_table *table, const struct rules *rules,
                                       struct stack_purpose **ret);
