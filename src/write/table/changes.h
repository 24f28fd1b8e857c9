/* diff: the sites that grew or shrank between two snapshots. */
#pragma once

#include "analysis/diff/difference.h"
#include "report/reports.h"

/** `names` are those of the two files. */
MUST_CHECK struct error *answer_diff(const struct inquiry *inquiry, const struct question *question,
                                     struct difference *difference, const char *const names[2]);

struct change_text {
    char text[200];
};

/** "grew by 1.5 GiB (12.0%), from 12.5 GiB to 14.0 GiB" */
struct change_text describe_change(uint64_t before, uint64_t after);

/** The first `most` changes. The table is the main one, and has the key "rows". */
void report_changes(struct report *report, const struct changes *changes, enum dimension by,
                    size_t most);
