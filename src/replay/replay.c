#include "replay/replay.h"

#include "replay/passes.h"

void replay_deinit(struct replay *replay)
{
    VEC_DEINIT(&replay->allocations);
    VEC_DEINIT(&replay->counts.segment_events);
    VEC_DEINIT(&replay->unlogged);
    VEC_DEINIT(&replay->final);
    free(replay->allocation_of_event);
    VEC_DEINIT(&replay->corrections);
    intern_deinit(&replay->pools);
    range_set_deinit(&replay->start_ranges);
    range_set_deinit(&replay->end_ranges);
    VEC_DEINIT(&replay->changes);
}

const char *counter_name(enum counter counter)
{
    static const char *const NAMES[COUNTER_COUNT] = {"allocated", "active", "requested",
                                                     "reserved"};
    return NAMES[counter];
}

void replay_contradict(struct replay *replay, int32_t event, const char *what)
{
    if (!replay->contradiction_count++ || event < replay->first_contradiction) {
        replay->first_contradiction = event;
        replay->contradiction = what;
    }
}

bool replay_is_complete(const struct replay *replay)
{
    /* A trace's first total of reserved bytes is from after its first event. */
    if (!replay->has_layout)
        return replay->event_count && !replay->start.of[ALLOCATED];

    /* Workspaces count as constant, so they are there from the start of any log. */
    uint64_t workspaces = 0;
    for (int32_t i = 0; i < replay->first_real_event; i += 3)
        workspaces += replay->events[i].size;
    return replay->event_count && replay->start.of[RESERVED] <= workspaces;
}

bool replay_is_exact(const struct replay *replay)
{
    return replay->event_count && !replay->contradiction_count &&
           replay->peak_allocated_at_most == replay->peak.of[ALLOCATED];
}

double replay_seconds_to(const struct replay *replay, int64_t time_us)
{
    return (double)(time_us - replay->events[replay->first_real_event].time_us) / 1e6;
}

int32_t replay_event_after(const struct replay *replay, int64_t time_us)
{
    int32_t low = replay->first_real_event, high = replay->event_count;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (replay->events[middle].time_us > time_us)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

double replay_seconds(const struct replay *replay, int32_t event)
{
    event = MIN(MAX(event, replay->first_real_event), replay->event_count - 1);
    return MAX(replay_seconds_to(replay, replay->events[event].time_us), 0.0);
}

/** Applies what happens to an allocation at the cursor's event. A branch here would mispredict. */
static inline void apply(struct replay_cursor *cursor, uint32_t index)
{
    const struct allocation *allocation = &cursor->replay->allocations.items[index];
    uint64_t *counters = cursor->counters.of;
    uint64_t is_born = allocation->born == cursor->event;

    /* Each is 1, 0 or -1. */
    uint64_t allocated = is_born - (allocation->released == cursor->event);
    uint64_t active = is_born - (allocation->done == cursor->event);
    counters[ALLOCATED] += allocated * allocation->size;
    cursor->slack += allocated * allocation_slack(allocation);
    if (cursor->observe && allocated)
        cursor->observe(cursor->context, index, is_born);
    counters[ACTIVE] += active * allocation->size;
    counters[REQUESTED] += active * allocation->requested;
}

static inline void count_reserved(struct replay_cursor *cursor)
{
    uint64_t *counters = cursor->counters.of;
    counters[RESERVED] =
        cursor->replay->has_layout ? cursor->ranges : MAX(cursor->ranges, counters[ACTIVE]);
}

struct replay_cursor replay_begin(const struct replay *replay)
{
    struct replay_cursor cursor = {.replay = replay, .event = LOG_START};
    cursor.ranges = replay->start_ranges.bytes;
    for (size_t i = 0; i < replay->unlogged.count; i++)
        apply(&cursor, replay->unlogged.items[i]);
    count_reserved(&cursor);
    return cursor;
}

ALWAYS_INLINE static bool advance(struct replay_cursor *cursor)
{
    const struct replay *replay = cursor->replay;
    if (cursor->event + 1 >= replay->event_count)
        return false;
    int32_t event = ++cursor->event;

    while (cursor->next_correction < replay->corrections.count &&
           replay->corrections.items[cursor->next_correction].event == event)
        apply(cursor, replay->corrections.items[cursor->next_correction++].allocation);
    if (replay->allocation_of_event[event] != NO_INDEX)
        apply(cursor, replay->allocation_of_event[event]);
    while (cursor->next_change < replay->changes.count &&
           replay->changes.items[cursor->next_change].event == event)
        cursor->ranges = replay->changes.items[cursor->next_change++].reserved;
    count_reserved(cursor);
    return true;
}

bool replay_advance(struct replay_cursor *cursor)
{
    return advance(cursor);
}

static void find_events(struct replay *replay)
{
    const struct event_log *log = &replay->snapshot->log;
    for (size_t i = 0; i < log->devices.count; i++) {
        if (log->devices.items[i].device == replay->device) {
            replay->events = log->events.items + log->devices.items[i].first;
            replay->event_count = (int32_t)log->devices.items[i].count;
            replay->start_ranges.bytes = log->devices.items[i].start_reserved;
        }
    }

    /* torch_npu puts three invented events first for each workspace that exists at the end. */
    int32_t first = 0;
    while (replay->event_count - first >= 3 && replay->events[first].action == ACTION_WORKSPACE &&
           replay->events[first + 1].action == ACTION_SEGMENT_ALLOC &&
           replay->events[first + 2].action == ACTION_ALLOC)
        first += 3;
    replay->first_real_event = first;
}

static bool is_from_profile(const struct replay *replay)
{
    const struct heap *heap = &replay->snapshot->heap;
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (!heap->segments.items[i].is_bare)
            return false;
    }
    for (int32_t i = 0; i < replay->event_count; i++) {
        if (replay->events[i].has_category)
            return true;
    }
    return false;
}

