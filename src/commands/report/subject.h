/* What the page is about, beside the job. */
#pragma once

#include "job/file_summary.h"
#include "model/baseline.h"

/** A file whose snapshot is still at hand. */
struct analysed_file {
    const struct file_summary *summary;
    struct study *study;
};

struct page_inputs {
    struct analysed_file focus; /* The file that is shown in detail: one of the job's. */

    const char *baseline_name; /* NULL if there is none. */
    const struct baseline *baseline;
    struct analysed_file baseline_file; /* Zeroed if it is saved statistics. */
};
