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
/** Adds the files' warnings to the context's. */
MUST_CHECK struct error *read_files(struct command_context *context, struct parallel_read read,
                                    enum files_needed needed, struct read_outcome *ret);

/** Summarises the files of the command line. `keeps_worst` sets the job's `kept_file`. */
MUST_CHECK struct error *read_job(struct command_context *context, struct summary_options options,
                                  bool keeps_worst, struct job_summary *ret);

/**
 * Adds to `baseline` the peaks of the snapshots or saved statistics at `path`, with the sites that
 * `site_count` allows. If `like` is not NULL, `ret` keeps the worst file of its rank, or else of
 * all.
 */
MUST_CHECK struct error *read_baseline(struct command_context *context, const char *path,
                                       size_t site_count, const struct job_file *like,
                                       struct baseline *baseline, struct job_summary *ret);
