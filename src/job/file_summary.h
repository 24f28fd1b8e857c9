/*
 * What is worth keeping of one snapshot: a few kilobytes of figures and sites. It borrows nothing
 * but its file's path, so that the summaries of a whole job can be held where its snapshots cannot.
 */
#pragma once

#include "analysis/analysis.h"
#include "analysis/heap_usage.h"
#include "analysis/oom.h"
#include "model/job_file.h"
#include "model/sites.h"
#include "replay/log_usage.h"
#include "stacks/stack_filter.h"

/** The parts that take time or room, and so are made only when asked for. */
enum summary_part {
    SUMMARY_PEAKS = 1 << 0,      /* `at_peak` and `peak_sites`, with notes on a partial log. */
    SUMMARY_CATEGORIES = 1 << 1, /* Those of `at_end` and `at_peak`. */
    SUMMARY_BLAME = 1 << 2,      /* The other lists of sites, and the last OOM. */
    SUMMARY_LEAKS = 1 << 3,      /* The steps, the leaks, and all of `end_sites`. */
    SUMMARY_HEAP = 1 << 4,
};

struct summary_options {
    unsigned parts;
    const struct stack_options *stacks;
    size_t site_count; /* Of each list. */
    size_t leak_count;
    bool has_older_than; /* Then the leaks are whatever is that many seconds old. */
    double older_than;
};

enum history {
    HISTORY_NONE,
    HISTORY_PARTIAL,
    HISTORY_COMPLETE,
};

struct last_oom {
    struct oom oom;
    struct slice site; /* Of the request; empty if it has no stack. */
    struct sites holders;
};

struct device_summary {
    int32_t device;
    int32_t event_count;
    enum history history;
    bool is_exact;
    bool has_layout; /* Otherwise nothing is known of its segments and free blocks. */
    bool has_inferred_categories;
    bool has_times;
    double seconds;
    int64_t last_time_us;

    struct counters start, end, peak;
    int32_t peak_event[COUNTER_COUNT];
    struct slice peak_moment[COUNTER_COUNT]; /* In words. */
    uint64_t peak_allocated_at_most;

    struct heap_usage at_end, at_peak;
    struct log_usage log;
    struct sites end_sites, peak_sites;
    struct sites reserved_sites; /* When the peak of reserved bytes was fullest. */
    struct sites pinning_sites;  /* By the trapped bytes that they keep at the end. */
    struct last_oom last_oom;    /* If the log has any. */

    size_t step_count; /* 0 if the log is too short to tell. */
    bool has_annotated_steps;
};

struct leak {
    const struct device_summary *device;
    struct site site;
    double bytes_per_step, bytes_per_second;
    double age_seconds; /* Of its oldest block, as are the next two. */
    uint64_t age_events;
    bool is_older_than_log;
    struct slice *stack; /* Its Python frames, innermost first. */
    size_t depth;
};

struct named_setting {
    struct slice name, value;
    bool is_text;
};

/** A zeroed summary is empty. It may be moved. */
struct file_summary {
    struct job_file file;
    enum producer producer;
    VEC(struct device_summary) devices;
    bool has_history; /* On any device but the host, which is recorded apart. */
    VEC(struct named_setting) settings;

    VEC(struct leak) leaks; /* The first of the suspects, fastest first. */
    size_t suspect_count;
    uint64_t suspect_bytes;

    struct heap heap; /* At the end. Its stacks mean nothing. */
    struct arena arena;
};

void file_summary_deinit(struct file_summary *summary);

const char *history_name(enum history history);

/** A device with no events, in a file that has some, did nothing while they were recorded. */
bool summary_knows_past(const struct file_summary *summary, const struct device_summary *device);
/** Whether a device counts towards budgets and ranks: the host does only if it is alone. */
bool summary_counts_device(const struct file_summary *summary, const struct device_summary *device);
/** By having an OOM, and then by its peak. */
bool device_is_worse(const struct device_summary *a, const struct device_summary *b);
/** NULL if there are no devices. */
const struct device_summary *summary_worst_device(const struct file_summary *summary);

/** One device of one file. */
struct file_device {
    const struct file_summary *summary;
    const struct device_summary *device;
};

/** The readable files of a job, in order. */
struct file_summaries {
    VEC(struct file_summary) list;
};

void file_summaries_deinit(struct file_summaries *summaries);