/** In place of find_extents(): sizes are as the events say, and segments only change a total. */
static struct error *take_sizes_as_given(struct replay *replay)
{
    for (size_t i = 0; i < replay->allocations.count; i++)
        replay->allocations.items[i].size = replay->allocations.items[i].requested;
    if (!replay->event_count)
        replay->start_ranges.bytes = replay->end.of[RESERVED];

    uint64_t reserved = replay->start_ranges.bytes;
    for (int32_t i = 0; i < replay->event_count; i++) {
        const struct event *event = &replay->events[i];
        if (!is_segment_event(event->action))
            continue;
        reserved += is_reserving(event->action) ? event->size : 0 - event->size;
        TRY(VEC_PUSH(&replay->changes, (struct range_change){.event = i, .reserved = reserved}));
    }
    return NULL;
}

static int compare_corrections(const void *left, const void *right)
{
    const struct correction *a = left, *b = right;
    if (a->event != b->event)
        return COMPARE(a->event, b->event);
    return COMPARE(a->allocation, b->allocation);
}

static bool needs_correction(const struct replay *replay, int32_t event, uint32_t allocation)
{
    return event >= 0 && event < replay->event_count &&
           replay->allocation_of_event[event] != allocation;
}

/** Only a contradiction moves a change away from its own event. */
static struct error *list_corrections(struct replay *replay)
{
    for (uint32_t i = 0; replay->contradiction_count && i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        int32_t events[] = {allocation->born, allocation->released, allocation->done};
        for (size_t j = 0; j < COUNT_OF(events); j++) {
            if ((j == 0 || events[j] != events[j - 1]) && needs_correction(replay, events[j], i))
                TRY(VEC_PUSH(&replay->corrections, (struct correction){events[j], i}));
        }
    }
    VEC_SORT(&replay->corrections, compare_corrections);
    return NULL;
}

static void count_final_state(struct replay *replay)
{
    const struct heap *heap = &replay->snapshot->heap;
    struct totals totals = {0};
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (heap->segments.items[i].device == replay->device)
            totals_add_segment(&totals, heap, &heap->segments.items[i]);
    }
    replay->end =
        (struct counters){{totals.allocated, totals.active, totals.requested, totals.reserved}};
}

