/* A job's files side by side: the worst rank, and the spread. */
#pragma once

#include "analyze/job/spread.h"
#include "report/question.h"

/** A table with a row for each member. */
void report_members(struct report *report, const struct survey *survey,
                    const struct member *members, size_t count);
/** Names the worst member, the spread, and what the worst holds beyond the median. */
void report_spread(struct report *report, const struct survey *survey, const struct spread *spread);
