/* Finds the out-of-memory messages of a text log. Memory use does not grow with its length. */
#pragma once

#include "model/oom_log.h"
#include "read/bytes/source.h"

/** Adds the messages of `*in`, which is unpacked and filled. They borrow `file`. */
MUST_CHECK struct error *read_log(struct source **in, const struct job_file *file,
                                  struct oom_log *log);

/** The error to give if the text that begins with `start` turns out to have no message. */
struct error *error_no_message(struct slice start);
