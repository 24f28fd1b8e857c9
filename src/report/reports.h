/*
 * The answers that are tables and sentences. Each does its analysis and describes the result to a
 * report (write/report/report.h), and writes nothing before it knows that it has an answer.
 */
#pragma once

#include "analyze/attribution.h"
#include "analyze/scene.h"
#include "report/survey.h"
#include "write/report/report.h"

/** What a question is asked of, and where the answer goes. */
struct inquiry {
    /* Either one snapshot, or the digests of any number. */
    struct snapshot *snapshot;
    const char *file;
    const struct survey *survey;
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

/* These two are of a survey, whose digests must have been made with the options below. */
MUST_CHECK struct error *answer_stats(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_leaks(const struct inquiry *inquiry,
                                      const struct question *question);
struct digest_options digest_options_for_stats(const struct question *question);
struct digest_options digest_options_for_leaks(const struct question *question);

/** The scene that the question's moment, selection and dimension call for. */
struct scene_options scene_options_of(const struct question *question);

bool top_needs_history(const struct question *question);
MUST_CHECK struct error *answer_top(const struct inquiry *inquiry, const struct question *question);
MUST_CHECK struct error *answer_trace(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_oom(const struct inquiry *inquiry, const struct question *question);
MUST_CHECK struct error *answer_timeline(const struct inquiry *inquiry,
                                         const struct question *question);
/** The inquiry's format and columns play no part. */
MUST_CHECK struct error *draw_timeline(const struct inquiry *inquiry,
                                       const struct question *question);
