/* A process and its descendants, as Linux's /proc shows them. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

enum {
    PROCESS_NAME_SIZE = 64
};

struct memory_use {
    uint64_t rss;
    uint64_t pss;     /* Each shared page is divided among its users. */
    uint64_t own;     /* Pages that no other process maps. */
    uint64_t faulted; /* A page for each page fault so far. */
};

struct process {
    pid_t pid, parent;
    uint64_t start_time; /* Distinguishes it from a later process with the same pid. */
    char name[PROCESS_NAME_SIZE];

    bool has_memory; /* It has none once it has begun to end. */
    bool is_member;
    bool is_new;  /* Then `before` is zero. */
    bool has_pss; /* If false, the RSS is used for `pss` and `own`. */
    struct memory_use now, before;
    uint64_t inherited; /* If it is new: the RSS of its parent. */

    /* For the watcher. They are carried from sample to sample. */
    uint64_t first_rss, copied;
};

/** Start with `{.root = pid}`. */
struct process_tree {
    pid_t root;
    bool is_alone;        /* Descendants are left out. */
    bool has_orphans;     /* adopt_orphans() was called, so this program's children belong to it. */
    bool has_lost_member; /* Since the last sample. */
    VEC(struct process) members; /* In order of pid. One that loses its parent stays. */
};

void process_tree_deinit(struct process_tree *tree);

/** Takes a new sample. `ret` is the root, until the next call; NULL if it has ended. */
MUST_CHECK struct error *process_tree_update(struct process_tree *tree, const struct process **ret);

/** Makes this program the parent of any descendant that loses its own. It must reap them. */
void adopt_orphans(void);

/**
 * Whether the process has a handler for the signal. To block it is not enough: a process blocks all
 * signals while it starts a child, and dies of a pending one when it unblocks them.
 */
bool process_handles_signal(pid_t pid, int number);

/** That of its cgroup, in bytes; 0 if it has none. */
uint64_t process_memory_limit(pid_t pid);
