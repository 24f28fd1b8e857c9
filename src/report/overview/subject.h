/* What the page is about, beside the survey. */
#pragma once

#include "analyze/job/digest.h"
#include "model/baseline.h"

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
