#include "analysis/timeline.h"

#include "analysis/whatif/capacity.h"
#include "replay/lifetime_peaks.h"

/* The series of all the names that have none of their own. */
enum {
    REST = MAX_SERIES - 1
};

struct name_usage {
    uint64_t bytes, highest, at_peak;
    double movement; /* All that it gained and lost in the range. */
    size_t series;
    size_t first_allocation; /* Of two names with equal bytes, the earlier wins. */
};

struct builder {
    const struct replay *replay;
    const struct timeline_options *options;
    struct timeline *timeline;
    struct owner_names *owners;
    uint32_t *names;           /* By allocation; NO_INDEX if the filters leave it out. */
    struct name_usage *usages; /* By name. */

    /* The state at the cursor. */
    uint64_t allocated;
    uint64_t series[MAX_SERIES];
    struct bucket *bucket; /* NULL before the range, and while the series are being chosen. */
    bool is_in_range;
};

static void observe(void *context, uint32_t index, bool is_joining)
{
    struct builder *builder = context;
    if (builder->names[index] == NO_INDEX)
        return;

    uint64_t size = builder->replay->allocations.items[index].size;
    uint64_t change = is_joining ? size : 0 - size;
    struct name_usage *usage = &builder->usages[builder->names[index]];
    usage->bytes += change;
    builder->allocated += change;
    builder->series[usage->series] += change;
    if (builder->is_in_range) {
        usage->highest = MAX(usage->highest, usage->bytes);
        usage->movement += (double)size;
    }

    struct bucket *bucket = builder->bucket;
    if (bucket) {
        *(is_joining ? &bucket->allocation_count : &bucket->free_count) += 1;
        *(is_joining ? &bucket->allocated_bytes : &bucket->freed_bytes) += size;
    }
}

/** A cursor just before the range's first event, with the builder's state to match. */
static struct replay_cursor begin(struct builder *builder, size_t name_count)
{
    const struct replay *replay = builder->replay;
    builder->allocated = 0;
    builder->is_in_range = false;
    memset(builder->series, 0, sizeof(builder->series));
    for (size_t name = 0; name < name_count; name++)
        builder->usages[name].bytes = 0;

    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->born == LOG_START && allocation->released > LOG_START)
            observe(builder, i, true);
    }

    struct replay_cursor cursor = replay_begin(replay);
    cursor.observe = observe;
    cursor.context = builder;
    while (cursor.event + 1 < builder->options->range.from && replay_advance(&cursor))
        continue;
    return cursor;
}

static void measure_names_at(struct builder *builder, int32_t event)
{
    const struct replay *replay = builder->replay;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (builder->names[i] != NO_INDEX && allocation->born <= event &&
            event < allocation->released)
            builder->usages[builder->names[i]].at_peak += allocation->size;
    }
}

static void measure_names(struct builder *builder, size_t name_count)
{
    struct replay_cursor cursor = begin(builder, name_count);
    for (size_t name = 0; name < name_count; name++)
        builder->usages[name].highest = builder->usages[name].bytes;

    uint64_t peak = builder->options->range.from == LOG_START ? builder->allocated : 0;
    int32_t peak_event = builder->options->range.from;
    builder->is_in_range = true;
    while (cursor.event < builder->options->range.to && replay_advance(&cursor)) {
        peak_event = builder->allocated > peak ? cursor.event : peak_event;
        peak = MAX(peak, builder->allocated);
    }
    measure_names_at(builder, peak_event);
}

/** Of the names without a series, the largest at the peak or at any time; NO_INDEX if all are 0. */
static uint32_t find_largest(const struct name_usage *usages, size_t name_count, bool is_at_peak)
{
    uint32_t best = NO_INDEX;
    uint64_t most = 0;
    for (uint32_t name = 0; name < name_count; name++) {
        uint64_t bytes = is_at_peak ? usages[name].at_peak : usages[name].highest;
        bool is_earlier =
            best != NO_INDEX && usages[name].first_allocation < usages[best].first_allocation;
        if (usages[name].series == REST && (bytes > most || (bytes == most && is_earlier))) {
            best = name;
            most = bytes;
        }
    }
    return best;
}

