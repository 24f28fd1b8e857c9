/*
 * The answers that are tables and sentences. Each does its analysis and describes the result to a
 * report (write/report/report.h), and writes nothing before it knows that it has an answer.
 */
#pragma once

#include "report/question.h"

/* These two are of a job, whose summaries must have been made with the options below. */
MUST_CHECK struct error *answer_stats(const struct inquiry *inquiry,
                                      const struct question *question);
MUST_CHECK struct error *answer_leaks(const struct inquiry *inquiry,
                                      const struct question *question);
struct summary_options summary_options_for_stats(const struct question *question);
struct summary_options summary_options_for_leaks(const struct question *question);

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
