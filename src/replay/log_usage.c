#include "replay/log_usage.h"

uint64_t histogram_bound(const struct histogram *histogram, size_t bin)
{
    uint64_t bound = bin ? histogram->first_bound : 0;
    while (bin-- > 1)
        bound *= histogram->factor;
    return bound;
}

static void histogram_add(struct histogram *histogram, uint64_t value, uint64_t bytes)
{
    size_t bin = 0;
    for (uint64_t bound = histogram->first_bound; bin + 1 < HISTOGRAM_BINS && value >= bound;
         bound *= histogram->factor)
        bin++;
    histogram->counts[bin]++;
    histogram->bytes[bin] += bytes;
}

static uint64_t lifetime_of(const struct replay *replay, const struct allocation *allocation)
{
    if (!replay->has_times)
        return (uint64_t)(allocation->released - allocation->born);
    int64_t microseconds =
        replay->events[allocation->released].time_us - replay->events[allocation->born].time_us;
    return (uint64_t)MAX(microseconds, 0);
}

struct log_usage log_usage_of(const struct replay *replay)
{
    struct log_usage usage = {.sizes = {.first_bound = 1024, .factor = 4},
                              .lifetimes = {.first_bound = 10, .factor = 10}};
    for (int32_t i = 0; i < replay->event_count; i++)
        usage.oom_count += replay->events[i].action == ACTION_OOM;

    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        bool is_logged = allocation->is_logged;
        bool is_freed =
            allocation->released > allocation->born && allocation->released < replay->event_count;

        usage.allocation_count += is_logged;
        usage.allocated_bytes += is_logged ? allocation->size : 0;
        usage.free_count += is_freed;
        usage.freed_bytes += is_freed ? allocation->size : 0;
        if (is_logged || (replay->event_count == 0 && allocation->released == NEVER)) {
            usage.largest = MAX(usage.largest, allocation->size);
            histogram_add(&usage.sizes, allocation->size, allocation->size);
        }
        if (is_logged && is_freed)
            histogram_add(&usage.lifetimes, lifetime_of(replay, allocation), allocation->size);
    }
    return usage;
}
