/* PyTorch's rules for the sizes of blocks and segments. No event records a block's size. */
#pragma once

#include "model/snapshot.h"

enum {
    MIN_BLOCK = 512,
    SMALL_LIMIT = 1 << 20, /* The largest small request, and the most that a large block keeps. */
    SMALL_SEGMENT = 2 << 20,
    OWN_SEGMENT_FROM = 10 << 20, /* Smaller requests share a segment. */
    DEFAULT_LARGE_SEGMENT = 20 << 20,
    NPU_PADDING = 32,
};

struct sizing {
    const struct settings *settings;
    bool is_verbatim; /* Events hold the block's own size: on the host, and in a profile. */
    uint64_t padding; /* Added to each request before rounding: NPU_PADDING on most NPUs. */
    bool one_division_skips_rounding; /* As in PyTorch 2.3. Later versions then round to 512. */
};

static inline uint64_t round_up(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

/** Small requests have segments of their own. */
static inline bool is_small_request(uint64_t size)
{
    return size <= SMALL_LIMIT;
}

/** Whether `max_split_size` applies to a request or a block. */
static inline bool is_oversize(const struct settings *settings, uint64_t size)
{
    return settings->max_split_size && size >= settings->max_split_size;
}

/** The default unit in which an expandable segment grows. An ordinary shared one is one unit. */
uint64_t granule_size(bool is_small);
/** The same, where `large_setting` is the settings' `large_segment_size`. */
uint64_t granule_size_under(uint64_t large_setting, bool is_small);
uint64_t large_segment_size(const struct settings *settings);

uint64_t sizing_round(const struct sizing *sizing, uint64_t request);
/** The least and the most that a request is rounded to, under any divisions. */
uint64_t sizing_round_least(const struct sizing *sizing, uint64_t request);
uint64_t sizing_round_most(const struct sizing *sizing, uint64_t request);
/** Whether some number of divisions rounds `request` to `size`. */
bool sizing_may_round_to(const struct sizing *sizing, uint64_t request, uint64_t size);

/**
 * The most by which a block can exceed a rounded request, instead of being split. `is_expandable`
 * is the setting at the time of the request, whatever the kind of the block's segment.
 */
uint64_t sizing_slack(const struct sizing *sizing, bool is_expandable, uint64_t rounded);

/** What the driver must supply if no free block fits a rounded request. */
uint64_t segment_size_for(const struct settings *settings, uint64_t rounded, bool is_expandable);
/** Whether `max_split_size` lets a free block serve a rounded request. */
bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded);
/** Whether the rest of a free block goes back to the cache when it serves a rounded request. */
bool should_split(const struct settings *settings, uint64_t block, uint64_t rounded);
