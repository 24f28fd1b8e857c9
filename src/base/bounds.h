/* The limits on input. A reader that meets one refuses at once and names it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    MAX_NESTING = 200,
    MAX_NAME_BYTES = 1 << 20,
    MAX_STACK_FRAMES = 100000,
};

#define DEFAULT_MAX_INPUT ((uint64_t)64 << 30)

NEVER_NULL struct error *error_too_deep(void);
NEVER_NULL struct error *error_name_too_long(void);
NEVER_NULL struct error *error_too_many_frames(void);
NEVER_NULL struct error *error_too_many_records(void);