/** The largest at the peak come first, and then those that were largest at any time. */
static size_t choose_names(struct name_usage *usages, size_t name_count, uint32_t ret[REST])
{
    for (size_t name = 0; name < name_count; name++)
        usages[name].series = REST;

    size_t count = 0;
    for (; count < REST; count++) {
        ret[count] = count < PEAK_SERIES ? find_largest(usages, name_count, true) : NO_INDEX;
        if (ret[count] == NO_INDEX)
            ret[count] = find_largest(usages, name_count, false);
        if (ret[count] == NO_INDEX)
            break;
        usages[ret[count]].series = count;
    }
    return count;
}

static double turnover(const struct name_usage *usage)
{
    return usage->movement / (double)usage->highest;
}

/** The steadiest series goes to the bottom, so that its edges stay level. */
static void choose_series(struct builder *builder, size_t name_count)
{
    struct timeline *timeline = builder->timeline;
    struct name_usage *usages = builder->usages;
    measure_names(builder, name_count);

    uint32_t names[REST];
    size_t named = choose_names(usages, name_count, names);
    timeline->series_count = named + (find_largest(usages, name_count, false) != NO_INDEX);
    timeline->series[REST] = slice_of("all the rest");
    timeline->unknown_series = MAX_SERIES;
    for (size_t i = 0; i < named; i++) {
        size_t place = 0;
        for (size_t j = 0; j < named; j++) {
            double difference = turnover(&usages[names[j]]) - turnover(&usages[names[i]]);
            place += difference < 0 || (difference == 0 && j < i);
        }
        usages[names[i]].series = place;
        timeline->series[place] = owner_text(builder->owners, names[i]);
        timeline->series_highest[place] = usages[names[i]].highest;
        if (names[i] == builder->owners->before_log ||
            slice_is(timeline->series[place], category_name(CATEGORY_UNKNOWN)) ||
            (timeline->unknown_series == MAX_SERIES &&
             slice_is(timeline->series[place], LABEL_NO_FRAMES)))
            timeline->unknown_series = place;
    }
}

static void record_state(struct builder *builder, const struct replay_cursor *cursor, size_t index)
{
    struct timeline *timeline = builder->timeline;
    struct bucket *bucket = &timeline->buckets.items[index];
    bucket->allocated = builder->allocated;
    bucket->reserved = cursor->counters.of[RESERVED];
    bucket->peak_reserved = MAX(bucket->peak_reserved, bucket->reserved);
    timeline->unfiltered_peak = MAX(timeline->unfiltered_peak, cursor->counters.of[ALLOCATED]);
    timeline->peak_reserved = MAX(timeline->peak_reserved, bucket->reserved);

    if (builder->allocated > peak_of(timeline)->peak_allocated) {
        timeline->peak_bucket = index;
        timeline->peak_event = cursor->event;
    }
    if (builder->allocated > bucket->peak_allocated || !bucket->peak_allocated) {
        bucket->peak_event = cursor->event;
        bucket->peak_allocated = builder->allocated;
        memcpy(bucket->series, builder->series, sizeof(bucket->series));
    }
}

static struct error *mark_oom(struct builder *builder, int32_t event, size_t bucket)
{
    const struct replay *replay = builder->replay;
    const struct event *oom = &replay->events[event];
    struct timeline *timeline = builder->timeline;
    struct slice site;
    TRY(site_text(builder->owners, oom->stack, &site));

    timeline->oom_count++;
    timeline->ooms.count -= timeline->buckets.items[bucket].mark_count++ > 0;
    return VEC_PUSH(&timeline->ooms,
                    (struct oom_mark){bucket, event,
                                      replay->has_times ? replay_seconds(replay, event) : -1,
                                      oom->size, site});
}

static struct error *fill_buckets(struct builder *builder, size_t name_count)
{
    const struct replay *replay = builder->replay;
    struct timeline *timeline = builder->timeline;
    struct replay_cursor cursor = begin(builder, name_count);
    timeline->peak_event = builder->options->range.from;
    if (builder->options->range.from == LOG_START)
        record_state(builder, &cursor, 0);

