/* Whether the memory of one stack keeps growing. */
#pragma once

#include "analysis/leaks/periods.h"

/** Where growth was seen: so many bytes, between two events that are so many steps apart. */
struct growth {
    uint64_t bytes;
    int32_t from, to;
    size_t steps; /* 0 if there is none. */
};

/** `group` is the stack's logged allocations, and `moment` the event at which they are judged. */
MUST_CHECK struct error *find_growth(const struct loop_periods *loops, struct id_list group,
                                     int32_t moment, struct growth *ret);
