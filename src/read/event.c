#include "read/event.h"

#include "model/category.h"
#include "read/fields.h"

/** The names that torch.profiler gives. */
static enum category category_of(struct slice name)
{
    static const char *const NAMES[CATEGORY_COUNT] = {
        [CATEGORY_PARAMETERS] = "parameter",   [CATEGORY_GRADIENTS] = "gradient",
        [CATEGORY_ACTIVATIONS] = "activation", [CATEGORY_TEMPORARIES] = "temporary",
        [CATEGORY_INPUTS] = "input",
    };
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        if (NAMES[category] && slice_is(name, NAMES[category]))
            return category;
    }
    if (slice_is(name, "autograd_detail"))
        return CATEGORY_TEMPORARIES;
    return MIN(category_from_name(name), CATEGORY_OTHER);
}

struct error *event_set_context(struct event_log *log, const struct event_context *context,
                                struct event *event)
{
    uint32_t id;
    TRY(intern_repeated(&log->contexts, KEY_OF(*context), &id));
    event->context = id & ((1U << EVENT_CONTEXT_BITS) - 1);
    return id >> EVENT_CONTEXT_BITS ? error_no_memory() : NULL;
}

static struct error *get_context(struct value_store *store, const struct fields *fields,
                                 struct event *event)
{
    struct integer stream = {0};
    struct event_context context = {.has_pool = fields->of[KEY_EVENT_POOL] != NULL};
    TRY(get_integer(fields, KEY_STREAM, OPTIONAL, &stream));
    TRY(get_pool(store, fields, KEY_EVENT_POOL, context.pool));
    context.stream = stream.bits;
    if (fields_hold(fields, KEY_LABEL, VALUE_TEXT))
        context.label = fields->of[KEY_LABEL]->id;
    return event_set_context(store->log, &context, event);
}

static struct error *get_extent(const struct fields *fields, struct event *event)
{
    bool has_extent = event->action < ACTION_OOM;
    struct integer address = {0};
    TRY(get_integer(fields, event->action == ACTION_OOM ? KEY_DEVICE_FREE : KEY_ADDR,
                    has_extent ? REQUIRED : OPTIONAL, &address));
    TRY(get_size(fields, KEY_SIZE, event->action <= ACTION_OOM ? REQUIRED : OPTIONAL,
                 &event->size));
    event->address = address.bits;

    if (event->size >= MAX_EVENT_SIZE || (has_extent && event->size > UINT64_MAX - event->address))
        return error_in_field(KEY_SIZE,
                              error_create(ERROR_INVALID, "the size is too large for any memory"));
    return NULL;
}

struct error *event_add(struct value_store *store, const struct fields *fields)
{
    struct event event = {.time_us = NO_TIME};
    TRY(check_field(fields, KEY_ACTION, REQUIRED, VALUE_TEXT));
    event.action = action_of_string(fields->of[KEY_ACTION]->id) & 0xF;

    if (event.action != ACTION_OTHER)
        TRY(get_extent(fields, &event));
    TRY(get_stack(store, fields, &event.stack));
    TRY(get_context(store, fields, &event));

    const struct value *time = fields->of[KEY_TIME];
    if (time && time->kind == VALUE_INTEGER && time->bits <= INT64_MAX)
        event.time_us = (int64_t)time->bits;

    const struct value *category = fields->of[KEY_CATEGORY];
    if (category && category->kind == VALUE_TEXT) {
        event.has_category = true;
        event.category = category_of(intern_key(&store->stacks->strings, category->id)) & 0xF;
    }
    return store->log->events.count < INT32_MAX - 1 ? VEC_PUSH(&store->log->events, event)
                                                    : error_no_memory();
}
