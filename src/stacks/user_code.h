/* Which frames are the user's own code. */
#pragma once

#include "base/patterns.h"
#include "model/profile.h"

/** Zeroed, the user's code is all Python outside installed packages and the standard library. */
struct user_code {
    struct patterns patterns; /* If any, a frame is the user's just when its file name matches. */
    struct slice package;     /* Otherwise this installed package counts too. */
};

/**
 * For a job that runs from an installed package, such as vLLM. If no stack begins in the user's own
 * files, and most never reach them, `ret` is the package that most stacks begin in, launchers
 * aside. Otherwise it is empty. It borrows from the table.
 */
MUST_CHECK struct error *find_user_package(const struct stack_table *table, struct slice *ret);

/** `origin` is frame_origin(). `ret` differs from it only in what is KIND_USER. */
MUST_CHECK struct error *find_frame_kind(const struct user_code *user_code,
                                         const struct frame *frame, enum label_kind origin,
                                         enum label_kind *ret);

/** Whether it is a public package that starts, debugs or carries a job, and is not the job. */
bool is_launcher(struct slice package);
