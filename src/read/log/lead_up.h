/* What the text before a message tells: who printed it, in which form, and with what traceback. */
#pragma once

#include "base/buffer.h"
#include "model/oom_log.h"

/** The process that a line's prefix names. Each field may be UNNUMBERED. */
struct writer {
    uint64_t rank;
    uint64_t other_number; /* A local rank, a pid or a label, which only tells processes apart. */
};

struct writer writer_of(struct slice line);

static inline bool writers_are_equal(struct writer a, struct writer b)
{
    return a.rank == b.rank && a.other_number == b.other_number;
}

/** A log can have one error in each of these forms. */
enum message_form {
    FORM_PRINTED,   /* By the job itself, as in "skipping a batch: CUDA out of memory". */
    FORM_EXCEPTION, /* After the name of its class. */
    FORM_RANKED_EXCEPTION,
    FORM_JSON_MESSAGE,
    FORM_ESCAPED_TRACEBACK,
    FORM_SUMMARY, /* In torchrun's list of failures. */
};

struct lead_up {
    struct writer writer;
    uint64_t task; /* The label that srun gave to its whole traceback, or UNNUMBERED. */
    enum message_form form;
    uint32_t stack;
    bool has_windows_path;
};

/** Zeroed but for `stacks`, it is ready. */
struct lead_up_reader {
    struct stack_table *stacks;
    struct buffer head, line;
    VEC(uint32_t) frames;
};

void lead_up_reader_deinit(struct lead_up_reader *reader);

/** `before` ends within the message. Its last `fresh` bytes come after the previous message. */
MUST_CHECK struct error *read_lead_up(struct lead_up_reader *reader, struct slice before,
                                      size_t fresh, struct lead_up *ret);
