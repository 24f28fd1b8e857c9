/* Holds each device of each file of a job to a budget. */
#pragma once

#include "job/series.h"
#include "model/baseline.h"
#include "model/budget.h"

enum {
    MAX_BLAMED_SITES = 5,
    MILLION = 1000000
};

enum outcome {
    OUTCOME_PASSED,
    OUTCOME_BREACHED,
    OUTCOME_UNANSWERED,
    OUTCOME_COUNT,
};

/** Why a check has no answer. */
enum no_answer {
    NO_ANSWER_NO_MEMORY,
    NO_ANSWER_NO_HISTORY,
    NO_ANSWER_NO_LAYOUT,
    NO_ANSWER_TOO_SHORT,
    NO_ANSWER_INEXACT_PEAK, /* The limit lies between the bounds of the peak. */
    NO_ANSWER_NO_BASELINE,
    NO_ANSWER_NOT_IN_BASELINE,
    NO_ANSWER_BASELINE_HAS_NO_HISTORY,
};

struct blamed_site {
    struct site site;
    uint64_t bytes; /* What it holds, pins or has gained, as the check's `blame` says. */
};

enum blame {
    BLAME_HOLDING,
    BLAME_PINNING,
    BLAME_GROWTH,
};

/** It borrows from the summaries and the baseline. */
struct check {
    enum limit_kind kind;
    struct file_device file_device; /* Its device is NULL if the file has none. */
    enum outcome outcome;
    enum no_answer why_unanswered;

    /* Bytes; millionths for fragmentation, as `stats` rounds it so; else OOMs or leaking sites. */
    uint64_t limit, actual;
    const struct baseline_peak *baseline; /* For growth, whose limit is the highest peak allowed. */
    size_t checkpoint_count;              /* If it is of a series that ends with this file. */

    enum blame blame;
    struct blamed_site blamed_sites[MAX_BLAMED_SITES];
    size_t blamed_count;
};

struct checks {
    VEC(struct check) list; /* By kind, and then in the order of the files. */
    size_t counts[OUTCOME_COUNT];
    struct arena arena;
};

void checks_deinit(struct checks *checks);

/** What the summaries need for a budget. */
unsigned summary_parts_for(const struct budget *budget);

/**
 * Whether it passed, though the upper bound of its peak is over the limit. Only growth does: the
 * baseline's peak is a lower bound too, and a run must pass against itself.
 */
bool check_may_be_breached(const struct check *check);
/** Whether the peak that it measured lies before the log, which its sites are of. */
bool check_is_of_peak_before_log(const struct check *check);
/** Whether it found no OOM, but in a log that does not go back to the start of the job. */
bool check_may_miss_oom(const struct check *check);

MUST_CHECK struct error *run_checks(const struct file_summaries *summaries,
                                    const struct all_series *series, const struct budget *budget,
                                    const struct baseline *baseline, struct checks *ret);
