/* A row of a device's table of allocations, which its replay makes. Events count from 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LOG_START (-1)
#define NEVER INT32_MAX
#define NO_INDEX UINT32_MAX

/** It is allocated while born <= event < released, and active while born <= event < done. */
struct allocation {
    uint64_t address;
    uint64_t requested;
    uint64_t size; /* Of its block. */
    uint64_t stream;
    uint32_t pool; /* An id in the replay's `pools`. */
    int32_t born, released, done;
    uint32_t stack;       /* Where it was made; EMPTY_STACK if unknown, as is the next. */
    uint32_t freed_stack; /* Where it was released. */
    uint32_t slack;       /* See allocation_slack(). */
    uint8_t category;
    bool has_own_category;  /* From the file. Not a bit, as it is set while a thread reads those. */
    uint8_t phase;          /* In which it was made. */
    bool is_logged : 1;     /* The log has its alloc event. */
    bool is_final : 1;      /* It has a block in the final heap. */
    bool is_before_log : 1; /* Neither the log nor the final heap says where it was made. */
    bool owns_range : 1;    /* The log has no segment for it, so one was made up. */
};

enum {
    SLACK_UNIT = 512 /* So that 32 bits are enough for any device. */
};

/** How much larger than `size` its block may have been. */
static inline uint64_t allocation_slack(const struct allocation *allocation)
{
    return (uint64_t)allocation->slack * SLACK_UNIT;
}

/** The stack that it is shown with: where it was made, or else where it was freed. */
static inline uint32_t allocation_known_stack(const struct allocation *allocation)
{
    return allocation->is_before_log ? allocation->freed_stack : allocation->stack;
}
