/* Warnings are errors that did not stop the work. A zeroed list is empty. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct warnings {
    VEC(struct error *) list;
};

/** Takes `warning` over, even when it fails. */
MUST_CHECK struct error *warnings_add(struct warnings *warnings, struct error *warning);
/** Adds a copy of each of `others`, with the name of the file that it is about. */
MUST_CHECK struct error *warnings_adopt(struct warnings *warnings, const struct warnings *others,
                                        const char *file);
void warnings_deinit(struct warnings *warnings);
