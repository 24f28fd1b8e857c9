/* Warnings are errors that did not stop the work. A zeroed list is empty. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct warnings {
    VEC(struct error *) list;
};

/** Takes `warning` over, even when it fails. */
MUST_CHECK struct error *warnings_add(struct warnings *warnings, struct error *warning);
void warnings_deinit(struct warnings *warnings);
