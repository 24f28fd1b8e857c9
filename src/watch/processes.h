/* A process and its descendants, as Linux's /proc shows them. All that is Linux's own is here. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

enum {
    PROCESS_NAME_SIZE = 64
};

struct residency {
    uint64_t rss;
    uint64_t pss; /* Each shared page is divided among its users. */
    uint64_t own; /* Pages that no other process maps. */
};

struct process {
    pid_t pid, parent;
    uint64_t start_time; /* Tells it from a later process with its pid. */
    char name[PROCESS_NAME_SIZE];

    bool is_member;
    bool is_new;  /* Then `before` is zero. */
    bool has_pss; /* If the system will not say, all three figures are the RSS. */
    struct residency now, before, first;
};

/** Start with `{.root = pid}`. */
struct process_tree {
    pid_t root;
    bool is_alone;               /* Descendants are left out. */
    VEC(struct process) members; /* In order of pid. One that loses its parent stays. */
};

void process_tree_deinit(struct process_tree *tree);

/** Takes a new sample. `ret` is the root, until the next call; NULL if it has ended. */
MUST_CHECK struct error *process_tree_update(struct process_tree *tree, const struct process **ret);

/** Whether the process has a handler for the signal, or blocks it so as to wait for it. */
bool process_expects_signal(pid_t pid, int number);
