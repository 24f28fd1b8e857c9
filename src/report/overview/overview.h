/* report: everything about a job on one page, in HTML or Markdown. */
#pragma once

#include "model/budget.h"
#include "report/reports.h"

/** A file whose snapshot is still at hand. */
struct specimen {
    const struct digest *digest;
    struct study *study;
};

struct overview_subject {
    struct specimen focus; /* The file that is shown in detail: one of the survey's. */

    const char *baseline_name; /* NULL if there is none. */
    const struct baseline *baseline;
    struct specimen baseline_file; /* Zeroed if it is saved statistics. */
};

struct digest_options digest_options_for_overview(const struct question *question);

MUST_CHECK struct error *answer_overview(const struct inquiry *inquiry,
                                         const struct question *question,
                                         const struct overview_subject *subject);
