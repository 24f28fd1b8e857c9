/* What a --rules file adds to the built-in rules. Zeroed rules add nothing. */
#pragma once

#include "base/intern.h"
#include "model/category.h"

struct rules {
    /* Sets of substrings: a frame whose function or file name holds one is left out. */
    struct intern_table omit_functions;
    struct intern_table omit_filenames;
    /* Sets of substrings of `path:line:function`: a stack with such a frame is of the category. */
    struct intern_table categories[CATEGORY_COUNT];
};

static inline void rules_deinit(struct rules *rules)
{
    intern_deinit(&rules->omit_functions);
    intern_deinit(&rules->omit_filenames);
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        intern_deinit(&rules->categories[i]);
}

/** Whether `text` holds any of a rule's substrings. */
static inline bool rule_matches(const struct intern_table *words, struct slice text)
{
    for (uint32_t id = 0; id < intern_count(words); id++) {
        if (slice_contains(text, intern_key(words, id).data))
            return true;
    }
    return false;
}
