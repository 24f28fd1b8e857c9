/* The table of a device's steps. */
#pragma once

#include "analysis/step_usage.h"
#include "write/table/report.h"

/** JSON gets every step. People get the first and last few of each loop, and the highest. */
void report_steps(struct report *report, const struct step_usages *steps);
