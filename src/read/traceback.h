/* Reads the text of a Python traceback. */
#pragma once

#include "read/forward_lines.h"

/** Reads a line `File "PATH", line N, in NAME`. `ret` borrows from it, and keeps its role. */
bool parse_traceback_frame(struct slice line, struct frame *ret);

/** Appends a frame for each such line, in the order of the text. */
MUST_CHECK struct error *add_traceback_frames(struct stack_table *table, struct slice text,
                                              enum frame_role role, struct frame_list *frames);
