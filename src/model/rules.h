/* What a --rules file adds to the built-in rules. Zeroed rules add nothing. */
#pragma once

#include "base/intern.h"

struct rules {
    /* Sets of substrings: a frame whose function or file name holds one is left out. */
    struct intern_table omit_functions;
    struct intern_table omit_filenames;
};

static inline void rules_deinit(struct rules *rules)
{
    intern_deinit(&rules->omit_functions);
    intern_deinit(&rules->omit_filenames);
}
