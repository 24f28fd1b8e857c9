/* The cures that follow from an OOM's cause. Allocator settings are left to the simulator. */
#pragma once

#include "analysis/oom.h"
#include "commands/oom/advice.h"

/** Call it after any line on a setting has been added. */
void advise_on_cause(struct advice *advice, const struct oom *oom);
