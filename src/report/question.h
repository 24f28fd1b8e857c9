/* What is asked, of what, and where the answer goes. */
#pragma once

#include "analysis/heap_view.h"
#include "analysis/owners.h"
#include "job/job_summary.h"
#include "write/table/report.h"

/** What a question is asked of, and where the answer goes. */
struct inquiry {
    /* Either one snapshot, or the summaries of any number. */
    struct snapshot *snapshot;
    const char *file;
    const struct job_summary *job;
    struct warnings *warnings;

    struct output *out;
    enum report_format format;
    size_t columns;
    bool use_color;

    /** Is called just before a report is written, when all its warnings are known. */
    void (*on_begin)(void *context);
    void *context;
};

/** The options of all the reports. Zeroed ones are the defaults. */
struct question {
    struct selection selection;
    const struct stack_options *stacks;
    struct moment at;
    struct moment from, to;
    bool has_from;
    enum dimension by;

    uint64_t row_count;
    bool churn;        /* top */
    bool map;          /* stats */
    uint64_t min_size; /* trace */
    double older_than; /* leaks; in seconds */
    bool has_older_than;
    bool is_one_series;    /* leaks, check, report: whatever ranks the names give */
    bool keeps_lines;      /* diff: no line is taken to have moved */
    uint64_t bucket_count; /* timeline */
    bool by_event;
    const char *title;
    double width;
};

/** The scene that the question's moment, selection and dimension call for. */
struct scene_options scene_options_of(const struct question *question);

/** Refuses a dimension that the file says nothing of. */
MUST_CHECK struct error *check_dimension(const struct snapshot *snapshot, enum dimension by);

void begin_report(struct report *report, const struct inquiry *inquiry);
/** Adds the inquiry's notes, unless there is an error, and finishes. */
MUST_CHECK struct error *end_report(struct report *report, const struct inquiry *inquiry,
                                    struct error *err);

/** The rows that -n asks for, or else `usual`. */
static inline size_t rows_wanted(const struct question *question, size_t usual)
{
    return question->row_count ? (size_t)MIN(question->row_count, SIZE_MAX) : usual;
}
