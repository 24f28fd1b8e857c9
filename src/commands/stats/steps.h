/* The table of a device's steps. */
#pragma once

#include "analysis/step_usage.h"
#include "write/table/report.h"

enum {
    USUAL_STEP_ROWS = 12
};

/**
 * JSON gets every step, and so do people up to `most`. Of more, they get a quarter of `most` from
 * each end of the log, the highest, and the ends of loops until `most` are shown.
 */
void report_steps(struct report *report, const struct step_usages *steps, size_t most);
