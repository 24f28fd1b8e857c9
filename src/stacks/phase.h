/* What a stack says about why memory was allocated, from a table of known names. */
#pragma once

#include "model/rules.h"
#include "model/stack_table.h"

/** Of the phases that a stack's frames suggest, the highest wins. */
enum phase {
    PHASE_NO_STACK,
    PHASE_NONE,
    PHASE_SETUP,
    /* Of these four, the innermost wins: an optimizer's closure runs a forward pass. */
    PHASE_OPTIMIZER,
    PHASE_OPTIMIZER_MATH,
    PHASE_BACKWARD,
    PHASE_FORWARD,

    PHASE_INPUT,
    PHASE_GRADIENT,
    PHASE_COMMUNICATION,
    PHASE_CACHE,
};

struct stack_phase {
    enum phase phase;
    enum category ruled; /* By the user's rules; else CATEGORY_UNKNOWN. */
    bool is_in_backward; /* Even if it recomputes a forward pass. */
    /* Equal, and not 0, within one outermost forward, backward, optimizer or setup call. */
    uint32_t call;
};

/** `*ret`, which the caller frees, has an entry for each stack. */
MUST_CHECK struct error *find_phases(const struct stack_table *table, const struct rules *rules,
                                     struct stack_phase **ret);
