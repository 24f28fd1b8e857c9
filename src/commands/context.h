/* The frame of every command that reads snapshots: its output, warnings, errors and status. */
#pragma once

#include "cli/destination.h"
#include "cli/messages.h"

struct task {
    const struct options *request;
    struct question question; /* The request's, with the options that it shares filled in. */
    struct output *out;

    const char *file; /* What errors and warnings are about; NULL if they say so themselves. */
    struct warnings warnings;
    size_t printed_warnings;
    enum status status; /* For when there is output, and yet all is not well. */

    /* For the body to fill. They outlive its error, which may name them. */
    struct job_files files, baseline_files;
    struct snapshot snapshot;
};

/** Writes nothing before it knows that it will succeed, short of running out of memory. */
typedef struct error *task_body(struct task *task);

enum status run_task(struct options *request, task_body *body);

/** How to read a file. Progress is shown only for one that is read alone. */
struct read_options task_read_options(const struct task *task, enum read_depth depth,
                                      bool is_alone);
/** Reads the request's only file into `snapshot`. */
MUST_CHECK struct error *task_load(struct task *task, enum read_depth depth);
MUST_CHECK struct error *task_load_with(struct task *task, const struct read_options *options);

/** Adds a note if an installed package counts as the user's code, and the output shows that. */
MUST_CHECK struct error *task_note_user_code(const struct task *task,
                                             const struct snapshot *snapshot,
                                             struct warnings *warnings);

/** Puts `file` into each of the warnings, and clears it. */
MUST_CHECK struct error *task_name_warnings(struct task *task);

struct inquiry task_inquiry(struct task *task);

/** Prints the warnings so far, in case the reader of a pipe leaves before the end. */
void task_print_warnings(struct task *task);
