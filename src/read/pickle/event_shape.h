/*
 * The events of a log differ in only six values. An event's shape is the bytes between those, which
 * are learnt from an event that the general reader has decoded, and then only compared.
 */
#pragma once

#include "read/pickle/machine.h"

enum {
    MAX_SHAPE_PARTS = 24,
    MAX_SHAPES = 4,
};

/** Sixteen bytes, which one instruction can compare. */
typedef uint64_t words __attribute__((vector_size(16)));

/** What follows the fixed bytes of a part. */
enum gap {
    GAP_NONE,
    GAP_PUT, /* The opcode that stores `handle` in the memo. */
    GAP_PUT_OF_EVENT,
    GAP_ACTION,
    GAP_ADDRESS,
    GAP_SIZE,
    GAP_STREAM,
    GAP_TIME,
    GAP_FRAMES,
    GAP_END,
};

/** How a number was written. The next one in its place nearly always is too. */
struct number_form {
    uint16_t header, header_mask; /* The opcode, and a length if it has one. */
    uint8_t header_bytes, bytes;
    uint64_t mask, sign; /* Of the eight bytes after the header. */
};

struct shape_part {
    words fixed, mask;
    uint8_t length;
    uint8_t gap;
    struct number_form form;
    uint32_t handle;
};

struct event_shape {
    struct shape_part parts[MAX_SHAPE_PARTS];
    size_t part_count;
    struct event event; /* The one that it was learnt from, with its context. */
    struct event_context context;
};

/** Zeroed, there are none. They hold only as long as no slot of the memo is replaced. */
struct event_shapes {
    struct event_shape items[MAX_SHAPES];
    size_t learnt_count;   /* The oldest is replaced, so this can exceed MAX_SHAPES. */
    size_t latest;         /* It is tried first. */
    size_t replaced_slots; /* The machine's count when they were learnt. */
};

/** Where a key or a value begins in the input, and how many slots the memo had by then. */
struct item_start {
    const uint8_t *at;
    size_t memo_count;
};

/** The bytes of a flat dict. `starts` has one more than `items`: that of SETITEMS. */
struct dict_bytes {
    const uint8_t *first;
    const struct value *items;
    const struct item_start *starts;
    size_t count;
};

/** Learns from the dict that was just made into the log's last event, if its form allows that. */
void learn_event_shape(struct event_shapes *shapes, const struct machine *machine,
                       const struct dict_bytes *dict);

struct source;

/** If events of a known shape come next, runs the opcodes of some of them and sets `ret`. */
MUST_CHECK struct error *take_shaped_events(struct event_shapes *shapes, struct machine *machine,
                                            struct source *in, bool *ret);
