/* Infers what each allocation is for, from its stack, its phase, its size and how long it lives. */
#pragma once

#include "replay/spans/spans.h"

MUST_CHECK struct error *categorize(struct replay *replay, const struct spans *spans);

/** Whether any of the replay's categories is inferred, and not the file's own. */
bool categories_are_inferred(const struct replay *replay);
