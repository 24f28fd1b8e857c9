/* What a snapshot records of its past: the allocator's events, and the job's annotations. */
#pragma once

#include "base/intern.h"
#include "base/number.h"

#define NO_TIME INT64_MIN
/** From here up, an address only tells blocks apart: the file has none for them. */
#define INVENTED_ADDRESSES (UINT64_MAX - UINT32_MAX)
#define EVERY_DEVICE INT32_MIN
/** No size in an event reaches this, so rounding one up cannot overflow. */
#define MAX_EVENT_SIZE ((uint64_t)1 << 62)

#define ACTIONS(X)                                                                                 \
    X(ACTION_ALLOC, "alloc")                                                                       \
    X(ACTION_FREE_REQUESTED, "free_requested")                                                     \
    X(ACTION_FREE_COMPLETED, "free_completed")                                                     \
    X(ACTION_SEGMENT_ALLOC, "segment_alloc")                                                       \
    X(ACTION_SEGMENT_FREE, "segment_free")                                                         \
    X(ACTION_SEGMENT_MAP, "segment_map")                                                           \
    X(ACTION_SEGMENT_UNMAP, "segment_unmap")                                                       \
    X(ACTION_OOM, "oom")                                                                           \
    X(ACTION_SNAPSHOT, "snapshot")                                                                 \
    X(ACTION_ANNOTATE, "annotate")                                                                 \
    X(ACTION_WORKSPACE, "workspace_snapshot")                                                      \
    X(ACTION_OTHER, "other")

enum action {
    ACTIONS(AS_ENUMERATOR) ACTION_COUNT,
};

/** What many events have in common. It has no padding, as it is interned. */
struct event_context {
    uint64_t stream;
    uint64_t pool[2];
    uint32_t has_pool; /* Older versions do not log it. */
    uint32_t label;    /* A string id: its `user_metadata`, or EMPTY_STRING. */
};

enum {
    EVENT_CONTEXT_BITS = 23
};

struct event {
    uint64_t address; /* Of an OOM: the bytes that the driver had free. */
    uint64_t size;    /* Of a block: the bytes requested, not the block's own size. */
    int64_t time_us;  /* Not always ascending. */
    uint32_t stack;
    unsigned context : EVENT_CONTEXT_BITS;
    unsigned action : 4;
    unsigned has_category : 1;
    unsigned category : 4;
};

/** One device's events, oldest first: a range of the log's `events`. */
struct device_log {
    int32_t device;
    uint32_t first;
    uint32_t count;
    uint64_t start_reserved; /* Only in a snapshot without a layout, where nothing else tells. */
};

/** One end of a `record_function` range. */
struct annotation {
    int64_t time_us;
    uint32_t name;  /* A string id. */
    int32_t device; /* Or EVERY_DEVICE. */
    bool is_start;
};

struct event_log {
    VEC(struct event) events;
    VEC(struct device_log) devices; /* Only those with events. */
    VEC(struct annotation) annotations;
    struct intern_table contexts;
};

/** Is shown a log again and again while a reader adds events to it. Old events never change. */
struct log_listener {
    void (*see)(void *context, const struct event_log *log);
    void *context;
};

void event_log_deinit(struct event_log *log);
const char *action_name(enum action action);

static inline bool annotation_applies(const struct annotation *annotation, int32_t device)
{
    return annotation->device == device || annotation->device == EVERY_DEVICE;
}

static inline const struct event_context *event_context(const struct event_log *log,
                                                        const struct event *event)
{
    return (const void *)intern_key(&log->contexts, event->context).data;
}

static inline bool is_segment_event(enum action action)
{
    return action >= ACTION_SEGMENT_ALLOC && action <= ACTION_SEGMENT_UNMAP;
}

static inline bool is_reserving(enum action action)
{
    return action == ACTION_SEGMENT_ALLOC || action == ACTION_SEGMENT_MAP;
}
