/* The parts of the commands' reports that `report` puts on its page too. */
#pragma once

#include "analyze/job/job_leaks.h"
#include "analyze/job/spread.h"
#include "report/parts.h"

/** The last `most` OOMs of the workspace's snapshot. */
MUST_CHECK struct error *report_ooms(struct report *report, struct workspace *workspace,
                                     size_t most);

/** No cell if the file has no segments to tell it from. */
struct cell fragmentation_cell(const struct device_digest *device, const struct heap_usage *usage);
void report_categories(struct report *report, const struct device_digest *device);
/** One sentence on the free memory. */
void say_free_memory(struct report *report, const char *moment, const struct heap_usage *usage);

/** A table with a row for each member. */
void report_members(struct report *report, const struct survey *survey,
                    const struct member *members, size_t count);
/** Names the worst member, the spread, and what the worst holds beyond the median. */
void report_spread(struct report *report, const struct survey *survey, const struct spread *spread);

/** The first `most` changes. The table is the main one, and has the key "rows". */
void report_changes(struct report *report, const struct changes *changes, enum dimension by,
                    size_t most);

enum series_rule series_rule_of(const struct question *question);
/** "FILE:LINE:NAME keeps growing, by 1 MiB a step", and where. */
struct sentence describe_growing_site(const struct survey *survey, const struct growing_site *site);

void report_log_leaks(struct report *report, const struct digest *digest,
                      const struct question *question);
/** People see at most `most_rows` of any table but the suspects', which -n bounds. */
void report_job_leaks(struct report *report, const struct survey *survey,
                      const struct job_leaks *leaks, const struct question *question,
                      size_t most_rows);
/** Innermost first. */
void report_leak_stack(struct report *report, const struct leak *leak);

enum {
    DEFAULT_LEAK_ROWS = 20
};
