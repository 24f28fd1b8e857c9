/* The frame of every command that reads snapshots: its output, warnings, errors and status. */
#pragma once

#include "cli/destination.h"
#include "cli/messages.h"

struct job {
    const struct request *request;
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
typedef struct error *job_body(struct job *job);

enum status run_job(struct request *request, job_body *body);

/** How to read a file. Progress is shown only for one that is read alone. */
struct read_options job_read_options(const struct job *job, enum read_depth depth, bool is_alone);
/** Reads the request's only file into `snapshot`. */
MUST_CHECK struct error *job_load(struct job *job, enum read_depth depth);
MUST_CHECK struct error *job_load_with(struct job *job, const struct read_options *options);

/** Puts `file` into each of the warnings, and clears it. */
MUST_CHECK struct error *job_name_warnings(struct job *job);

struct inquiry job_inquiry(struct job *job);

/** Prints the warnings so far, in case the reader of a pipe leaves before the end. */
void job_print_warnings(struct job *job);
