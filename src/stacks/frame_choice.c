#include "stacks/frame_choice.h"

#define NO_FRAME SIZE_MAX

static const struct frame_facts *frame_at(struct examined_stack stack, size_t index)
{
    return &stack.facts[stack.frames.ids[index]];
}

bool choice_keeps(enum frame_choice choice, const struct frame_facts *frame)
{
    switch (choice) {
    case FRAMES_DEFAULT:
        return !frame->is_noise && !role_is_added(frame->role);
    case FRAMES_PYTHON:
        return frame->is_python;
    case FRAMES_USER:
        return frame->is_user;
    case FRAMES_COMPACT:
        /* In a profiler's trace, these say what the time went into. */
        return frame->is_user || frame->role == ROLE_ANNOTATION || frame->role >= ROLE_RUNTIME;
    default:
        return true;
    }
}

static bool is_kept(enum frame_choice choice, const struct frame_facts *frame)
{
    return choice_keeps(choice, frame) && !frame->is_hidden;
}

static bool may_stand_in(enum frame_choice choice, const struct frame_facts *frame)
{
    return choice != FRAMES_DEFAULT && !choice_keeps(choice, frame) && !frame->is_hidden &&
           !frame->is_noise;
}

/** How many frames lie inside the innermost kept one; all of them if none is kept. */
static size_t count_inner_frames(struct examined_stack stack, enum frame_choice choice)
{
    size_t count = 0;
    while (count < stack.frames.count && !is_kept(choice, frame_at(stack, count)))
        count++;
    return count;
}

/** Of the innermost `count` frames. */
static size_t find_most_informative(struct examined_stack stack, enum frame_choice choice,
                                    size_t count)
{
    size_t best = NO_FRAME;
    for (size_t i = 0; i < count; i++) {
        const struct frame_facts *frame = frame_at(stack, i);
        if (may_stand_in(choice, frame) &&
            (best == NO_FRAME || frame->merit > frame_at(stack, best)->merit ||
             (frame->merit == frame_at(stack, best)->merit && frame->merit == MERIT_OPERATOR)))
            best = i;
    }
    return best;
}

/** The outermost Python of the innermost `count` frames that does more than pass the call on. */
static size_t find_library_call(struct examined_stack stack, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        const struct frame_facts *frame = frame_at(stack, i);
        if (may_stand_in(FRAMES_COMPACT, frame) && frame->is_python && !frame->is_wrapper)
            return i;
    }
    return NO_FRAME;
}

/** The outermost operator or autograd node. The inner ones only work for it. */
static size_t find_operator(struct examined_stack stack, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        const struct frame_facts *frame = frame_at(stack, i);
        if (may_stand_in(FRAMES_COMPACT, frame) &&
            (frame->merit == MERIT_OPERATOR || frame->merit == MERIT_AUTOGRAD_NODE))
            return i;
    }
    return NO_FRAME;
}

struct error *choose_frames(struct examined_stack stack, enum frame_choice choice,
                            struct label_list *ret)
{
    /* The frames that a compact stack adds. Without user code, the site stands for the call. */
    size_t call = NO_FRAME, operator_index = NO_FRAME;
    if (choice == FRAMES_COMPACT) {
        size_t inner = count_inner_frames(stack, FRAMES_USER);
        call = inner < stack.frames.count ? find_library_call(stack, inner)
                                          : find_most_informative(stack, FRAMES_USER, inner);
        operator_index = find_operator(stack, inner);
    }

    ret->labels.count = 0;
    for (size_t i = stack.frames.count; i-- > 0;) {
        if (is_kept(choice, frame_at(stack, i)) || i == call || i == operator_index)
            TRY(VEC_PUSH(&ret->labels, frame_at(stack, i)->label));
    }
    if (ret->labels.count)
        return NULL;

    size_t stand_in = find_most_informative(stack, choice, stack.frames.count);
    return stand_in == NO_FRAME ? NULL : VEC_PUSH(&ret->labels, frame_at(stack, stand_in)->label);
}

static const struct frame_facts *find_via_among(struct examined_stack stack,
                                                enum frame_choice choice, size_t count)
{
    size_t via = find_most_informative(stack, choice, count);
    return via != NO_FRAME && frame_at(stack, via)->merit >= MERIT_OPERATOR ? frame_at(stack, via)
                                                                            : NULL;
}

const struct frame_facts *find_via(struct examined_stack stack, enum frame_choice choice)
{
    size_t inner = count_inner_frames(stack, choice);
    if (inner == stack.frames.count)
        return NULL;

    /* The autograd node says more than the library call that made it. */
    size_t running = 0;
    while (running < inner && frame_at(stack, running)->role != ROLE_FORWARD_LINE)
        running++;
    const struct frame_facts *via = find_via_among(stack, choice, running);
    return via || running == inner ? via : find_via_among(stack, choice, inner);
}
