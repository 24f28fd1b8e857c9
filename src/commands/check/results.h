/* The results of check, and what its files share to write them. */
#pragma once

#include "job/checks.h"
#include "write/ci.h"
#include "write/table/job_files.h"

/** The checks, and the same in words. It borrows the job and the baseline. */
struct check_results {
    struct all_series series;
    struct checks checks;
    struct test_cases cases; /* One for each check, unreadable file and gap in the ranks. */
    const char *summary;
    bool is_complete; /* Every file was read, and every check has an answer. */
    struct arena arena;
};

/** With `is_one_series`, the files are checkpoints of one process whatever their names. */
MUST_CHECK struct error *check_results_init(struct check_results *results,
                                            const struct job_summary *job, bool is_one_series,
                                            const struct budget *budget,
                                            const struct baseline *baseline);
void check_results_deinit(struct check_results *results);

MUST_CHECK struct error *report_check_results(struct report *report, const struct job_summary *job,
                                              const struct check_results *results);

/** What was found, and if that is a breach, the site that is most to blame. */
struct sentence describe_check(const struct check *check);
/** "holds", "pins" or "gained" */
const char *blame_verb(enum blame blame);
