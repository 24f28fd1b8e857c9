/* Interned strings, frames and stacks: equal contents have equal ids. */
#pragma once

#include "base/intern.h"
#include "base/number.h"

enum {
    EMPTY_STRING = 0,
    EMPTY_STACK = 0,
};

/** What a frame is. From ROLE_MODULE on, it comes from a profiler's trace and has only a name. */
enum frame_role {
    ROLE_CODE,
    ROLE_LINE, /* Python without a function, as tracemalloc has it. */
    /* The next two are added frames: Python that was not running, but is named as the cause. */
    ROLE_SOURCE_LINE,  /* What compiled code was made from. */
    ROLE_FORWARD_LINE, /* What made the autograd node: its stack is in the backward pass. */
    ROLE_MODULE,
    ROLE_BUILTIN,
    ROLE_ANNOTATION,
    ROLE_OPERATOR,
    ROLE_RUNTIME, /* A call of CUDA or the like. */
    ROLE_KERNEL,  /* Or a copy or a memset. */
};

static inline bool role_is_added(enum frame_role role)
{
    return role == ROLE_SOURCE_LINE || role == ROLE_FORWARD_LINE;
}

/** A frame as the file has it. Its slices belong to the table. */
struct frame {
    struct slice filename;
    struct slice name;
    struct integer line;
    enum frame_role role;
};

struct stack_table {
    struct intern_table strings;
    struct intern_table frames;
    struct intern_table stacks;
    uint64_t long_name_total; /* Over all frames. */
};

MUST_CHECK struct error *stack_table_init(struct stack_table *table);
void stack_table_deinit(struct stack_table *table);

/** `filename` and `name` are ids in `strings`. */
MUST_CHECK struct error *stack_table_add_frame(struct stack_table *table, uint32_t filename,
                                               uint32_t name, struct integer line, uint32_t *ret);
/** The same for ROLE_LINE. */
MUST_CHECK struct error *stack_table_add_line(struct stack_table *table, uint32_t filename,
                                              struct integer line, uint32_t *ret);
/** The same for a frame with any role, whose texts are copied. */
MUST_CHECK struct error *stack_table_copy_frame(struct stack_table *table,
                                                const struct frame *frame, uint32_t *ret);
/** The frame that is like `id`, but has `role`. */
MUST_CHECK struct error *stack_table_change_role(struct stack_table *table, uint32_t id,
                                                 enum frame_role role, uint32_t *ret);
struct frame stack_table_frame(const struct stack_table *table, uint32_t id);

/** A stack is frame ids, innermost first. */
MUST_CHECK struct error *stack_table_add_stack(struct stack_table *table, struct id_list frames,
                                               uint32_t *ret);
struct id_list stack_table_stack(const struct stack_table *table, uint32_t id);
