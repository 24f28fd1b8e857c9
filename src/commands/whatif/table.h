/* The table of the simulator's runs, for whatif and for report. */
#pragma once

#include "analysis/whatif/whatif.h"
#include "write/table/report.h"

/** What was run, and how each run went. `has_capacity` is whether the user gave the capacity. */
void report_whatif_runs(struct report *report, const struct whatif *whatif, bool has_capacity);
/** What the figures cannot tell, and how well the simulator repeats the log. */
void say_whatif_caveats(struct report *report, const struct whatif *whatif);
