/* The results of sampling a process tree: changes, growth, peaks and a timeline. */
#pragma once

#include "model/timeline.h"
#include "watch/processes.h"

#define DEFAULT_GROWTH ((uint64_t)50 << 20)

struct watch_options {
    double interval; /* In seconds. */
    uint64_t growth;
    bool is_alone;
    int signal;        /* Or 0. */
    const char *label; /* This and the next may be NULL. */
    const char *plot;
};

struct process_growth {
    pid_t pid; /* 0 if there is none. */
    char name[PROCESS_NAME_SIZE];
    uint64_t bytes;
};

struct figures {
    uint64_t rss, pss; /* Of the watched process. */
    uint64_t tree_rss, tree_pss;
};

enum signal_outcome {
    SIGNAL_NOT_DUE,
    SIGNAL_SENT,
    SIGNAL_UNEXPECTED, /* It would have killed the process, which has no handler for it. */
    SIGNAL_FAILED,
};

struct tick {
    double seconds; /* Since the first one. */
    struct figures now, before;
    size_t process_count;
    bool has_pss;
    uint64_t memory_limit; /* Of the watched process's cgroup, or 0. */

    struct process_growth largest_gain; /* Set if the tick is flagged. */
    uint64_t growth; /* What flagged it, which may be spread over several processes. */
    enum signal_outcome signal;
};

/** Start with the options, and the tree's root. Its size does not grow with time. */
struct watcher {
    const struct watch_options *options;
    struct process_tree tree;
    char name[PROCESS_NAME_SIZE]; /* Of the root. */

    /* False if a process has just ended or descendants are left out. Both look like copying. */
    bool can_measure_copies;
    struct tick tick; /* The latest. */
    uint64_t tick_count, flagged_count;
    struct figures peak;
    double peak_seconds;         /* Of the tree's PSS. */
    struct process_growth worst; /* The most that a process has grown since it was first seen. */

    /* Running sums for the straight line that fits the tree's PSS best. */
    double mean_seconds, mean_bytes, covariance, variance;

    struct timeline timeline; /* Only its buckets are updated. */
    double bucket_seconds;
};

void watcher_deinit(struct watcher *watcher);

/** Takes a sample, and sends the signal if that is due. `ret` is false if the process has ended. */
MUST_CHECK struct error *watcher_tick(struct watcher *watcher, double seconds, bool *ret);

static inline double watcher_bytes_per_second(const struct watcher *watcher)
{
    return watcher->variance > 0 ? watcher->covariance / watcher->variance : 0;
}
