/* The out-of-memory messages of text logs, with their figures as PyTorch printed them. */
#pragma once

#include "model/backend.h"
#include "model/job_file.h"
#include "model/stack_table.h"

#define MESSAGE_KINDS(X)                                                                           \
    X(MESSAGE_ALLOCATOR, "allocator") /* The caching allocator's. */                               \
    X(MESSAGE_ASYNC, "cuda_malloc_async")                                                          \
    X(MESSAGE_WORKSPACE, "npu_workspace")                                                          \
    X(MESSAGE_EXABYTE, "exabyte")                                                                  \
    X(MESSAGE_DRIVER, "driver")   /* Such as "CUDA error: out of memory". */                       \
    X(MESSAGE_LIBRARY, "library") /* Such as CUBLAS_STATUS_ALLOC_FAILED. */                        \
    X(MESSAGE_HOST, "host")

enum message_kind {
    MESSAGE_KINDS(AS_ENUMERATOR)
};

/** A message states only some of these. */
enum figure_name {
    FIGURE_REQUEST, /* The caching allocator states the segment that it needed. */
    FIGURE_CAPACITY,
    FIGURE_DEVICE_FREE,
    FIGURE_ALLOWED,
    FIGURE_ALLOCATED, /* With FIGURE_PRIVATE_FREE. */
    FIGURE_ACTIVE,
    FIGURE_RESERVED,
    FIGURE_UNALLOCATED,  /* Without FIGURE_PRIVATE_FREE. */
    FIGURE_PRIVATE_FREE, /* PyTorch calls it "allocated in private pools". */
    FIGURE_THIS_PROCESS,
    FIGURE_NUMBERED_PROCESSES, /* The sum of each "Process N has". */
    FIGURE_LARGEST_PROCESS,    /* Of those, as is the next. */
    FIGURE_SECOND_PROCESS,
    FIGURE_COUNT,
};

/** Sums of a few figures cannot overflow, as a larger one is taken for unknown. */
#define LARGEST_FIGURE ((uint64_t)1 << 60)

struct rounded {
    uint64_t bytes;
    uint64_t error; /* How far the rounding can have moved it. */
    bool is_known;
};

enum {
    UNKNOWN_DEVICE = -1
};

struct oom_message {
    enum message_kind kind;
    enum backend backend;
    int32_t device;
    struct rounded figures[FIGURE_COUNT];
    uint32_t process_count;   /* Of numbered processes. */
    uint32_t largest_process; /* Its pid. */
    bool has_old_wording;     /* That of PyTorch before 2.1, which torch_npu still has. */
    bool suggests_expandable; /* Which PyTorch does whatever the figures and the settings. */
    bool stops_at_device;     /* It ends in "GPU", as that of PyTorch 2.3 does on device 0. */
    char library[16];         /* "CUBLAS", for MESSAGE_LIBRARY. */

    const struct job_file *file; /* Borrowed. */
    uint64_t line;               /* From 1. */
    uint64_t rank;               /* Or UNNUMBERED. */
    uint32_t stack;              /* Its traceback, or EMPTY_STACK. */
    uint64_t copies;             /* How often the log prints this one error. */
    bool lacks_expandable;       /* The log shows Windows, or PyTorch's warning that says so. */
};

/** What one or several logs hold. Initialise `stacks` first. */
struct oom_log {
    VEC(struct oom_message) messages;
    struct stack_table stacks;
    size_t file_count;
    uint64_t refusal_count; /* Of warnings that the driver refused, after which PyTorch retries. */
};

static inline void oom_log_deinit(struct oom_log *log)
{
    VEC_DEINIT(&log->messages);
    stack_table_deinit(&log->stacks);
}
