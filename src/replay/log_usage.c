#include "replay/log_usage.h"

uint64_t histogram_bound(const struct histogram *histogram, size_t bin)
{
    uint64_t bound = bin ? histogram->first_bound : 0;
    while (bin-- > 1)
        bound *= histogram->factor;
    return bound;
}

/** Finds a value's bin without a loop. At most one bound lies between two powers of two. */
struct binner {
    struct histogram *histogram;
    uint8_t first_bin[65]; /* By the number of bits of a value. */
    uint64_t ends[HISTOGRAM_BINS];
};

static struct binner binner_of(struct histogram *histogram)
{
    struct binner binner = {.histogram = histogram};
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        binner.ends[bin] =
            bin + 1 < HISTOGRAM_BINS ? histogram_bound(histogram, bin + 1) : UINT64_MAX;
    for (uint8_t bits = 1, bin = 0; bits <= 64; bits++) {
        if ((uint64_t)1 << (bits - 1) >= binner.ends[bin])
            bin++;
        binner.first_bin[bits] = bin;
    }
    return binner;
}

static inline void add_to_bin(const struct binner *binner, uint64_t value, uint64_t bytes)
{
    size_t bin = binner->first_bin[64 - __builtin_clzll(value | 1)];
    bin = MIN(bin + (value >= binner->ends[bin]), (size_t)HISTOGRAM_BINS - 1);
    binner->histogram->counts[bin]++;
    binner->histogram->bytes[bin] += bytes;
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
    struct binner sizes = binner_of(&usage.sizes), lifetimes = binner_of(&usage.lifetimes);
    usage.oom_count = replay->counts.of[ACTION_OOM];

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
            add_to_bin(&sizes, allocation->size, allocation->size);
        }
        if (is_logged && is_freed)
            add_to_bin(&lifetimes, lifetime_of(replay, allocation), allocation->size);
    }
    return usage;
}

struct stream_counter {
    const struct replay *replay;
    struct stream_usage *usages; /* Their `end` is the running total. */
    uint32_t *usage_of;          /* By allocation. */
    const struct replay_cursor *cursor;
};

static void raise_peak(struct stream_usage *usage, int32_t event)
{
    if (usage->end > usage->peak) {
        usage->peak = usage->end;
        usage->peak_event = event;
    }
}

static void count_in_stream(void *context, uint32_t index, bool is_joining)
{
    const struct stream_counter *counter = context;
    struct stream_usage *usage = &counter->usages[counter->usage_of[index]];
    uint64_t size = counter->replay->allocations.items[index].size;
    usage->end += is_joining ? size : 0 - size;
    raise_peak(usage, counter->cursor->event);
}

/** Adds each stream, with what it holds at the start of the log. */
static struct error *list_streams(const struct replay *replay, uint32_t *usage_of,
                                  struct stream_usages *ret)
{
    CLEANUP(intern_deinit) struct intern_table streams = {0};
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        TRY(intern_repeated(&streams, KEY_OF(allocation->stream), &usage_of[i]));
        if (usage_of[i] >= ret->list.count)
            TRY(VEC_PUSH(&ret->list,
                         (struct stream_usage){allocation->stream, .peak_event = LOG_START}));

        struct stream_usage *usage = &ret->list.items[usage_of[i]];
        if (allocation->born == LOG_START && allocation->released > LOG_START)
            usage->peak = usage->end += allocation->size;
    }
    return NULL;
}

static int compare_stream_usages(const void *left, const void *right)
{
    const struct stream_usage *a = left, *b = right;
    return a->peak != b->peak ? COMPARE(b->peak, a->peak) : COMPARE(a->stream, b->stream);
}

static bool has_one_stream(const struct replay *replay)
{
    for (size_t i = 1; i < replay->allocations.count; i++) {
        if (replay->allocations.items[i].stream != replay->allocations.items[0].stream)
            return false;
    }
    return replay->allocations.count;
}

static struct error *measure_streams(const struct replay *replay, struct stream_usages *ret)
{
    if (has_one_stream(replay))
        return VEC_PUSH(&ret->list,
                        (struct stream_usage){replay->allocations.items[0].stream,
                                              replay->end.of[ALLOCATED], replay->peak.of[ALLOCATED],
                                              .peak_event = replay->peak_event[ALLOCATED]});

    AUTO_FREE uint32_t *usage_of = NULL;
    TRY(ALLOCATE(&usage_of, replay->allocations.count));
    TRY(list_streams(replay, usage_of, ret));

    struct replay_cursor cursor = replay_begin(replay);
    cursor.observe = count_in_stream;
    cursor.context = &(struct stream_counter){replay, ret->list.items, usage_of, &cursor};
    while (replay_advance(&cursor))
        continue;

    /* The final heap has the last word, as it does for the device. */
    for (size_t i = 0; i < ret->list.count; i++)
        ret->list.items[i].end = 0;
    for (size_t i = 0; i < replay->final.count; i++) {
        struct final_block final = replay->final.items[i];
        struct stream_usage *usage = &ret->list.items[usage_of[final.allocation]];
        if (replay->snapshot->heap.blocks.items[final.block].state == BLOCK_ALLOCATED)
            usage->end += replay->allocations.items[final.allocation].size;
        raise_peak(usage, replay->event_count);
    }
    return NULL;
}

struct error *find_stream_usages(const struct replay *replay, struct stream_usages *ret)
{
    TRY(measure_streams(replay, ret));
    for (size_t i = 0; i < ret->list.count; i++)
        ret->list.items[i].peak_moment = describe_event(replay, ret->list.items[i].peak_event);
    VEC_SORT(&ret->list, compare_stream_usages);
    return NULL;
}
