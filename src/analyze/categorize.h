/* Infers what each allocation is for, from its stack's purpose and from how long it lives. */
#pragma once

#include "analyze/purpose.h"
#include "analyze/replay/replay.h"

/** Also sets the category of the device's blocks in `final`, the snapshot's heap. */
void categorize(struct replay *replay, const struct stack_purpose *purposes, struct heap *final);

/** Whether any of the replay's categories is inferred, and not the file's own. */
bool categories_are_inferred(const struct replay *replay);
