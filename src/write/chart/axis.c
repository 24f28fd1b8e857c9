#include "write/chart/chart.h"

enum {
    FARTHEST_LIMIT = 4 /* Times the peak. A higher one would flatten the curves. */
};

uint64_t chart_top(const struct timeline *timeline)
{
    uint64_t peak = MAX(timeline->peak_reserved, peak_of(timeline)->peak_allocated);
    return timeline->limit.bytes / FARTHEST_LIMIT > peak ? peak : MAX(peak, timeline->limit.bytes);
}

struct number_text axis_format(const struct timeline *timeline, double position)
{
    if (!timeline->is_in_seconds)
        return real_format(position, 0);

    /* Enough decimals to tell ticks apart, however short a part of a long log this is. */
    int decimals = 0;
    for (double span = timeline->end - timeline->start; span < 100 && decimals < 6; span *= 10)
        decimals++;

    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.40s s", real_format(position, decimals).text);
    return out;
}

size_t band_start(const struct timeline *timeline, size_t band)
{
    size_t first = 0;
    while (first + 1 < timeline->buckets.count &&
           !(timeline->buckets.items[first].bands & BIT(band)))
        first++;
    return first;
}
