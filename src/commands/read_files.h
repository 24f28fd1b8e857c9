/* Reads a command's many files, and tells the user of those that could not be read. */
#pragma once

#include "commands/context.h"
#include "job/job_summary.h"

/** How many files must be readable for the command to go on. Any other spoils the exit status. */
enum files_needed {
    NEEDS_ONE_FILE,
    NEEDS_ALL_FILES,
    NEEDS_NO_FILE,
};

/** The context's files and options, to which the caller adds what is done with each file. */
struct parallel_read context_parallel_read(const struct command_context *context,
                                           enum read_depth depth);
/** Adds the files' warnings to the context's, with notes on skipped files and missing ranks. */
MUST_CHECK struct error *read_files(struct command_context *context, struct parallel_read read,
                                    enum files_needed needed, struct read_outcome *ret);

/** Summarises the files of the command line. `keeps_worst` sets the job's `kept_file`. */
MUST_CHECK struct error *read_job(struct command_context *context, struct summary_options options,
                                  bool keeps_worst, struct job_summary *ret);

/** The snapshots or saved statistics that a job is compared with. Start with its path. */
struct baseline_run {
    const char *path; /* NULL if there is none. */
    struct baseline peaks;
    struct job_summary job; /* It keeps no file if it is saved statistics. */
    struct error *failure;  /* Why `failed_file` could not be read; or NULL. */
    const char *failed_file;
};

void baseline_run_deinit(struct baseline_run *baseline);

/**
 * read_job(), which also fills `baseline`. With `keeps_worst`, that keeps its worst file of the
 * same rank as the job's, or else of all.
 */
MUST_CHECK struct error *read_job_and_baseline(struct command_context *context,
                                               struct summary_options options, bool keeps_worst,
                                               struct baseline_run *baseline,
                                               struct job_summary *ret);
