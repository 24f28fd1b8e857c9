/* The table of the sites that grew or shrank. */
#pragma once

#include "analysis/diff/changes.h"
#include "analysis/query.h"
#include "write/table/report.h"

struct change_text {
    char text[256];
};

/** "grew by 1.5 GiB (12.0%), from 12.5 GiB to 14.0 GiB", as prose. */
struct change_text describe_change(uint64_t before, uint64_t after);

/** The first `most` changes. The table is the main one, and has the key "rows". */
void report_changes(struct report *report, const struct changes *changes, enum dimension by,
                    size_t most);
