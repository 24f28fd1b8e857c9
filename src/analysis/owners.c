#include "analysis/owners.h"

#include <inttypes.h>
#include <stdio.h>

const char *dimension_name(enum dimension dimension)
{
    static const char *const NAMES[] = {"site", "file", "function", "category", "stream"};
    return NAMES[dimension];
}

struct owner owner_of_block(const struct segment *segment, const struct block *block)
{
    return (struct owner){block->stack, block->is_before_log, block->category, segment->stream.bits,
                          block->state == BLOCK_INACTIVE};
}

struct owner owner_of_allocation(const struct allocation *allocation)
{
    return (struct owner){allocation->stack, allocation->is_before_log, allocation->category,
                          allocation->stream, false};
}

static struct error *add_name(struct attribution *attribution, const char *text, uint32_t *ret)
{
    return intern(&attribution->profile.texts, slice_of(text), ret);
}

struct error *attribution_init(struct attribution *attribution, const struct stack_table *table,
                               const struct stack_options *options, enum dimension dimension)
{
    *attribution = (struct attribution){.dimension = dimension, .options = *options};
    attribution->options.frames = FRAMES_USER;
    attribution->options.is_for_picture = false;
    attribution->options.granularity = dimension == BY_FILE       ? GRANULARITY_FILE
                                       : dimension == BY_FUNCTION ? GRANULARITY_FUNCTION
                                                                  : GRANULARITY_LINE;
    TRY(stack_filter_init(&attribution->filter, table, &attribution->options,
                          &attribution->profile));

    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        TRY(add_name(attribution, category_name(category), &attribution->categories[category]));
    TRY(add_name(attribution, LABEL_GAPS, &attribution->gaps));
    return add_name(attribution, LABEL_BEFORE_LOG, &attribution->before_log);
}

void attribution_deinit(struct attribution *attribution)
{
    stack_filter_deinit(&attribution->filter);
    profile_deinit(&attribution->profile);
}

struct error *attribute(struct attribution *attribution, struct owner owner, struct attributed *ret)
{
    const struct profile *profile = &attribution->profile;
    struct filtered_stack stack;
    TRY(stack_filter_apply(&attribution->filter, owner.stack, &stack));

    struct id_list path = intern_key_ids(&profile->paths, stack.path);
    uint32_t site = profile->labels.items[path.ids[path.count - 1]].text;
    *ret =
        (struct attributed){stack.is_selected, site,
                            stack.has_via ? profile->labels.items[stack.via].text : NO_INDEX, site};

    if (owner.is_free) {
        ret->name = attribution->gaps;
        ret->via = NO_INDEX;
    } else if (owner.is_before_log) {
        ret->is_selected = attribution->filter.selects_before_log;
        ret->name = attribution->before_log;
        ret->via = owner.stack == EMPTY_STACK ? NO_INDEX : site;
    }
    if (attribution->dimension < BY_CATEGORY)
        return NULL;

    ret->via = ret->name;
    if (attribution->dimension == BY_CATEGORY) {
        ret->name = attribution->categories[owner.category];
        return NULL;
    }

    char stream[32];
    snprintf(stream, sizeof(stream), "stream_%" PRIu64, owner.stream);
    return add_name(attribution, stream, &ret->name);
}
