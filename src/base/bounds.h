/* The limits on input. A reader that passes one stops with an error that names it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    MAX_NESTING = 200,
    MAX_NAME_BYTES = 1 << 20,
    MAX_STACK_FRAMES = 100000,

    /* What is read in one piece: a line, a name, or a list that a library decodes. */
    MAX_VALUE_BYTES = 64 << 20,
    MAX_VALUE_PARTS = 1000000,

    /* A pickle can use one long name many times. This bounds what such names add up to. */
    LONG_NAME_BYTES = 1024,
    MAX_LONG_NAME_TOTAL = 64 << 20,
};

#define DEFAULT_MAX_INPUT ((uint64_t)64 << 30)

NEVER_NULL struct error *error_too_deep(void);
NEVER_NULL struct error *error_name_too_long(void);
NEVER_NULL struct error *error_too_many_frames(void);
NEVER_NULL struct error *error_too_many_records(void);
NEVER_NULL struct error *error_value_too_large(void);
NEVER_NULL struct error *error_too_many_long_names(void);
/** "WHAT add up to 2^POWER or more" */
NEVER_NULL struct error *error_sum_too_large(const char *what, int power);
