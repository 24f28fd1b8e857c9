/* Finds the user's code in a job that runs from an installed package, such as vLLM. */
#pragma once

#include "base/warnings.h"
#include "model/stack_table.h"

/** Both `python -c` and the workers of multiprocessing begin in such a frame. */
bool frame_is_from_string(const struct frame *frame);

/**
 * If no stack begins in the user's own files, and most never reach them, `ret` is the package that
 * most stacks begin in, launchers aside. Otherwise it is empty. It borrows from the table.
 */
MUST_CHECK struct error *find_user_package(const struct stack_table *table, struct slice *ret);

/** Adds a note if there is such a package. */
MUST_CHECK struct error *note_user_package(const struct stack_table *table,
                                           struct warnings *warnings);
