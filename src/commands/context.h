/* What a command works with: its options, input, output, warnings and exit status. */
#pragma once

#include "cli/messages.h"
#include "model/job_file.h"
#include "read/input.h"
#include "write/table/report.h"

struct command_context {
    const struct options *options;
    struct output *out;

    const char *file; /* What errors and warnings are about; NULL if they say so themselves. */
    struct warnings warnings;
    size_t printed_warnings;
    enum status status; /* For when there is output, and yet all is not well. */

    /* For the command to fill. They outlive its error, which may name them. */
    struct job_files files, baseline_files;
    struct job_files log_files; /* The same as `files`, listed to look for text logs. */
    struct begun_inputs begun;
    struct snapshot snapshot;
    struct analysis analysis;
};

void context_deinit(struct command_context *context);

/** How to read a file. Progress is shown only for one that is read alone. */
struct read_options context_read_options(const struct command_context *context,
                                         enum read_depth depth, bool is_alone);
/** Reads the command's only file into `snapshot`. */
MUST_CHECK struct error *read_only_file(struct command_context *context,
                                        const struct read_options *options);
/** The same, and then begins its `analysis`. */
MUST_CHECK struct error *analyse_only_file(struct command_context *context, enum read_depth depth);

/** Puts `file` into each of the warnings, and clears it. */
MUST_CHECK struct error *name_file_in_warnings(struct command_context *context);
void print_new_warnings(struct command_context *context);
/** Prints the warnings so far, in case the reader of a pipe leaves before the end. */
void print_warnings_early(struct command_context *context);

enum report_format context_report_format(const struct command_context *context);
/** Call it when all the warnings are known. */
struct report begin_report(struct command_context *context);
/** Adds the warnings as notes, and ends the report. */
MUST_CHECK struct error *end_report(const struct command_context *context, struct report *report);
