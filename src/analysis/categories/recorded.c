/* The categories that the job itself recorded. They overrule what was inferred. */
#include "analysis/categories/evidence.h"

/** A recorded list, with the moment of the log that it is of. */
struct listed_moment {
    int32_t event;
    struct intern_table addresses;
    VEC(uint8_t) categories; /* By the id of the address. */
    unsigned kinds;          /* A bit for each category that it has. */
};

static void listed_moment_deinit(struct listed_moment *moment)
{
    intern_deinit(&moment->addresses);
    VEC_DEINIT(&moment->categories);
}

/** Where tensors share a block, the first one names it. */
static struct error *index_list(const struct recording *recording, const struct tensor_list *list,
                                struct listed_moment *moment)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct recorded_tensor *tensor = &recording->tensors.items[list->first + i];
        uint32_t id;
        TRY(intern(&moment->addresses, KEY_OF(tensor->address), &id));
        if (id == moment->categories.count)
            TRY(VEC_PUSH(&moment->categories, (uint8_t)tensor->category));
        moment->kinds |= BIT(tensor->category);
    }
    return NULL;
}

static bool is_live(const struct listed_moment *moment, const struct allocation *allocation)
{
    return allocation->born <= moment->event && moment->event < allocation->released;
}

static enum category listed_category(const struct listed_moment *moment,
                                     const struct allocation *allocation)
{
    uint32_t id;
    return intern_find(&moment->addresses, KEY_OF(allocation->address), &id)
               ? moment->categories.items[id]
               : CATEGORY_UNKNOWN;
}

/** The clocks of the job and the log can differ, and gradients are freed just after a step. */
static bool has_listed_gradients(const struct replay *replay, const struct listed_moment *moment)
{
    size_t listed = 0, found = 0;
    for (size_t i = 0; i < moment->categories.count; i++)
        listed += moment->categories.items[i] == CATEGORY_GRADIENTS;
    for (size_t i = 0; listed && i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        found += is_live(moment, allocation) &&
                 listed_category(moment, allocation) == CATEGORY_GRADIENTS;
    }
    return found >= listed - listed / 10;
}

/** A gradient can be on its way to its parameter, and so is not ruled out by a list. */
static void rule_out(const struct listed_moment *moment, struct allocation *allocation)
{
    enum category inferred = allocation->category;
    if (!(moment->kinds & BIT(inferred)) || inferred == CATEGORY_GRADIENTS)
        return;

    bool is_in_step = allocation->phase == PHASE_OPTIMIZER && allocation->released != NEVER;
    set_category(allocation, is_in_step ? CATEGORY_TEMPORARIES : CATEGORY_OTHER);
}

static struct error *apply_list(struct replay *replay, const struct tensor_list *list)
{
    bool is_at_dump = list->time_us == AT_DUMP;
    if (!is_at_dump &&
        (!replay->has_times || list->time_us < replay->events[replay->first_real_event].time_us))
        return NULL;

    CLEANUP(listed_moment_deinit)
    struct listed_moment moment = {
        .event = is_at_dump ? replay->event_count : replay_event_after(replay, list->time_us) - 1};
    TRY(index_list(&replay->snapshot->recording, list, &moment));
    if (!list->count || (!is_at_dump && !has_listed_gradients(replay, &moment)))
        return NULL;

    for (size_t i = 0; i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (!is_live(&moment, allocation))
            continue;

        enum category listed = listed_category(&moment, allocation);
        if (listed == CATEGORY_UNKNOWN) {
            rule_out(&moment, allocation);
            continue;
        }
        allocation->category = (uint8_t)listed;
        allocation->has_own_category = true;
        replay->has_recorded_categories = true;
    }
    return NULL;
}

struct error *apply_recorded_categories(struct replay *replay)
{
    const struct recording *recording = &replay->snapshot->recording;
    for (size_t i = 0; i < recording->lists.count; i++) {
        if (recording->lists.items[i].device == replay->device)
            TRY(apply_list(replay, &recording->lists.items[i]));
    }
    return NULL;
}
