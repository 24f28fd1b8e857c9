/* A snapshot, whatever the file's encoding or generation. */
#pragma once

#include "model/activity.h"
#include "model/event_log.h"
#include "model/heap.h"
#include "model/recording.h"

#define DUMP_CALL "torch.cuda.memory._dump_snapshot()"

enum {
    ROUNDUP_SLOTS = 16
};

/** An allocator setting, for showing. */
struct setting {
    uint32_t name; /* A string id, as is the next. */
    uint32_t value;
    bool is_text; /* Otherwise the value is a JSON number, true or false. */
};

/** The allocator's settings at the moment of the dump. Zeroed ones are its defaults. */
struct settings {
    bool is_recorded;             /* Early versions and torch_npu write no settings. */
    uint32_t variable, text;      /* String ids: the key of the settings string, and that string. */
    bool may_have_no_split_pools; /* The keys are those of a version that has them. */
    bool expandable_segments;
    bool asks_for_expandable_segments; /* Some platforms ignore that. */
    bool release_lock_on_cudamalloc;
    bool throw_on_cudamalloc_oom;
    bool graph_capture_record_stream_reuse;
    bool uses_cuda_malloc_async;

    uint64_t max_split_size;         /* 0 if there is no limit. */
    uint64_t large_segment_size;     /* 0 for the default, as is the next. */
    uint64_t max_non_split_rounding; /* How much too large a block over the limit may be. */
    uint32_t roundup_divisions[ROUNDUP_SLOTS];

    double garbage_collection_threshold; /* 0 if it is off. */
    bool has_memory_fraction;            /* A fraction of 1 is none. */
    double memory_fraction;

    VEC(struct setting) all;
};

/** What wrote the file. Only the allocator gives a layout; for the others, each device has one
 * stand-in segment, with its blocks side by side and all its free memory in one piece. */
enum producer {
    PRODUCER_ALLOCATOR,
    PRODUCER_PROFILER,
    PRODUCER_TRACEMALLOC,
};

struct snapshot {
    enum producer producer;
    struct stack_table stacks;
    struct heap heap; /* At the moment of the dump, in file order. */

    bool skipped_events; /* The file has a log that was not read. */

    /* These three are empty unless the reader was asked for the history. */
    struct event_log log;
    struct settings settings;
    struct recording recording; /* Its reason alone may then come from the file's name. */

    struct activity activity; /* Only if the reader was asked for that, and then nothing else. */
};

MUST_CHECK struct error *snapshot_init(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

static inline bool snapshot_has_layout(const struct snapshot *snapshot)
{
    return snapshot->producer == PRODUCER_ALLOCATOR;
}

static inline bool snapshot_has_log(const struct snapshot *snapshot)
{
    return snapshot->skipped_events || snapshot->log.devices.count;
}

/** Whether `memviz record` wrote it, so that advice must name that command's options. */
static inline bool snapshot_is_recorded(const struct snapshot *snapshot)
{
    return snapshot->recording.reason != EMPTY_STRING;
}

/** "a profiler trace" */
const char *producer_name(enum producer producer);
/** How to get a history, or a longer one, as the advice of a message. */
const char *history_advice(enum producer producer, bool has_some);
/** How to get a longer history of a job that `memviz record` ran. */
const char *recorder_history_advice(bool has_wrapped);
/** Refuses `what`, such as "--map", unless the snapshot has real segments. */
MUST_CHECK struct error *require_layout(const struct snapshot *snapshot, const char *what);

/** Whether all its segments, the host's aside, are on one device. */
bool snapshot_only_device(const struct snapshot *snapshot, int32_t *ret);

static inline struct slice snapshot_string(const struct snapshot *snapshot, uint32_t id)
{
    return intern_key(&snapshot->stacks.strings, id);
}
