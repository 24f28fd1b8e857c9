/* How each site's bytes differ between two lists of sites. */
#pragma once

#include "model/sites.h"
#include "stacks/line_mapping.h"

/** It borrows from both lists and from the line mapping. */
struct change {
    struct slice name;
    const struct site *before, *after; /* NULL where it is not listed. */
    int64_t delta;
    bool is_lower_bound; /* One list was cut short, so the real change may be larger. */
    struct slice via;    /* The library frame that changed most in the same way; may be empty. */
};

struct changes {
    VEC(struct change) list; /* Largest first, either way. None is 0. */
    uint64_t before, after;
    struct arena arena;
};

void changes_deinit(struct changes *changes);

/** For lists that name their files alike. `ret` must be zeroed. */
MUST_CHECK struct error *find_changes(const struct sites *before, const struct sites *after,
                                      const struct line_mapping *mapping, struct changes *ret);

/**
 * The same for any two lists, of which `after` has its paths. If `mapping` is not NULL, the code
 * may have changed, and this also finds the lines that moved.
 */
MUST_CHECK struct error *compare_sites(const struct sites *before, const struct sites *after,
                                       struct line_mapping *mapping, struct changes *ret);

static inline bool change_has_moved(const struct change *change)
{
    return change->before && change->after &&
           slice_compare(change->before->name, change->after->name);
}
