#include "model/sites.h"

#include "model/profile.h"

static bool has_stack(const struct site *site)
{
    return !slice_is(site->name, LABEL_NO_FRAMES) && !slice_is(site->name, LABEL_BEFORE_LOG);
}

const struct site *largest_site_with_stack(const struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        if (has_stack(&sites->items[i]))
            return &sites->items[i];
    }
    return NULL;
}

uint64_t bytes_without_stack(const struct sites *sites)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < sites->count; i++)
        bytes += has_stack(&sites->items[i]) ? 0 : sites->items[i].bytes;
    return bytes;
}
