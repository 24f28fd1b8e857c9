/* The memory of each step of a log, and of its phases. */
#pragma once

#include "replay/spans/spans.h"

struct step_usage {
    struct span events;
    struct step step;
    enum loop_kind loop_kind;
    uint64_t peak, end; /* Allocated bytes, as are the next. */
    uint64_t phase_peaks[PHASE_COUNT];
    unsigned phases; /* A bit for each that it has. */
};

/** A step's number is its index. */
struct step_usages {
    VEC(struct step_usage) list;
    size_t loop_count;
    size_t highest; /* The first step with the highest peak. */
    unsigned phases;
};

/** The caller frees `ret->list`. */
MUST_CHECK struct error *find_step_usages(const struct spans *spans, struct step_usages *ret);
