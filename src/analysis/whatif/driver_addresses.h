/* What a log shows of how the driver hands out addresses. */
#pragma once

#include "replay/replay.h"

struct driver_addresses {
    bool rise;
    uint64_t lowest, highest;
    uint64_t range_size; /* Of the addresses that an expandable segment reserves; 0 if unknown. */
    uint64_t least_range_size; /* Otherwise, as much as was used of one. */
};

MUST_CHECK struct error *find_driver_addresses(const struct replay *replay,
                                               struct driver_addresses *ret);
