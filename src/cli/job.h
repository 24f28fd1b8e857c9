/* The frame of every command that reads one snapshot: its input, output, warnings and errors. */
#pragma once

#include "cli/destination.h"
#include "cli/table.h"

struct job {
    const struct request *request;
    const char *file;
    struct snapshot snapshot;
    struct warnings warnings;
    size_t printed_warnings;
    struct output *out;
};

/** Writes nothing before it knows that it will succeed, short of running out of memory. */
typedef struct error *job_body(struct job *job);

enum status run_job(struct request *request, enum read_depth depth, job_body *body);

/** Prints the warnings so far, in case the reader of a pipe leaves before the end. */
void job_print_warnings(struct job *job);

/** Commits the destination or, if there is an error, abandons it. Reports on either. */
enum status finish_output(const struct request *request, struct destination *destination,
                          const char *file, struct error *err);
