/* Where a device's allocations were made and freed, in a bounded number of stacks and sites. */
#pragma once

#include "analysis/analysis.h"
#include "model/flame_graph.h"

#define OTHER_SITES "other sites"

struct origin {
    uint32_t line; /* Of the flame graph's listing. */
    uint32_t site;
};

/** It borrows from its analysis, and points into itself, so it must not be moved. */
struct origins {
    struct profile profile;
    struct flame_graph flame; /* Its weights only say which stacks matter most. */
    VEC(struct slice) sites;  /* The largest first. The last may be OTHER_SITES. */
    struct intern_table list; /* Of struct origin. */
    uint32_t *of_stack;       /* See origin_of(). */
};

/** About so many bytes of text. */
struct origin_budgets {
    size_t stacks, sites;
};

MUST_CHECK struct error *origins_init(struct origins *origins, struct analysis *analysis,
                                      const struct replay *replay, struct origin_budgets budgets);
void origins_deinit(struct origins *origins);

/** An id in `list`, for a stack of one of the replay's allocations or OOMs. */
static inline uint32_t origin_of(const struct origins *origins, uint32_t stack, bool is_before_log)
{
    return origins->of_stack[2 * (size_t)stack + is_before_log];
}
