/* Names a block's owner in one dimension: its site, its category, its stream and so on. */
#pragma once

#include "analysis/query.h"

#define LABEL_FREE "free"
#define LABEL_NONE "<none>"

/** Those of each device of an analysis, once they are found. */
struct device_spans {
    VEC(struct spans) list;
};

/** What is known of who a block belongs to. */
struct owner {
    uint32_t stack;
    bool is_before_log;                  /* Then `stack` is where it was freed. */
    bool is_free;                        /* Then it is nobody's, whatever stack it was left with. */
    const struct allocation *allocation; /* NULL if there was no replay. */
    int32_t device;
    uint64_t stream;
    const uint64_t *pool;
};

/** Enough for the dimensions from BY_STREAM on. */
struct owner owner_of_segment(const struct segment *segment);
struct owner owner_of_block(const struct heap *heap, const struct segment *segment,
                            const struct block *block);
struct owner owner_of_allocation(const struct replay *replay, const struct allocation *allocation);

/** For BY_CATEGORY and the dimensions after it, which need no stack. It may point into `room`. */
struct slice owner_group(const struct owner *owner, enum dimension dimension,
                         const struct device_spans *spans, struct number_text *room);

/** Names are ids that count from 0. */
struct owner_name {
    bool is_selected; /* By --focus and --ignore. */
    uint32_t name;
    /*
     * What tells its blocks apart, or NO_INDEX. For a site that is the library frame through which
     * they came, for memory older than the log the site that freed it, and otherwise the site.
     */
    uint32_t via;
};

/** It points into itself, so it must not be moved. */
struct owner_names {
    enum dimension dimension;
    struct stack_options options;
    const struct device_spans *spans;
    struct profile profile;
    struct stack_filter filter;
    uint32_t before_log, gaps;
};

/** Borrows its arguments. */
MUST_CHECK struct error *owner_names_init(struct owner_names *names,
                                          const struct stack_table *table,
                                          const struct stack_options *options,
                                          const struct device_spans *spans,
                                          enum dimension dimension);
void owner_names_deinit(struct owner_names *names);

MUST_CHECK struct error *name_owner(struct owner_names *names, struct owner owner,
                                    struct owner_name *ret);
/** The site of a stack, whatever the dimension. */
MUST_CHECK struct error *name_site(struct owner_names *names, uint32_t stack,
                                   struct owner_name *ret);

/** The same as text, which is empty for EMPTY_STACK. */
MUST_CHECK struct error *site_text(struct owner_names *names, uint32_t stack, struct slice *ret);
/** The same for one Python frame. */
MUST_CHECK struct error *frame_text(struct owner_names *names, uint32_t frame, struct slice *ret);

/** Empty for NO_INDEX. It lives as long as `names`. */
static inline struct slice owner_text(const struct owner_names *names, uint32_t name)
{
    return name == NO_INDEX ? slice_of("") : intern_key(&names->profile.texts, name);
}

static inline size_t owner_name_count(const struct owner_names *names)
{
    return intern_count(&names->profile.texts);
}
