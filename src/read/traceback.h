/* Reads the text of a Python traceback. */
#pragma once

#include "read/forward_lines.h"

/** Appends a frame for each line `File "PATH", line N, in NAME`, in the order of the text. */
MUST_CHECK struct error *add_traceback_frames(struct stack_table *table, struct slice text,
                                              enum frame_role role, struct frame_list *frames);
