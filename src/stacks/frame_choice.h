/* Which frames of a stack each choice of --frames keeps. */
#pragma once

#include "stacks/origin.h"

/** What is known of a frame, apart from the stack that it is in. */
struct frame_facts {
    uint32_t label; /* Not set for a frame that every choice in use leaves out as noise. */
    bool is_known;
    bool is_user, is_python, is_wrapper;
    bool is_noise;  /* By PyTorch's filter. */
    bool is_hidden; /* By --hide or --rules. */
    bool is_focused, is_ignored;
    enum frame_role role;
    enum frame_merit merit;
};

/** A stack, innermost frame first, with the facts of all frames by their id. */
struct examined_stack {
    struct id_list frames;
    const struct frame_facts *facts;
};

struct label_list {
    VEC(uint32_t) labels;
};

/** For FRAMES_COMPACT, which depends on the rest of the stack, whether it always keeps it. */
bool choice_keeps(enum frame_choice choice, const struct frame_facts *frame);

/**
 * Replaces `ret` with the labels of the frames that `choice` keeps, outermost first. If it keeps
 * none, the most informative frame stands in.
 */
MUST_CHECK struct error *choose_frames(struct examined_stack stack, enum frame_choice choice,
                                       struct label_list *ret);

/** The most informative library frame or operator inside the innermost kept frame, or NULL. */
const struct frame_facts *find_via(struct examined_stack stack, enum frame_choice choice);
