/* The OOMs of a snapshot, for oom and for report. */
#pragma once

#include "report/workspace.h"

/** The last `most` OOMs of the workspace's snapshot. */
MUST_CHECK struct error *report_ooms(struct report *report, struct workspace *workspace,
                                     size_t most);
