/*
 * What is worth keeping of one snapshot: a few kilobytes of figures and sites. It borrows nothing
 * of the snapshot, so that the summaries of a whole job can be held where its snapshots cannot.
 */
#pragma once

#include "analysis/explained_ooms.h"
#include "analysis/heap_usage.h"
#include "analysis/leaks/garbage.h"
#include "analysis/leaks/periods.h"
#include "analysis/leaks/stale.h"
#include "analysis/stack_texts.h"
#include "analysis/step_usage.h"
#include "model/job_file.h"
#include "replay/log_usage.h"

/** The parts that take time or room, and so are made only when asked for. */
enum summary_part {
    SUMMARY_PEAKS = 1 << 0,      /* `at_peak` and `peak_sites`, with notes on a partial log. */
    SUMMARY_CATEGORIES = 1 << 1, /* Those of `at_end` and `at_peak`. */
    SUMMARY_SITES = 1 << 2,      /* `end_sites`, `reserved_sites` and `pinning_sites`. */
    SUMMARY_LEAKS = 1 << 3,      /* `step_count`, `leaks`, `garbage`, `stale` and `checkpoint`. */
    SUMMARY_STATS = 1 << 4, /* All of `log`, `streams`, `steps`, and `layout` but for its heap. */
    SUMMARY_HEAP = 1 << 5,
    SUMMARY_ADVICE = 1 << 6, /* The savings of `ooms`, and `at_peak` and `peak_sites`. */
};

struct summary_options {
    unsigned parts;
    size_t site_count; /* Of each list. */
    size_t oom_count;  /* Of each device. */
    size_t leak_count;
    bool has_older_than; /* Then the leaks are whatever is that many seconds old. */
    double older_than;
    bool is_one_of_many; /* Then it is no error that the file lacks the query's moment. */
};

enum history {
    HISTORY_NONE,
    HISTORY_PARTIAL,
    HISTORY_COMPLETE,
};

/** A device's segments at the query's moment, or at the end if its log has no such moment. */
struct layout {
    int32_t event;
    struct moment_text moment;
    struct heap_usage earlier_usage; /* Only if the moment is not the end. */
    struct heap heap;                /* Only its sizes, addresses and states mean anything. */
};

struct site_place {
    struct slice name, path;
    uint64_t line;
};

struct checkpoint_site {
    const struct site_place *place;
    uint64_t bytes, count;
};

/** All the sites of a device at the end, largest first, for a series to compare. */
struct checkpoint {
    struct checkpoint_site *sites;
    size_t count;
};

struct device_summary {
    int32_t device;
    int32_t event_count;
    enum history history;
    bool is_exact;
    bool has_layout; /* Otherwise nothing is known of its segments and free blocks. */
    bool has_inferred_categories, has_recorded_categories;
    bool has_times;
    double seconds;
    int64_t last_time_us;

    struct recorded_device recorded;
    struct slice name;          /* Empty unless it was recorded. */
    bool knows_lifetime;        /* Then the next is known, and `peak` is the process's. */
    uint64_t earlier_oom_count; /* Those that are not in the log. */
    bool is_peak_before_log;

    struct counters start, end, peak;
    struct counters log_peak; /* `peak_event`, `at_peak` and `peak_sites` are of this one. */
    int32_t peak_event[COUNTER_COUNT];
    struct slice peak_moment[COUNTER_COUNT]; /* In words. */
    uint64_t peak_allocated_at_most;

    struct heap_usage at_end, at_peak;
    struct layout layout;
    struct log_usage log;
    struct stream_usages streams;
    struct step_usages steps;
    struct sites end_sites, peak_sites;
    struct sites reserved_sites; /* With the most allocated at the peak of reserved bytes. */
    struct sites pinning_sites;  /* By the trapped bytes that they keep at the end. */
    const struct explained_oom *last_oom; /* One of its file's; NULL if there is none. */

    struct sites unshared_sites; /* share_sites() makes the next of them. */
    struct checkpoint checkpoint;
    size_t step_count; /* 0 if the log is too short to tell. */
    bool has_annotated_steps;
};

static inline const struct heap_usage *layout_usage(const struct device_summary *device)
{
    return device->layout.event == device->event_count ? &device->at_end
                                                       : &device->layout.earlier_usage;
}

/** Whether a request failed, or may have, before the log began. */
static inline bool log_may_miss_oom(const struct device_summary *device)
{
    return device->knows_lifetime ? device->earlier_oom_count : device->history != HISTORY_COMPLETE;
}

static inline uint64_t device_oom_count(const struct device_summary *device)
{
    return device->log.oom_count + device->earlier_oom_count;
}

struct leak {
    const struct device_summary *device;
    struct site site;
    double bytes_per_step, bytes_per_second;
    double age_seconds; /* Of its oldest block, as are the next two. */
    uint64_t age_events;
    bool is_older_than_log;
    struct stack_text stack; /* Its Python frames. */
};

struct named_setting {
    struct slice name, value;
    bool is_text;
};

/** A zeroed summary is empty. It may be moved. */
struct file_summary {
    struct job_file file;
    enum producer producer;
    struct slice dump_reason; /* Empty unless it was recorded. */
    VEC(struct device_summary) devices;
    const struct device_summary *worst_device; /* NULL if there are no devices. */
    struct explained_ooms ooms;
    uint64_t repeated_oom_count; /* Those that an earlier dump of its process already counts. */
    bool has_history;            /* On any device but the host, which is recorded apart. */
    VEC(struct named_setting) settings;

    VEC(struct leak) leaks; /* The first of the suspects, fastest first. */
    size_t suspect_count;
    uint64_t suspect_bytes;
    struct garbage_list garbage;
    struct stale_sites stale;

    struct arena arena;
    struct arena unshared; /* Has `unshared_sites` and the texts of `leaks`, until share_sites(). */
};

void file_summary_deinit(struct file_summary *summary);

const char *history_name(enum history history);

/** A device with no events, in a file that has some, did nothing while they were recorded. */
bool summary_knows_past(const struct file_summary *summary, const struct device_summary *device);
/** Whether a device counts towards budgets and ranks: the host does only if it is alone. */
bool summary_counts_device(const struct file_summary *summary, const struct device_summary *device);
/** The rule for the worst file or rank: its worst device has an OOM, or else the highest peak. */
bool summary_is_worse(const struct file_summary *a, const struct file_summary *b);

/** One device of one file. */
struct file_device {
    const struct file_summary *summary;
    const struct device_summary *device;
};

/** What the summaries of a job have in common. */
struct shared_sites {
    struct intern_table texts, stacks, places;
};

/** The readable files of a job, in order. */
struct file_summaries {
    VEC(struct file_summary) list;
    struct shared_sites shared;
};

void file_summaries_deinit(struct file_summaries *summaries);
/** The first of the worst. There must be files. */
const struct file_summary *worst_file(const struct file_summaries *summaries);
