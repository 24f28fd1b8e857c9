/* Puts the forward pass's stack into a stack of the backward pass. */
#pragma once

#include "model/stack_table.h"

/** A stack that is being put together, innermost frame first. */
struct frame_list {
    VEC(uint32_t) ids;
};

static inline struct id_list frame_list_ids(const struct frame_list *list)
{
    return (struct id_list){list->ids.items, list->ids.count};
}

/** Whether the frames inside this one run the backward graph of torch.compile. */
bool frame_runs_compiled_backward(const struct frame *frame);

/** How many frames of a snapshot's stack ran for the innermost autograd node. */
size_t count_frames_in_node(const struct stack_table *table, struct id_list stack);

/**
 * Inserts `forward` outside the first `inner` frames of `stack`. Where the backward pass runs on
 * the thread of the forward pass, the outer frames that both have are not repeated.
 */
MUST_CHECK struct error *insert_forward_lines(const struct stack_table *table,
                                              struct frame_list *stack, size_t inner,
                                              struct id_list forward);
