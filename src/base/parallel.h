/* Runs numbered tasks on several threads, and hands over their results in order. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum {
    MAX_WORKERS = 256
};

struct tasks {
    size_t count;
    size_t workers; /* At most MAX_WORKERS; 0 is one for each core, up to a few. */
    void *context;

    /** Runs on several threads at once. */
    void *(*work)(void *context, size_t index);
    /** Gets each result of work(), one at a time and in order of index. */
    void (*collect)(void *context, size_t index, void *result);
};

/**
 * At most twice as many results as workers exist at once. The caller is one of the workers, so
 * this cannot fail: if a thread does not start, the others do its work.
 */
void run_tasks(const struct tasks *tasks);

/** The same for tasks that only fail or not. All of them run, and the first failure is returned. */
MUST_CHECK struct error *run_fallible_tasks(size_t count, size_t workers, void *context,
                                            struct error *(*work)(void *context, size_t index));
