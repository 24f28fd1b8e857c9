/* How the allocator sizes blocks and segments. No event records a block's size. */
#pragma once

#include "replay/replay.h"

struct sizing {
    const struct settings *settings;
    bool is_verbatim; /* Events hold the block's own size: on the host, and in a profile. */
    uint64_t padding; /* Added to each request before rounding: 32 on most NPUs. */
};

/** No file names its backend, so this infers it. */
struct sizing sizing_of(const struct replay *replay);

uint64_t sizing_round(const struct sizing *sizing, uint64_t request);
/** The most by which a block in `range` can exceed a rounded request, instead of being split. */
uint64_t sizing_slack(const struct sizing *sizing, const struct range *range, uint64_t rounded);

/** What the driver must supply if no free block fits a rounded request. */
uint64_t segment_size_for(uint64_t rounded, bool is_expandable);
/** Whether `max_split_size` lets a free block serve a rounded request. */
bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded);
