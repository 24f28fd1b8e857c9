/* Opens the files that a command line names. "-" is standard input. */
#pragma once

#include "read/read.h"

MUST_CHECK struct error *input_open(const char *path, int *ret);
/** Leaves standard input open, and does nothing for -1. */
void input_close(const int *fd);

MUST_CHECK struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                             struct snapshot *snapshot, struct warnings *warnings);

/** Refuses an input that is the file of the output. Either may be NULL. */
MUST_CHECK struct error *check_is_not_output(const char *output, const char *path);
