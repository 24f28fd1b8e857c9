#include "analysis/owners.h"

#include <inttypes.h>
#include <stdio.h>

struct owner owner_of_segment(const struct segment *segment)
{
    return (struct owner){.device = segment->device, segment->stream.bits, segment->pool};
}

struct owner owner_of_block(const struct heap *heap, const struct segment *segment,
                            const struct block *block)
{
    return (struct owner){block->stack,
                          block->is_before_log,
                          block->state == BLOCK_INACTIVE,
                          block_category(heap, block),
                          segment->device,
                          segment->stream.bits,
                          segment->pool};
}

struct owner owner_of_allocation(const struct replay *replay, const struct allocation *allocation)
{
    return (struct owner){allocation_known_stack(allocation),
                          allocation->is_before_log,
                          false,
                          allocation->category,
                          replay->device,
                          allocation->stream,
                          replay_pool(replay, allocation)};
}

struct number_text owner_group(const struct owner *owner, enum dimension dimension)
{
    struct number_text name;
    if (dimension == BY_STREAM)
        snprintf(name.text, sizeof(name.text), "stream_%" PRIu64, owner->stream);
    else if (dimension == BY_DEVICE)
        snprintf(name.text, sizeof(name.text), "device_%" PRId32, owner->device);
    else if (dimension == BY_POOL)
        snprintf(name.text, sizeof(name.text), "pool_%.41s", pool_name(owner->pool).text);
    else
        stpcpy(name.text, owner->is_free ? LABEL_FREE : category_name(owner->category));
    return name;
}

struct error *owner_names_init(struct owner_names *names, const struct stack_table *table,
                               const struct stack_options *options, enum dimension dimension)
{
    *names = (struct owner_names){.dimension = dimension, .options = *options};
    names->options.frames = FRAMES_USER;
    names->options.is_for_picture = false;
    names->options.granularity = dimension_granularity(dimension);
    TRY(stack_filter_init(&names->filter, table, &names->options, &names->profile));
    TRY(intern(&names->profile.texts, slice_of(LABEL_GAPS), &names->gaps));
    return intern(&names->profile.texts, slice_of(LABEL_BEFORE_LOG), &names->before_log);
}

void owner_names_deinit(struct owner_names *names)
{
    stack_filter_deinit(&names->filter);
    profile_deinit(&names->profile);
}

struct error *name_site(struct owner_names *names, uint32_t stack, struct owner_name *ret)
{
    struct filtered_stack filtered;
    TRY(stack_filter_apply(&names->filter, stack, &filtered));

    const struct label *labels = names->profile.labels.items;
    struct id_list path = intern_key_ids(&names->profile.paths, filtered.path);
    *ret = (struct owner_name){filtered.is_selected, labels[path.ids[path.count - 1]].text,
                               filtered.has_via ? labels[filtered.via].text : NO_INDEX};
    return NULL;
}

struct error *site_text(struct owner_names *names, uint32_t stack, struct slice *ret)
{
    struct owner_name site;
    TRY(name_site(names, stack, &site));
    *ret = owner_text(names, stack == EMPTY_STACK ? NO_INDEX : site.name);
    return NULL;
}

struct error *name_owner(struct owner_names *names, struct owner owner, struct owner_name *ret)
{
    TRY(name_site(names, owner.stack, ret));
    if (owner.is_free)
        *ret = (struct owner_name){ret->is_selected, names->gaps, NO_INDEX};
    else if (owner.is_before_log)
        *ret = (struct owner_name){names->filter.selects_before_log, names->before_log,
                                   owner.stack == EMPTY_STACK ? NO_INDEX : ret->name};
    if (names->dimension < BY_CATEGORY)
        return NULL;

    ret->via = ret->name;
    return intern_repeated(&names->profile.texts,
                           slice_of(owner_group(&owner, names->dimension).text), &ret->name);
}
