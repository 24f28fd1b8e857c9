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
                          block_allocation(heap, block),
                          segment->device,
                          segment->stream.bits,
                          segment->pool};
}

struct owner owner_of_allocation(const struct replay *replay, const struct allocation *allocation)
{
    return (struct owner){allocation_known_stack(allocation),
                          allocation->is_before_log,
                          false,
                          allocation,
                          replay->device,
                          allocation->stream,
                          replay_pool(replay, allocation)};
}

static struct slice segment_group(const struct owner *owner, enum dimension dimension,
                                  struct number_text *room)
{
    if (dimension == BY_STREAM)
        snprintf(room->text, sizeof(room->text), "stream_%" PRIu64, owner->stream);
    else if (dimension == BY_DEVICE)
        snprintf(room->text, sizeof(room->text), "device_%" PRId32, owner->device);
    else
        snprintf(room->text, sizeof(room->text), "pool_%.41s", pool_name(owner->pool).text);
    return slice_of(room->text);
}

/** Empty if the allocation has none. */
static struct slice span_group(const struct spans *spans, const struct allocation *allocation,
                               enum dimension dimension, struct number_text *room)
{
    if (dimension == BY_ANNOTATION)
        return allocation_annotation(spans, allocation);
    if (dimension == BY_LABEL)
        return allocation_label(spans, allocation);

    uint32_t step = allocation_step(spans, allocation);
    snprintf(room->text, sizeof(room->text), "step_%" PRIu32, step);
    return slice_of(step == NO_INDEX ? "" : room->text);
}

struct slice owner_group(const struct owner *owner, enum dimension dimension,
                         const struct device_spans *spans, struct number_text *room)
{
    const struct allocation *allocation = owner->allocation;
    if (dimension >= BY_STREAM)
        return segment_group(owner, dimension, room);
    if (owner->is_free)
        return slice_of(LABEL_FREE);
    if (dimension == BY_CATEGORY)
        return slice_of(category_name(allocation ? allocation->category : CATEGORY_UNKNOWN));
    if (dimension == BY_PHASE)
        return slice_of(phase_name(allocation ? allocation->phase : PHASE_UNKNOWN));

    struct slice name = slice_of("");
    for (size_t i = 0; allocation && i < spans->list.count; i++) {
        if (spans->list.items[i].replay->device == owner->device)
            name = span_group(&spans->list.items[i], allocation, dimension, room);
    }
    if (name.length)
        return name;
    return slice_of(allocation && allocation->is_logged ? LABEL_NONE : LABEL_BEFORE_LOG);
}

struct error *owner_names_init(struct owner_names *names, const struct stack_table *table,
                               const struct stack_options *options,
                               const struct device_spans *spans, enum dimension dimension)
{
    *names = (struct owner_names){.dimension = dimension, .options = *options, .spans = spans};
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

struct error *frame_text(struct owner_names *names, uint32_t frame, struct slice *ret)
{
    uint32_t label;
    TRY(stack_filter_label_frame(&names->filter, frame, &label));
    *ret = profile_label_text(&names->profile, label);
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

    struct number_text room;
    ret->via = owner.is_free ? NO_INDEX : ret->name;
    return intern_repeated(&names->profile.texts,
                           owner_group(&owner, names->dimension, names->spans, &room), &ret->name);
}
