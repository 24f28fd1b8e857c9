#include "analysis/whatif/capacity.h"

enum {
    USUAL_DRIVER_RESERVE = 4 << 20, /* It does not grant its last few MiB. */
    USUAL_CONTEXT = 512 << 20,      /* What a process takes of the device, besides its segments. */
};

#define LARGE_DEVICE ((uint64_t)1 << 40)

struct capacity capacity_of_size(uint64_t bytes)
{
    return (struct capacity){MIN(bytes, NO_LIMIT), NO_LIMIT, .roomier = {NEVER, LOG_START}};
}

/** The most that the log reserved up to `last`, but no more than `limit`. */
static uint64_t most_reserved_within(const struct replay *replay, int32_t last, uint64_t limit)
{
    uint64_t most = replay->start.of[RESERVED] <= limit ? replay->start.of[RESERVED] : 0;
    for (size_t i = 0; i < replay->changes.count && replay->changes.items[i].event <= last; i++) {
        if (replay->changes.items[i].reserved <= limit)
            most = MAX(most, replay->changes.items[i].reserved);
    }
    return most;
}

static void find_roomier_events(const struct replay *replay, int32_t last,
                                struct capacity *capacity)
{
    bool was_over = replay->start.of[RESERVED] > capacity->bytes;
    capacity->roomier_bytes = was_over ? replay->start.of[RESERVED] : 0;
    for (size_t i = 0; i < replay->changes.count && replay->changes.items[i].event <= last; i++) {
        const struct range_change *change = &replay->changes.items[i];
        if (change->reserved <= capacity->bytes || !change->is_added)
            continue;

        /* The request's own event comes after those of its segments. */
        int32_t event = change->event;
        while (event + 1 < replay->event_count && is_reserving(replay->events[event].action))
            event++;
        capacity->roomier = (struct span){MIN(capacity->roomier.first, change->event), event};
        capacity->roomier_bytes = MIN(MAX(capacity->roomier_bytes, change->reserved), NO_LIMIT);
    }
}

static struct capacity capacity_of_log(uint64_t bytes)
{
    struct capacity capacity = capacity_of_size(bytes);
    capacity.is_of_log = true;
    return capacity;
}

static void add_recorded_cap(const struct workload *workload, struct capacity *capacity)
{
    const struct recorded_device *recorded = workload->replay->recorded;
    if (workload->settings.has_memory_fraction || !recorded_cap(recorded))
        return;
    capacity->hidden_cap = MIN(recorded_cap(recorded), NO_LIMIT);
    capacity->is_cap_recorded = true;
}

/** Others may have held less of the device earlier, so it is never below what was reserved. */
static struct capacity capacity_at_dump(const struct workload *workload)
{
    const struct replay *replay = workload->replay;
    uint64_t room = replay->recorded->driver_free, peak = replay->peak.of[RESERVED];
    uint64_t bytes = replay->end.of[RESERVED] + room - MIN(room, (uint64_t)USUAL_DRIVER_RESERVE);

    struct capacity capacity = capacity_of_log(MAX(bytes, peak));
    capacity.least_device_size = MIN(replay->recorded->size, NO_LIMIT);
    if (recorded_cap(replay->recorded) >= peak)
        add_recorded_cap(workload, &capacity);
    return capacity;
}

struct capacity capacity_from_file(const struct workload *workload)
{
    const struct oom *oom = &workload->oom;
    if (workload->last_oom == NEVER)
        return workload->replay->recorded->has_size ? capacity_at_dump(workload)
                                                    : capacity_of_log(NO_LIMIT);

    uint64_t reserved = MIN(oom->totals.reserved, NO_LIMIT), room = MIN(oom->device_free, NO_LIMIT);
    uint64_t granted = most_reserved_within(workload->replay, workload->final_oom, reserved + room);
    if (oom_is_within_driver_reserve(oom))
        room = oom->needed;
    struct capacity capacity =
        capacity_of_log(MAX(reserved + room - MIN(room, (uint64_t)USUAL_DRIVER_RESERVE), granted));
    find_roomier_events(workload->replay, workload->final_oom, &capacity);

    const struct settings *settings = &workload->settings;
    if (oom->has_memory_fraction && settings->memory_fraction > 0)
        capacity.least_device_size =
            (uint64_t)MIN(MAX((double)workload->least_cap / settings->memory_fraction + 1,
                              oom->recorded.has_size ? (double)oom->recorded.size : 0),
                          (double)NO_LIMIT);
    else if (oom->has_recorded_cap && recorded_cap(&oom->recorded) >= workload->least_cap)
        add_recorded_cap(workload, &capacity);
    else if (oom->cause == CAUSE_LIMIT)
        capacity.hidden_cap = MIN(workload->least_cap, NO_LIMIT);
    return capacity;
}

bool only_retries_show_capacity(const struct workload *workload)
{
    return workload->last_oom == NEVER && workload->least_retried != NO_LIMIT;
}

struct capacity capacity_from_log(const struct workload *workload)
{
    if (!only_retries_show_capacity(workload))
        return capacity_from_file(workload);

    struct capacity capacity = capacity_of_log(workload->replay->peak.of[RESERVED]);
    capacity.least_device_size = NO_LIMIT;
    return capacity;
}

static uint64_t cap_under(const struct capacity *capacity, const struct settings *settings)
{
    uint64_t device_size = MAX(capacity->bytes, capacity->least_device_size);
    if (!settings->has_memory_fraction || device_size == NO_LIMIT)
        return capacity->hidden_cap;
    return (uint64_t)(settings->memory_fraction * (double)device_size);
}

uint64_t capacity_usable(const struct capacity *capacity, const struct settings *settings)
{
    return MIN(capacity->bytes, cap_under(capacity, settings));
}

struct device_limits capacity_limits(const struct capacity *capacity,
                                     const struct workload *workload,
                                     const struct settings *settings)
{
    uint64_t device_size = capacity->bytes < NO_LIMIT
                               ? MAX(capacity->bytes, capacity->roomier_bytes) + USUAL_CONTEXT
                               : MAX(LARGE_DEVICE, MIN(workload->oom.request, NO_LIMIT));
    if (capacity->is_of_log && workload->replay->recorded->has_size)
        device_size = MIN(workload->replay->recorded->size, NO_LIMIT);
    return (struct device_limits){capacity->bytes, cap_under(capacity, settings),
                                  device_size + device_size / 8};
}

struct error *find_known_capacity(struct analysed_device *device, uint64_t *ret)
{
    const struct replay *replay = &device->replay;
    *ret = NO_LIMIT;
    if ((replay->last_oom == NEVER && !replay->recorded->has_size) || !replay->has_layout ||
        replay->sizing.is_verbatim)
        return NULL;

    CLEANUP(workload_deinit) struct workload workload = {0};
    TRY(workload_init(&workload, device, find_final_oom(replay)));
    struct capacity capacity = capacity_from_file(&workload);
    *ret = capacity_usable(&capacity, &workload.settings);
    return NULL;
}
