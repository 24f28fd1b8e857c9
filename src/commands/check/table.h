/* check: whether a job is within its budget. */
#pragma once

#include "job/checks.h"
#include "model/baseline.h"
#include "report/reports.h"
#include "write/ci.h"

/** The checks, and the same in words. It borrows the job and the baseline. */
struct check_results {
    struct all_series series;
    struct checks checks;
    struct test_cases cases; /* One for each check, and then one for each unreadable file. */
    char summary[200];
    bool is_complete; /* Every file was read, and every check has an answer. */
    struct arena arena;
};

struct summary_options summary_options_for_check(const struct question *question,
                                                 const struct budget *budget);

/** Call check_results_deinit() even if this fails. */
MUST_CHECK struct error *check_results_init(struct check_results *results,
                                            const struct job_summary *job,
                                            const struct question *question,
                                            const struct budget *budget,
                                            const struct baseline *baseline);
void check_results_deinit(struct check_results *results);

MUST_CHECK struct error *answer_check(const struct inquiry *inquiry,
                                      const struct check_results *results);

/* For check's own files. */

/** What was found, and if that is a breach, the site that is most to blame. */
struct sentence describe_check(const struct check *check);
/** "holds", "pins" or "gained" */
const char *blame_verb(enum blame blame);