    size_t index = 0;
    for (int32_t event = cursor.event + 1; event <= builder->options->range.to; event++) {
        /* Times may go backward, and buckets may not. One without events keeps the state. */
        size_t next = timeline_bucket_at(
            timeline, timeline->is_in_seconds ? replay_seconds(replay, event) : event);
        while (index < next && ++index < next)
            record_state(builder, &cursor, index);

        struct bucket *bucket = builder->bucket = &timeline->buckets.items[index];
        replay_advance(&cursor);
        record_state(builder, &cursor, index);
        bucket->first_event = MIN(bucket->first_event, event);
        bucket->last_event = event;
        if (replay->events[event].action == ACTION_OOM)
            TRY(mark_oom(builder, event, index));
    }
    while (++index < timeline->buckets.count)
        record_state(builder, &cursor, index);
    return NULL;
}

static struct error *make_buckets(struct builder *builder)
{
    const struct replay *replay = builder->replay;
    const struct timeline_options *options = builder->options;
    struct timeline *timeline = builder->timeline;
    int32_t first = MAX(options->range.from, 0);

    timeline->is_in_seconds =
        replay->has_times && !options->by_event &&
        replay_seconds(replay, options->range.to) > replay_seconds(replay, first);
    timeline->start = timeline->is_in_seconds ? replay_seconds(replay, first) : first;
    timeline->end = timeline->is_in_seconds ? replay_seconds(replay, options->range.to)
                                            : MAX(options->range.to, first) + 1;

    size_t count = timeline->is_in_seconds
                       ? options->bucket_count
                       : MIN(options->bucket_count, (size_t)(timeline->end - timeline->start));
    while (timeline->buckets.count < count)
        TRY(VEC_PUSH(&timeline->buckets,
                     (struct bucket){.first_event = NEVER, .last_event = LOG_START}));
    return NULL;
}

static struct error *name_allocations(struct builder *builder, const struct selection *selection)
{
    const struct replay *replay = builder->replay;
    TRY(ALLOCATE(&builder->names, replay->allocations.count));
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        struct owner_name owner;
        TRY(name_owner(builder->owners, owner_of_allocation(replay, allocation), &owner));
        bool is_selected = owner.is_selected && selection_has_stream(selection, allocation->stream);
        builder->names[i] = is_selected ? owner.name : NO_INDEX;
    }
    return NULL;
}

static void builder_deinit(struct builder *builder)
{
    free(builder->names);
    free(builder->usages);
}

/** Without the recorder's figures, the mark of an OOM already shows where the limit is. */
static struct error *add_capacity(struct analysed_device *device, struct timeline *timeline)
{
    uint64_t capacity = NO_LIMIT;
    if (device->replay.recorded->has_size)
        TRY(find_known_capacity(device, &capacity));
    timeline->limit = (struct limit_line){capacity == NO_LIMIT ? 0 : capacity, "capacity"};
    return NULL;
}

struct error *make_timeline(struct analysis *analysis, const struct timeline_options *options,
                            struct timeline *ret)
{
    *ret = (struct timeline){.peak_before_log = peak_before_log(&options->range.device->replay)};
    CLEANUP(builder_deinit)
    struct builder builder = {&options->range.device->replay, options, .timeline = ret};
    TRY(analysis_names(analysis, analysis->query.by, &builder.owners));
    TRY(name_allocations(&builder, &analysis->query.selection));

    size_t name_count = owner_name_count(builder.owners);
    TRY(ALLOCATE(&builder.usages, name_count));
    for (size_t i = builder.replay->allocations.count; i-- > 0;) {
        if (builder.names[i] != NO_INDEX)
            builder.usages[builder.names[i]].first_allocation = i;
    }

    TRY(make_buckets(&builder));
    choose_series(&builder, name_count);
    TRY(fill_buckets(&builder, name_count));
    TRY(add_capacity(options->range.device, ret));
    if (!analysis->snapshot->log.annotations.count)
        return NULL;
    TRY(analysis_find_spans(analysis));
    return mark_bands(&options->range, ret);
}
