/* Whose code a frame is. No key in a snapshot says so; it is inferred from the names. */
#pragma once

#include "model/profile.h"
#include "model/stack_table.h"

/** Any Python is KIND_USER or KIND_LIBRARY. */
enum label_kind frame_origin(const struct frame *frame);

/**
 * How well a frame explains an allocation whose stack has none of the user's code: the higher, the
 * better. Of equals, the innermost is best, except among operators, where it is the outermost.
 */
enum frame_merit {
    MERIT_ALLOCATOR,
    MERIT_NATIVE,
    MERIT_STANDARD_LIBRARY,
    MERIT_OPERATOR,
    MERIT_AUTOGRAD_NODE,
    MERIT_TORCH_PYTHON,
    MERIT_OTHER_PYTHON,
};

enum frame_merit frame_merit(const struct frame *frame);

/** Whether a frame of a library's Python only passes a call on, as a decorator does. */
bool frame_is_wrapper(const struct frame *frame);

/** The installed package that a frame's file is in, such as "vllm". Empty if there is none. */
struct slice frame_package(const struct frame *frame);

/** Whether a relative path, such as "asyncio/events.py", is in a common standard module. */
bool is_bare_standard_library(struct slice path);

/** Whether PyTorch's own filter drops the frame. `compat` keeps its overreach on `_start`. */
bool frame_is_noise(const struct frame *frame, bool compat);

enum recorded_frames {
    RECORDED_NO_FRAMES,
    RECORDED_NO_PYTHON, /* Only C++, or a profiler's operators. */
    RECORDED_PYTHON,
};

enum recorded_frames find_recorded_frames(const struct stack_table *table);
