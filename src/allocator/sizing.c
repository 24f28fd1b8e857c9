#include "allocator/sizing.h"

enum {
    MIN_BLOCK = 512,
    SMALL_LIMIT = 1 << 20, /* The largest small request, and the least that a large block sheds. */
    SMALL_SEGMENT = 2 << 20,
    OWN_SEGMENT_FROM = 10 << 20,
    LARGE_SEGMENT = 20 << 20,
};

bool is_small_request(uint64_t size)
{
    return size <= SMALL_LIMIT;
}

uint64_t granule_size(bool is_small)
{
    return is_small ? SMALL_SEGMENT : LARGE_SEGMENT;
}

static uint64_t round_up(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

uint64_t sizing_round(const struct sizing *sizing, uint64_t request)
{
    if (sizing->is_verbatim)
        return request;
    request += sizing->padding;
    if (request <= MIN_BLOCK)
        return MIN_BLOCK;

    int exponent = 63 - __builtin_clzll(request);
    uint64_t divisions =
        sizing->settings->roundup_divisions[MIN(MAX(exponent - 20, 0), ROUNDUP_SLOTS - 1)];
    if (divisions > 1 && request > MIN_BLOCK * divisions)
        return round_up(request, ((uint64_t)1 << exponent) / divisions);
    return round_up(request, MIN_BLOCK);
}

static bool is_oversize(const struct settings *settings, uint64_t size)
{
    return settings->max_split_size && size >= settings->max_split_size;
}

uint64_t sizing_slack(const struct sizing *sizing, bool is_expandable, uint64_t rounded)
{
    if (sizing->is_verbatim || is_expandable || rounded <= SMALL_LIMIT)
        return 0;
    return is_oversize(sizing->settings, rounded) ? LARGE_SEGMENT : SMALL_LIMIT;
}

uint64_t segment_size_for(uint64_t rounded, bool is_expandable)
{
    if (rounded <= SMALL_LIMIT)
        return SMALL_SEGMENT;
    return round_up(rounded,
                    is_expandable || rounded < OWN_SEGMENT_FROM ? LARGE_SEGMENT : SMALL_SEGMENT);
}

bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded)
{
    return is_oversize(settings, rounded) ? block < rounded + LARGE_SEGMENT
                                          : !is_oversize(settings, block);
}