static void raise_peaks(struct replay *replay, struct counters counters, uint64_t slack,
                        int32_t event)
{
    int order = COMPARE(counters.of[RESERVED], replay->peak.of[RESERVED]);
    if (event == LOG_START || order > 0 ||
        (order == 0 && counters.of[ALLOCATED] > replay->fullest_allocated)) {
        replay->fullest_event = event;
        replay->fullest_allocated = counters.of[ALLOCATED];
    }

    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counters.of[counter] > replay->peak.of[counter] || event == LOG_START) {
            replay->peak.of[counter] = counters.of[counter];
            replay->peak_event[counter] = event;
        }
    }
    replay->peak_allocated_at_most =
        MAX(replay->peak_allocated_at_most, counters.of[ALLOCATED] + slack);
}

static inline bool may_raise_peaks(const struct replay *replay, const struct replay_cursor *cursor)
{
    const uint64_t *now = cursor->counters.of, *peak = replay->peak.of;
    return (now[ALLOCATED] > peak[ALLOCATED]) | (now[ACTIVE] > peak[ACTIVE]) |
           (now[REQUESTED] > peak[REQUESTED]) | (now[RESERVED] > peak[RESERVED]) |
           (now[ALLOCATED] + cursor->slack > replay->peak_allocated_at_most) |
           ((now[RESERVED] == peak[RESERVED]) & (now[ALLOCATED] > replay->fullest_allocated));
}

/** An earlier dump logs the active bytes, or fewer if limited to a pool: only more is wrong. */
static uint64_t excess_at_dump(const struct replay *replay, int32_t event, uint64_t active)
{
    const struct event *dump = &replay->events[event];
    return dump->action == ACTION_SNAPSHOT ? dump->size - MIN(dump->size, active) : 0;
}

static uint64_t total_slack(const struct replay *replay)
{
    uint64_t total = 0;
    for (size_t i = 0; i < replay->allocations.count; i++)
        total += allocation_slack(&replay->allocations.items[i]);
    return total;
}

static void find_peaks(struct replay *replay)
{
    uint64_t slack = UINT64_MAX; /* Of all the allocations, once it is needed. */
    bool is_slack_too_low = false;
    struct replay_cursor cursor = replay_begin(replay);
    replay->start = cursor.counters;
    raise_peaks(replay, cursor.counters, cursor.slack, LOG_START);

    while (advance(&cursor)) {
        if (may_raise_peaks(replay, &cursor))
            raise_peaks(replay, cursor.counters, cursor.slack, cursor.event);
        if (replay->allocation_of_event[cursor.event] != NO_INDEX)
            continue;

        uint64_t excess = excess_at_dump(replay, cursor.event, cursor.counters.of[ACTIVE]);
        slack = excess && slack == UINT64_MAX ? total_slack(replay) : slack;
        if (excess > slack) {
            replay_contradict(replay, cursor.event,
                              "an earlier dump saw more active memory than the log accounts for");
            is_slack_too_low = true;
        }
    }
    raise_peaks(replay, replay->end, 0, replay->event_count);
    if (is_slack_too_low)
        replay->peak_allocated_at_most =
            MAX(replay->peak_allocated_at_most, replay->peak.of[RESERVED]);
}

struct error *replay_init(struct replay *replay, const struct snapshot *snapshot, int32_t device,
                          struct early_pairing *early)
{
    *replay = (struct replay){.snapshot = snapshot,
                              .device = device,
                              .recorded = recording_find(&snapshot->recording, device),
                              .has_layout = snapshot_has_layout(snapshot),
                              .doubts = {LOG_START, LOG_START, LOG_START, false}};
    find_events(replay);
    TRY(count_events(replay, early));
    replay->is_from_profile = is_from_profile(replay);
    replay->sizing = find_sizing(replay);
    count_final_state(replay);

    static const uint64_t ORDINARY_POOL[2];
    uint32_t first_id;
    TRY(intern(&replay->pools, KEY_OF(ORDINARY_POOL), &first_id));

    CLEANUP(slots_deinit) struct slots slots = {0};
    TRY(find_lifetimes(replay, early, &slots));
    TRY(check_free_stacks(replay));
    TRY(replay->has_layout ? find_extents(replay, &slots) : take_sizes_as_given(replay));
    TRY(list_corrections(replay));
    find_peaks(replay);
    return NULL;
}
