/* A snapshot, whatever the file's encoding or generation. */
#pragma once

#include "model/event_log.h"
#include "model/heap.h"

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
    bool expandable_segments;
    uint64_t max_split_size; /* 0 if there is no limit. */
    uint32_t roundup_divisions[ROUNDUP_SLOTS];
    VEC(struct setting) all;
};

struct snapshot {
    struct stack_table stacks;
    struct heap heap; /* At the moment of the dump, in file order. */

    /* These two are empty unless the reader was asked for the history. */
    struct event_log log;
    struct settings settings;
};

/** Call snapshot_deinit() even if this fails. */
MUST_CHECK struct error *snapshot_init(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/** Whether all its segments, the host's aside, are on one device. */
bool snapshot_only_device(const struct snapshot *snapshot, int32_t *ret);

static inline struct slice snapshot_string(const struct snapshot *snapshot, uint32_t id)
{
    return intern_key(&snapshot->stacks.strings, id);
}
