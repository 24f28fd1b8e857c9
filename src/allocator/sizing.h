/* PyTorch's rules for the sizes of blocks and segments. No event records a block's size. */
#pragma once

#include "model/snapshot.h"

enum {
    NPU_PADDING = 32
};

struct sizing {
    const struct settings *settings;
    bool is_verbatim; /* Events hold the block's own size: on the host, and in a profile. */
    uint64_t padding; /* Added to each request before rounding: NPU_PADDING on most NPUs. */
};

/** Small requests have segments of their own. */
bool is_small_request(uint64_t size);
/** The unit in which an expandable segment grows and shrinks. An ordinary small one is one unit. */
uint64_t granule_size(bool is_small);

uint64_t sizing_round(const struct sizing *sizing, uint64_t request);
/** The most by which a block can exceed a rounded request, instead of being split. */
uint64_t sizing_slack(const struct sizing *sizing, bool is_expandable, uint64_t rounded);

/** What the driver must supply if no free block fits a rounded request. */
uint64_t segment_size_for(uint64_t rounded, bool is_expandable);
/** Whether `max_split_size` lets a free block serve a rounded request. */
bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded);
