/* Opens the files that a command line names. "-" is standard input. */
#pragma once

#include "read/read.h"

MUST_CHECK struct error *input_open(const char *path, int *ret);
void input_close(int fd);

/** Call snapshot_deinit() even if this fails. */
MUST_CHECK struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                             struct snapshot *snapshot, struct warnings *warnings);
