/* The annotations of a timeline. */
#include "analysis/timeline.h"

struct band {
    struct slice name;
    uint64_t microseconds;
    int64_t covered_until; /* A range within another of its band does not count again. */
};

struct marker {
    const struct replay *replay;
    const struct spans *spans;
    struct timeline *timeline;
    int64_t first_us, last_us; /* Of the timeline. */
};

/** "ProfilerStep#12" and "ProfilerStep#13" are one band. */
static struct slice band_name(const struct replay *replay,
                              const struct annotation_range *annotation)
{
    struct slice name = snapshot_string(replay->snapshot, annotation->name);
    struct slice stem = name;
    while (stem.length &&
           (is_digit(stem.data[stem.length - 1]) || strchr("#_ ", stem.data[stem.length - 1])))
        stem.length--;
    return stem.length && is_digit(name.data[name.length - 1]) ? stem : name;
}

static size_t bucket_at_time(const struct marker *marker, int64_t time_us)
{
    const struct replay *replay = marker->replay;
    if (marker->timeline->is_in_seconds)
        return timeline_bucket_at(marker->timeline, replay_seconds_to(replay, time_us));

    int32_t low = replay->first_real_event, high = replay->event_count;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (replay->events[middle].time_us >= time_us)
            high = middle;
        else
            low = middle + 1;
    }
    return timeline_bucket_at(marker->timeline, low);
}

struct bands {
    struct intern_table names;
    VEC(struct band) list;
};

/** Measures a range within the timeline, and marks its buckets if the timeline has its band. */
static void add_range(struct marker *marker, struct band *band,
                      const struct annotation_range *range)
{
    struct timeline *timeline = marker->timeline;
    int64_t start = MAX(range->start_us, marker->first_us),
            end = MIN(range->end_us, marker->last_us);
    if (start > end || (band->microseconds && end <= band->covered_until))
        return;

    band->covered_until = end;
    band->microseconds += (uint64_t)(end - start) + 1;
    for (size_t bit = 0; bit < timeline->band_count; bit++) {
        if (slice_compare(timeline->bands[bit], band->name) != 0)
            continue;
        size_t first = bucket_at_time(marker, start), last = bucket_at_time(marker, end);
        timeline->buckets.items[first].band_starts |= (uint8_t)BIT(bit);
        for (size_t index = first; index <= last; index++)
            timeline->buckets.items[index].bands |= (uint8_t)BIT(bit);
    }
}

static struct error *walk_annotations(struct marker *marker, struct bands *bands)
{
    for (size_t i = 0; i < marker->spans->annotations.count; i++) {
        const struct annotation_range *range = &marker->spans->annotations.items[i];
        uint32_t id;
        struct slice name = band_name(marker->replay, range);
        TRY(intern(&bands->names, name, &id));
        if (id >= bands->list.count)
            TRY(VEC_PUSH(&bands->list, (struct band){.name = name}));
        add_range(marker, &bands->list.items[id], range);
    }
    return NULL;
}

static void choose_bands(struct timeline *timeline, struct bands *bands)
{
    while (timeline->band_count < MAX_BANDS) {
        struct band *best = NULL;
        for (size_t i = 0; i < bands->list.count; i++) {
            if (bands->list.items[i].microseconds > (best ? best->microseconds : 0))
                best = &bands->list.items[i];
        }
        if (!best)
            return;
        timeline->bands[timeline->band_count++] = best->name;
        best->microseconds = 0;
    }
}

static void bands_deinit(struct bands *bands)
{
    intern_deinit(&bands->names);
    VEC_DEINIT(&bands->list);
}

struct error *mark_bands(const struct event_range *range, struct timeline *timeline)
{
    const struct replay *replay = &range->device->replay;
    if (!replay->has_times)
        return NULL;

    struct marker marker = {replay, range->device->spans, timeline,
                            replay->events[MAX(range->from, replay->first_real_event)].time_us,
                            replay->events[MAX(range->to, replay->first_real_event)].time_us};

    /* The first pass finds the longest, and the second marks them. */
    CLEANUP(bands_deinit) struct bands measured = {0}, marked = {0};
    TRY(walk_annotations(&marker, &measured));
    choose_bands(timeline, &measured);
    return walk_annotations(&marker, &marked);
}
