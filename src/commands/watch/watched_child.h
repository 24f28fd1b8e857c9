/* Starts the command of `watch` or `record`, and waits for a signal or for it to end. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/** It handles the program's signals, so there can be only one. Start with `{0}`. */
struct watched_child {
    pid_t child; /* 0 without a command. */
    int wait_status;
    bool is_over; /* The command has ended or, without one, a signal says to stop. */
    sigset_t usual_mask;

    /* If set, it is asked of each signal whether the whole process group got it. */
    bool (*reached_group)(void *context);
    void *context;
};

/** Starts `command`, unless that is NULL. From now on its signals are passed on. */
MUST_CHECK struct error *watched_child_begin(struct watched_child *watched_child,
                                             char *const *command);

/** Returns when monotonic_seconds() reaches `deadline`, or when `is_over` becomes true. */
void watched_child_wait(struct watched_child *watched_child, double deadline);

/** Call it once the command is over. Signals that came since are dropped, and later ones act. */
void watched_child_end(const struct watched_child *watched_child);
