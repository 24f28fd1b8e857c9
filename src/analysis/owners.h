/* Names a block's owner for a table or a chart: its site, file, function, category or stream. */
#pragma once

#include "replay/replay.h"
#include "stacks/stack_filter.h"

enum dimension {
    BY_SITE,
    BY_FILE,
    BY_FUNCTION,
    BY_CATEGORY,
    BY_STREAM,
};

const char *dimension_name(enum dimension dimension);

/** What is known of who a block belongs to. */
struct owner {
    uint32_t stack;
    bool is_before_log;
    enum category category;
    uint64_t stream;
    bool is_free; /* Then it is nobody's, whatever stack it was left with. */
};

struct owner owner_of_block(const struct segment *segment, const struct block *block);
struct owner owner_of_allocation(const struct allocation *allocation);

/** Names are ids that count from 0. */
struct attributed {
    bool is_selected; /* By --focus and --ignore. */
    uint32_t name;
    /*
     * What tells its blocks apart, or NO_INDEX. For a site that is the library frame through which
     * they came, for memory older than the log the site that freed it, and otherwise the site.
     */
    uint32_t via;
    uint32_t site; /* The innermost frame of the user's code, whatever the dimension. */
};

/** It points into itself, so it must not be moved. */
struct attribution {
    enum dimension dimension;
    struct stack_options options;
    struct profile profile;
    struct stack_filter filter;
    uint32_t before_log, gaps;
    uint32_t categories[CATEGORY_COUNT];
};

/** Borrows its arguments. Call attribution_deinit() even if this fails. */
MUST_CHECK struct error *attribution_init(struct attribution *attribution,
                                          const struct stack_table *table,
                                          const struct stack_options *options,
                                          enum dimension dimension);
void attribution_deinit(struct attribution *attribution);

MUST_CHECK struct error *attribute(struct attribution *attribution, struct owner owner,
                                   struct attributed *ret);

static inline struct slice attribution_text(const struct attribution *attribution, uint32_t name)
{
    return intern_key(&attribution->profile.texts, name);
}

static inline size_t attribution_name_count(const struct attribution *attribution)
{
    return intern_count(&attribution->profile.texts);
}
