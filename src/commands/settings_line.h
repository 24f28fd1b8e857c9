/* A settings string as a line for the user's shell, and what must be said with it. */
#pragma once

#include "analysis/platform.h"
#include "write/table/report.h"

/** "export PYTORCH_CUDA_ALLOC_CONF=…". `text` is a variant's. */
struct sentence settings_line(const struct platform *platform, struct slice text);
/** Sentences that each begin with a space. It may be empty. */
struct sentence settings_caveats(const struct platform *platform, bool turns_expandable_on);
/** Why expandable segments are no cure here. NULL if they may be one. */
const char *why_not_expandable(const struct platform *platform);
