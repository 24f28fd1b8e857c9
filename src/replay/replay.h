/*
 * One device's past, rebuilt from its log and anchored on its final segments.
 *
 * Events count from 0. "At event i" means just after it; LOG_START is before the first, and the
 * number of events stands for the dump itself. Even if the log contradicts itself, active
 * allocations never overlap, and each lies in a reserved range.
 */
#pragma once

#include "allocator/sizing.h"
#include "model/snapshot.h"
#include "replay/ranges.h"

enum counter {
    ALLOCATED,
    ACTIVE,
    REQUESTED,
    RESERVED,
    COUNTER_COUNT,
};

struct counters {
    uint64_t of[COUNTER_COUNT];
};

/** A change to an allocation at an event that is not about it: the log missed the real one. */
struct correction {
    int32_t event;
    uint32_t allocation;
};

struct final_block {
    uint32_t allocation;
    uint32_t block; /* Its index in the final heap. */
};

struct range_change {
    int32_t event;
    bool is_added;
    struct range range;
    uint64_t reserved; /* Afterwards. */
};

/** Why the sizes of some blocks are not known, apart from their being older than the log. */
struct size_doubts {
    /* A block born before such an event may have had another setting than the file's. Each is
     * LOG_START if the log shows no change, and NEVER if it does not show when that was. */
    int32_t rounding_until, split_limit_until, expandable_until;
    bool has_unclear_pool; /* It may be one that never splits a block. */
};

/** The event from which all the file's settings are known to have held. */
static inline int32_t last_doubt(const struct size_doubts *doubts)
{
    return MAX(MAX(doubts->rounding_until, doubts->split_limit_until), doubts->expandable_until);
}

static inline bool settings_changed(const struct size_doubts *doubts)
{
    return last_doubt(doubts) > LOG_START;
}

/** What one pass over the real events finds, so that no later one searches for the rare kinds. */
struct event_counts {
    uint32_t of[ACTION_COUNT];
    VEC(int32_t) segment_events;
    int32_t after_last_oom;
    bool lacks_a_time;
};

struct replay {
    const struct snapshot *snapshot; /* Borrowed. */
    int32_t device;
    const struct recorded_device *recorded; /* Never NULL. */
    const struct event *events;
    int32_t event_count;
    int32_t first_real_event; /* Those before it describe NPU workspaces, and change nothing. */
    struct event_counts counts;
    int32_t last_oom; /* Or NEVER. */
    bool has_times;
    bool has_free_stacks;
    bool has_copied_free_stacks; /* They only repeat where a block was made, and so are dropped. */
    bool has_layout;          /* Otherwise there are no ranges, only a total of reserved bytes. */
    bool is_from_profile;     /* Its sizes are not rounded, and its segment is invented. */
    bool hides_pending_frees; /* `skip_actions` left out the completions. */
    bool has_recorded_categories; /* Set with the categories. */
    struct sizing sizing;
    struct size_doubts doubts;

    VEC(struct allocation) allocations; /* The logged ones are in order of birth. */
    VEC(uint32_t) unlogged; /* The others, ascending. Only they can be older than the log. */
    VEC(struct final_block) final;
    uint32_t *allocation_of_event;      /* For each event, its allocation or NO_INDEX. */
    VEC(struct correction) corrections; /* In order of event, as are the changes. */
    struct intern_table pools;
    struct range_set start_ranges, end_ranges;
    VEC(struct range_change) changes;

    struct counters start, end, peak;
    int32_t peak_event[COUNTER_COUNT]; /* The first at which each is reached. */
    int32_t fullest_event; /* With the most allocated, of those with the most reserved. */
    uint64_t fullest_allocated;
    uint64_t peak_allocated_at_most; /* Allowing for the allocations' slack. */

    uint64_t contradiction_count;
    int32_t first_contradiction;
    const char *contradiction; /* What the first one was. */
};

struct early_pairing;

/** `early` is what was begun while the snapshot was read, or NULL. */
MUST_CHECK struct error *replay_init(struct replay *replay, const struct snapshot *snapshot,
                                     int32_t device, struct early_pairing *early);
void replay_deinit(struct replay *replay);

/** (0, 0) is the ordinary pool. */
static inline const uint64_t *replay_pool(const struct replay *replay,
                                          const struct allocation *allocation)
{
    return (const void *)intern_key(&replay->pools, allocation->pool).data;
}

const char *counter_name(enum counter counter);
/** Whether the log began before anything was reserved. */
bool replay_is_complete(const struct replay *replay);
/** Whether the peaks are beyond doubt, for the time that the log covers. */
bool replay_is_exact(const struct replay *replay);

/** The first event that is later than `time_us`. Only if `has_times`. */
int32_t replay_event_after(const struct replay *replay, int64_t time_us);
/** Seconds from the first event to a moment or a time. Only if `has_times`. */
double replay_seconds(const struct replay *replay, int32_t event);
double replay_seconds_to(const struct replay *replay, int64_t time_us);

/** Steps through the events and keeps the counters. */
struct replay_cursor {
    const struct replay *replay;
    int32_t event;
    struct counters counters;
    uint64_t slack;  /* Of the allocated blocks. */
    uint64_t ranges; /* Their bytes, which in a profiler trace can be fewer than the active ones. */
    size_t next_correction, next_change;

    /** If not NULL, is told of each allocation that joins or leaves the allocated bytes. */
    void (*observe)(void *context, uint32_t allocation, bool is_joining);
    void *context;
};

struct replay_cursor replay_begin(const struct replay *replay);
/** Applies the next event. Returns false, and does nothing, after the last. */
bool replay_advance(struct replay_cursor *cursor);
