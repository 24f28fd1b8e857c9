#include "model/category.h"

const char *category_name(enum category category)
{
    static const char *const NAMES[CATEGORY_COUNT] = {
        "unknown",     "parameters", "gradients",     "optimizer_state", "activations",
        "temporaries", "inputs",     "communication", "kv_cache",        "other",
    };
    return NAMES[category];
}

enum category category_from_name(struct slice name)
{
    enum category category = CATEGORY_UNKNOWN;
    while (category < CATEGORY_COUNT && !slice_is(name, category_name(category)))
        category++;
    return category;
}

enum category largest_category(const uint64_t bytes[CATEGORY_COUNT])
{
    enum category largest = CATEGORY_UNKNOWN;
    for (enum category category = largest; category < CATEGORY_COUNT; category++)
        largest = bytes[category] > bytes[largest] ? category : largest;
    return largest;
}
