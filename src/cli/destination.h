/*
 * Where the result goes. A regular file is written under a temporary name and renamed when it is
 * whole, so neither a failure nor a signal leaves a part of one. One may be open at a time.
 */
#pragma once

#include "cli/messages.h"

struct destination {
    struct output out;
    const char *name; /* For messages. */
    char *final_path; /* NULL unless there is a temporary file. */
};

/** Call it before the slow work, so that a bad path fails at once. A failure sets only `name`. */
MUST_CHECK struct error *destination_open(struct destination *destination,
                                          const struct options *options);

/* One of these two ends every open destination. */
MUST_CHECK struct error *destination_commit(struct destination *destination);
void destination_abandon(struct destination *destination);

/** Commits the destination or, if there is an error, abandons it. Reports on either. */
enum status finish_output(const struct options *options, struct destination *destination,
                          const char *file, struct error *err);
