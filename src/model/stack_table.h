/* Interned strings, frames and stacks: equal contents have equal ids. */
#pragma once

#include "base/intern.h"
#include "base/number.h"

enum {
    EMPTY_STACK = 0
};

/** A frame as the file has it. Its slices belong to the table. */
struct frame {
    struct slice filename;
    struct slice name;
    struct integer line;
};

struct stack_table {
    struct intern_table strings;
    struct intern_table frames;
    struct intern_table stacks;
};

/** Call stack_table_deinit() even if this fails. */
MUST_CHECK struct error *stack_table_init(struct stack_table *table);
void stack_table_deinit(struct stack_table *table);

/** `filename` and `name` are ids in `strings`. */
MUST_CHECK struct error *stack_table_add_frame(struct stack_table *table, uint32_t filename,
                                               uint32_t name, struct integer line, uint32_t *ret);
struct frame stack_table_frame(const struct stack_table *table, uint32_t id);

/** A stack is frame ids, innermost first. */
MUST_CHECK struct error *stack_table_add_stack(struct stack_table *table, struct id_list frames,
                                               uint32_t *ret);
struct id_list stack_table_stack(const struct stack_table *table, uint32_t id);
