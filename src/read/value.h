/* What the pickle, JSON and MessagePack decoders have in common: small immutable values. */
#pragma once

#include "model/event_log.h"
#include "model/plain_data.h"
#include "model/stack_table.h"

/** The keys that the schema knows. Each has its enumerator as its string id; the actions follow. */
#define SCHEMA_KEYS(X)                                                                             \
    X(KEY_EMPTY, "")                                                                               \
    X(KEY_SEGMENTS, "segments")                                                                    \
    X(KEY_HOST_SEGMENTS, "host_segments")                                                          \
    X(KEY_TRACE_EVENTS, "traceEvents")                                                             \
    X(KEY_BASE_TIME, "baseTimeNanoseconds")                                                        \
    X(KEY_DEVICE, "device")                                                                        \
    X(KEY_ADDRESS, "address")                                                                      \
    X(KEY_STREAM, "stream")                                                                        \
    X(KEY_POOL, "segment_pool_id")                                                                 \
    X(KEY_TOTAL_SIZE, "total_size")                                                                \
    X(KEY_ALLOCATED_SIZE, "allocated_size")                                                        \
    X(KEY_ACTIVE_SIZE, "active_size")                                                              \
    X(KEY_BLOCKS, "blocks")                                                                        \
    X(KEY_SIZE, "size")                                                                            \
    X(KEY_REQUESTED_SIZE, "requested_size")                                                        \
    X(KEY_STATE, "state")                                                                          \
    X(KEY_HISTORY, "history")                                                                      \
    X(KEY_REAL_SIZE, "real_size")                                                                  \
    X(KEY_FRAMES, "frames")                                                                        \
    X(KEY_FORWARD_FRAMES, "forward_frames")                                                        \
    X(KEY_SOURCE_LINES, "fx_original_trace")                                                       \
    X(KEY_FILENAME, "filename")                                                                    \
    X(KEY_NAME, "name")                                                                            \
    X(KEY_LINE, "line")                                                                            \
    X(KEY_ACTION, "action")                                                                        \
    X(KEY_STAGE, "stage")                                                                          \
    X(KEY_SEGMENT_TYPE, "segment_type")                                                            \
    X(KEY_IS_EXPANDABLE, "is_expandable")                                                          \
    X(KEY_DEVICE_TRACES, "device_traces")                                                          \
    X(KEY_HOST_TRACES, "host_traces")                                                              \
    X(KEY_ANNOTATIONS, "external_annotations")                                                     \
    X(KEY_SETTINGS, "allocator_settings")                                                          \
    X(KEY_RECORDING, "memviz")                                                                     \
    X(KEY_ADDR, "addr")                                                                            \
    X(KEY_DEVICE_FREE, "device_free")                                                              \
    X(KEY_TIME, "time_us")                                                                         \
    X(KEY_EVENT_POOL, "pool_id")                                                                   \
    X(KEY_LABEL, "user_metadata")                                                                  \
    X(KEY_CATEGORY, "category")

enum key {
    SCHEMA_KEYS(AS_ENUMERATOR) KEY_COUNT,
};

enum value_kind {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INTEGER,
    VALUE_HUGE_INTEGER, /* Beyond 64 bits. */
    VALUE_REAL,         /* Not a whole number, or too large to be an exact one. */
    VALUE_TEXT,
    VALUE_HUGE_TEXT, /* Longer than a name may be. */
    VALUE_DIGITS,    /* A huge integer in a literal store. */
    VALUE_LIST,
    VALUE_MAP,
    VALUE_FRAME,
    VALUE_COMPILED_FRAME, /* A frame with its source lines. */
    VALUE_STACK,
    VALUE_TRACEBACK,      /* A list of texts that name lines of Python. */
    VALUE_PAIR,           /* A list of two integers, such as a pool's id. */
    VALUE_EVENTS,         /* An event; in a list, `count` consecutive ones. */
    VALUE_EVENT_LOG,      /* A list of `count` consecutive events. */
    VALUE_SKIPPED_EVENTS, /* Events or annotations, in a store that has no log. */
    VALUE_OBJECT,         /* Bytes, a set or a class instance. Never part of a snapshot. */
    VALUE_OPEN,           /* A pickled container that is still being filled. */
};

struct value {
    uint8_t kind;   /* An enum value_kind. */
    uint8_t depth;  /* How many lists and maps nest in it, itself included. */
    bool negative;  /* Of an integer. */
    uint32_t count; /* Of `items`; in a map, keys and values alternate and both count. */
    union {
        uint64_t bits;
        double real;
        uint32_t id; /* Of a string, frame, stack, pair, first event or open container. */
        const struct value *items;
    };
};

/** Storage for values. Strings, frames and stacks go to the snapshot's table, and stay there. */
struct value_store {
    struct stack_table *stacks;
    struct event_log *log; /* Borrowed; NULL if the history is not wanted. */
    bool skipped_events;   /* An event was seen without a log to put it in. */
    struct intern_table pairs;
    struct arena items; /* Of lists and maps. A reader may reset it when it holds no value. */
    VEC(uint32_t) frame_ids;
    struct added_frames *added; /* Borrowed. */

    struct plain_data *literal; /* Borrowed; NULL except for a conversion. See read/literal.h. */
    VEC(char) literal_key;
};

/** The members of a map, by key. One that is absent or null is NULL. */
struct fields {
    const struct value *of[KEY_COUNT];
};

/** `stacks` must be new. */
MUST_CHECK struct error *value_store_init(struct value_store *store, struct stack_table *stacks,
                                          struct event_log *log, struct added_frames *added);
void value_store_deinit(struct value_store *store);

const char *key_name(enum key key);

static inline struct value value_of_kind(enum value_kind kind)
{
    return (struct value){.kind = (uint8_t)kind};
}

static inline struct value value_with_id(enum value_kind kind, uint32_t id)
{
    return (struct value){.kind = (uint8_t)kind, .id = id};
}

static inline struct value value_of_integer(struct integer number)
{
    return (struct value){.kind = VALUE_INTEGER, .negative = number.negative, .bits = number.bits};
}

static inline struct value value_of_bool(bool truth)
{
    return (struct value){.kind = VALUE_BOOL, .bits = truth};
}

/** Adds `next` to `run` if both are events, and they follow each other in the log. */
static inline bool value_join_events(struct value *run, const struct value *next)
{
    if (run->kind != VALUE_EVENTS || next->kind != VALUE_EVENTS || run->id + run->count != next->id)
        return false;
    run->count += next->count;
    return true;
}

static inline bool value_is_frame(const struct value *value)
{
    return value->kind == VALUE_FRAME || value->kind == VALUE_COMPILED_FRAME;
}

static inline bool value_is_key(const struct value *value, enum key key)
{
    return value->kind == VALUE_TEXT && value->id == key;
}

/** A whole number becomes an integer: tools that edit JSON often write 512 as 512.0. */
struct value value_of_double(const struct value_store *store, double number);
/** An optional '-' and digits. */
MUST_CHECK struct error *value_make_integer(struct value_store *store, struct slice digits,
                                            struct value *ret);
MUST_CHECK struct error *value_make_text(struct value_store *store, struct slice text,
                                         struct value *ret);

void fields_gather(struct fields *fields, const struct value *items, size_t count);

static inline bool fields_hold(const struct fields *fields, enum key key, enum value_kind kind)
{
    return fields->of[key] && fields->of[key]->kind == kind;
}

/** Names the kind of a value for a message: "a list", "text". */
const char *value_describe(const struct value *value);
