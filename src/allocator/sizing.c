#include "allocator/sizing.h"

uint64_t granule_size(bool is_small)
{
    return is_small ? SMALL_SEGMENT : DEFAULT_LARGE_SEGMENT;
}

uint64_t granule_size_under(uint64_t large_setting, bool is_small)
{
    return large_setting && !is_small ? large_setting : granule_size(is_small);
}

uint64_t large_segment_size(const struct settings *settings)
{
    return granule_size_under(settings->large_segment_size, false);
}

static uint64_t max_non_split_rounding(const struct settings *settings)
{
    return settings->max_non_split_rounding ? settings->max_non_split_rounding
                                            : large_segment_size(settings);
}

static int exponent_of(uint64_t size)
{
    return 63 - __builtin_clzll(size);
}

uint64_t sizing_round(const struct sizing *sizing, uint64_t request)
{
    if (sizing->is_verbatim)
        return request;
    request += sizing->padding;
    if (request <= MIN_BLOCK)
        return MIN_BLOCK;

    int exponent = exponent_of(request);
    uint64_t divisions =
        sizing->settings->roundup_divisions[MIN(MAX(exponent - 20, 0), ROUNDUP_SLOTS - 1)];
    if (divisions == 1 && sizing->one_division_skips_rounding)
        return request;
    if (divisions > 1 && request > MIN_BLOCK * divisions)
        return round_up(request, ((uint64_t)1 << exponent) / divisions);
    return round_up(request, MIN_BLOCK);
}

uint64_t sizing_round_least(const struct sizing *sizing, uint64_t request)
{
    request = MAX(request + sizing->padding, (uint64_t)MIN_BLOCK);
    return sizing->one_division_skips_rounding ? request : round_up(request, MIN_BLOCK);
}

uint64_t sizing_round_most(const struct sizing *sizing, uint64_t request)
{
    uint64_t least = sizing_round_least(sizing, request);
    return round_up(least, (uint64_t)1 << exponent_of(least));
}

bool sizing_may_round_to(const struct sizing *sizing, uint64_t request, uint64_t size)
{
    /* Divisions round up to a multiple of some power of two. */
    uint64_t least = sizing_round_least(sizing, request);
    return size >= least && size <= sizing_round_most(sizing, request) &&
           size - least < (size & (0 - size));
}

uint64_t sizing_slack(const struct sizing *sizing, bool is_expandable, uint64_t rounded)
{
    if (sizing->is_verbatim)
        return 0;
    if (is_expandable || is_small_request(rounded))
        return sizing->one_division_skips_rounding ? MIN_BLOCK - 1 : 0;
    return is_oversize(sizing->settings, rounded) ? max_non_split_rounding(sizing->settings)
                                                  : SMALL_LIMIT;
}

uint64_t segment_size_for(const struct settings *settings, uint64_t rounded, bool is_expandable)
{
    if (is_small_request(rounded))
        return SMALL_SEGMENT;
    return round_up(rounded, is_expandable || rounded < OWN_SEGMENT_FROM
                                 ? large_segment_size(settings)
                                 : SMALL_SEGMENT);
}

bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded)
{
    return is_oversize(settings, rounded) ? block < rounded + max_non_split_rounding(settings)
                                          : !is_oversize(settings, block);
}

bool should_split(const struct settings *settings, uint64_t block, uint64_t rounded)
{
    if (settings->expandable_segments || is_small_request(rounded))
        return block - rounded >= MIN_BLOCK;
    return !is_oversize(settings, rounded) && block - rounded > SMALL_LIMIT;
}
