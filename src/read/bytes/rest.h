/* What follows the snapshot in a file. */
#pragma once

#include "read/bytes/source.h"

/**
 * Consumes the rest of `source` and of those that it reads from, so that checksums are verified and
 * a pipe's writer can finish. Another snapshot there is an error; any other bytes are ignored.
 */
MUST_CHECK struct error *read_rest(struct source *source);
