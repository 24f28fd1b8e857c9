/* Infers what each allocation is for, from its stack's phase and from how long it lives. */
#pragma once

#include "replay/replay.h"
#include "stacks/phase.h"

void categorize(struct replay *replay, const struct stack_phase *phases);

/** Whether any of the replay's categories is inferred, and not the file's own. */
bool categories_are_inferred(const struct replay *replay);
