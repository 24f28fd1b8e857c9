/* Opens the files that a command line names. "-" is standard input. */
#pragma once

#include "read/read.h"

#include <stdatomic.h>

MUST_CHECK struct error *input_open(const char *path, int *ret);
/** Leaves standard input open, and does nothing for -1. */
void input_close(const int *fd);

/** A file whose first bytes are in the window of `source`, unpacked; or else has a `failure`. */
struct begun_input {
    const char *path; /* Borrowed. */
    int fd;
    struct source *source;
    struct error *failure;
    atomic_flag is_taken; /* A pipe may be named twice. */
};

/** The caller then owns it. */
static inline struct error *take_failure(struct begun_input *input)
{
    struct error *failure = input->failure;
    input->failure = NULL;
    return failure;
}

/** Pipes that were begun, to see what they hold. They cannot be opened again. */
struct begun_inputs {
    VEC(struct begun_input) list;
};

struct begun_input input_begin(const char *path, const struct read_options *options);
void begun_input_deinit(struct begun_input *input);
/** Takes `*input` over if it cannot be begun again. */
MUST_CHECK struct error *begun_inputs_keep(struct begun_inputs *inputs, struct begun_input *input);
/** Takes the input out of `options->begun`, or else begins it. Threads may take different ones. */
struct begun_input input_resume(const char *path, const struct read_options *options);
void begun_inputs_deinit(struct begun_inputs *inputs);

MUST_CHECK struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                             struct snapshot *snapshot, struct warnings *warnings);

/** Refuses an input that is the file of the output. Either may be NULL. */
MUST_CHECK struct error *check_is_not_output(const char *output, const char *path);
