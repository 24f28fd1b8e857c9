/*
 * The answers that are tables and sentences. Each does its analysis and describes the result to a
 * report (write/report/report.h), and writes nothing before it knows that it has an answer.
 */
#pragma once

#include "analyze/attribution.h"
#include "analyze/scene.h"
#include "write/report/report.h"

/** What a question is asked of, and where the answer goes. */
struct inquiry {
    struct snapshot *snapshot;
    const char *file;
    struct warnings *warnings;

    struct output *out;
    enum report_format format;
    size_t columns;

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

    uint64_t row_count; /* top, leaks */
    bool churn;         /* top */
    bool map;           /* stats */
    uint64_t min_size;  /* trace */
    double older_than;  /* leaks; in seconds */
    bool has_older_than;
    uint64_t bucket_count; /* timeline */
    bool by_event;
    const char *title;
    double width;
};

MUST_CHECK struct error *answer_stats(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_top(const struct inquiry *inquiry, const struct question *question);
MUST_CHECK struct error *answer_trace(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_oom(const struct inquiry *inquiry, const struct question *question);
MUST_CHECK struct error *answer_leaks(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_timeline(const struct inquiry *inquiry,
                                         const struct question *question);
/** The inquiry's format and columns play no part. */
MUST_CHECK struct error *draw_timeline(const struct inquiry *inquiry,
                                       const struct question *question);
