/* Warnings are errors that did not stop the work. A zeroed list is empty. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct warnings {
    VEC(struct error *) list;
};

/** Takes `warning` over, even when it fails. */
MUST_CHECK struct error *warnings_add(struct warnings *warnings, struct error *warning);
/* The text of each is "CAUSE; ADVICE". A note is of no fault, only of what is easy to misread. */
#define ADD_NOTE(warnings, ...) warnings_add(warnings, error_create(ERROR_NOTE, __VA_ARGS__))
#define ADD_WARNING(warnings, ...) warnings_add(warnings, error_create(ERROR_INVALID, __VA_ARGS__))

/** Adds a copy of each of `others`, with the name of the file that it is about. */
MUST_CHECK struct error *warnings_adopt(struct warnings *warnings, const struct warnings *others,
                                        const char *file);
void warnings_deinit(struct warnings *warnings);
