/* The stages of categorize() after the first, in their order. It is private to this folder. */
#pragma once

#include "replay/spans/spans.h"

MUST_CHECK struct error *find_workspaces(struct replay *replay, const struct spans *spans);
MUST_CHECK struct error *find_kv_caches(struct replay *replay, const struct spans *spans);
MUST_CHECK struct error *find_model_by_sizes(struct replay *replay, const struct spans *spans);
MUST_CHECK struct error *apply_recorded_categories(struct replay *replay);

static inline void set_category(struct allocation *allocation, enum category category)
{
    if (!allocation->has_own_category)
        allocation->category = (uint8_t)category;
}
