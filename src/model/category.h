/* What memory is for. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

enum category {
    CATEGORY_UNKNOWN, /* No evidence supports any other. */
    CATEGORY_PARAMETERS,
    CATEGORY_GRADIENTS,
    CATEGORY_OPTIMIZER_STATE,
    CATEGORY_ACTIVATIONS,
    CATEGORY_TEMPORARIES,
    CATEGORY_INPUTS,
    CATEGORY_COMMUNICATION,
    CATEGORY_KV_CACHE,
    CATEGORY_OTHER,
    CATEGORY_COUNT,
};

const char *category_name(enum category category);
/** CATEGORY_COUNT if there is none of that name. */
enum category category_from_name(struct slice name);
enum category largest_category(const uint64_t bytes[CATEGORY_COUNT]);
