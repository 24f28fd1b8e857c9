/*
 * A torch.profiler trace, as small records. Its events are not in order of time, so all of them
 * must be read before any stack is known. Times are nanoseconds.
 */
#pragma once

#include "base/buffer.h"
#include "model/snapshot.h"

#define NO_ID UINT32_MAX
#define NO_NUMBER UINT64_MAX
#define STEP_NAME "ProfilerStep"

/** The kinds of span, outermost first. The order decides between spans with the same times. */
enum layer {
    LAYER_PYTHON,
    LAYER_ANNOTATION,
    LAYER_OPERATOR,
    LAYER_RUNTIME,
    LAYER_COUNT,
};

struct span {
    int64_t start, end;
    uint32_t frame;
    /* Or NO_ID. In Python: a frame with the file and line of the call. Of an operator in a file
     * from 2021: its Python stack. Of an autograd node: a stack of its forward lines. */
    uint32_t caller;
    uint32_t link;     /* Or NO_ID. Of a runtime call, its correlation; else its external id. */
    uint32_t sequence; /* Its place in the file. */
};

struct spans {
    VEC(struct span) list;
};

/** One end of an arrow from an operator of the forward pass to its autograd node. */
struct flow_end {
    int64_t time;
    uint32_t flow; /* An id in `flow_keys`. */
};

struct flow_ends {
    VEC(struct flow_end) list;
};

struct thread {
    uint32_t name; /* A string id. */
    struct flow_ends forward_ends, backward_ends;
    struct spans layers[LAYER_COUNT];
};

struct memory_record {
    int64_t time;
    int64_t bytes;
    uint64_t address, allocated, reserved; /* Each may be NO_NUMBER. */
    uint32_t thread;
    unsigned sequence : 31;
    unsigned is_failure : 1;
};

struct device_memory {
    int32_t device;
    VEC(struct memory_record) records;
};

struct kernel {
    uint64_t duration;
    uint32_t frame;
    uint32_t correlation, external_id; /* Each may be NO_ID. */
    int32_t device;
    bool is_placed;
};

struct operator_flops {
    uint32_t sequence;
    uint64_t flops;
};

/** Start with the snapshot, `wants_activity` and `step_frame`. */
struct profiler_trace {
    struct snapshot *snapshot; /* Borrowed, for its stack table. */
    bool wants_activity;
    uint64_t input_bytes;
    int64_t base_time;
    uint32_t event_count;
    uint32_t step_frame; /* Or NO_ID. */

    struct intern_table thread_keys; /* "pid tid", whose id is an index of `threads`. */
    VEC(struct thread) threads;
    struct intern_table device_keys; /* The same for `devices`. */
    VEC(struct device_memory) devices;

    struct intern_table flow_keys; /* "pid id" */

    /* Only for activity. */
    VEC(struct kernel) kernels;
    VEC(struct operator_flops) flops; /* In order of sequence. */

    /* The frame, or for "Call stack" the stack, of each text so far. */
    struct intern_table texts;
    VEC(uint32_t) text_ids;
    struct buffer scratch;
    VEC(uint32_t) frame_ids;
};

/* Turning texts into frames. */

enum text_kind {
    TEXT_PYTHON,
    TEXT_CALL_FROM,
    TEXT_CALL_STACK,
    TEXT_ANNOTATION,
    TEXT_OPERATOR,
    TEXT_RUNTIME,
    TEXT_KERNEL,
};

/** Whether the inside of a JSON string is really text that was written without any escaping. */
bool has_bare_backslashes(enum text_kind kind, struct slice text);

MUST_CHECK struct error *find_text_id(struct profiler_trace *records, enum text_kind kind,
                                      struct slice text, uint32_t *ret);

/** As PyTorch counts them. `is_known` is false for a convolution whose strides the file lacks. */
uint64_t count_flops(struct slice name, struct slice dimensions, struct slice inputs,
                     bool *is_known);
