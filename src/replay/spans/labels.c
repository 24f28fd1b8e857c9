/* The labels of allocations: the `user_metadata` of their alloc and `annotate` events. */
#include "base/buffer.h"
#include "replay/spans/finder.h"

enum {
    LONGEST_LABEL = 1000 /* Later notes on the same allocation are left out. */
};

struct labeller {
    struct spans *spans;
    struct intern_table addresses;
    VEC(uint32_t) holders; /* By address: the allocation that has it now. */
    struct buffer text;
};

static void labeller_deinit(struct labeller *labeller)
{
    intern_deinit(&labeller->addresses);
    VEC_DEINIT(&labeller->holders);
    buffer_deinit(&labeller->text);
}

static bool has_labels(const struct event_log *log)
{
    for (uint32_t id = 0; id < intern_count(&log->contexts); id++) {
        const struct event_context *context = (const void *)intern_key(&log->contexts, id).data;
        if (context->label != EMPTY_STRING)
            return true;
    }
    return false;
}

static struct error *set_holder(struct labeller *labeller, uint32_t allocation)
{
    uint32_t id;
    TRY(intern(&labeller->addresses,
               KEY_OF(labeller->spans->replay->allocations.items[allocation].address), &id));
    if (id == labeller->holders.count)
        return VEC_PUSH(&labeller->holders, allocation);
    labeller->holders.items[id] = allocation;
    return NULL;
}

static struct error *add_label(struct labeller *labeller, const struct event *event)
{
    struct spans *spans = labeller->spans;
    const struct snapshot *snapshot = spans->replay->snapshot;
    struct slice added = snapshot_string(snapshot, event_context(&snapshot->log, event)->label);
    uint32_t address;
    if (!added.length || !labeller->holders.count ||
        !intern_find(&labeller->addresses, KEY_OF(event->address), &address))
        return NULL;

    uint32_t *label = &spans->label_of[labeller->holders.items[address]];
    struct slice text = intern_key(&spans->labels, *label);
    if (text.length > LONGEST_LABEL)
        return NULL;

    buffer_truncate(&labeller->text, 0);
    buffer_add(&labeller->text, text);
    buffer_add_text(&labeller->text, text.length ? ", " : "");
    buffer_add(&labeller->text, added);
    TRY(buffer_finish(&labeller->text, &text));
    return intern_repeated(&spans->labels, text, label);
}

struct error *find_labels(struct spans *spans)
{
    const struct replay *replay = spans->replay;
    if (!has_labels(&replay->snapshot->log))
        return NULL;

    uint32_t no_label;
    TRY(intern(&spans->labels, slice_of(""), &no_label));
    TRY(ALLOCATE(&spans->label_of, replay->allocations.count));

    CLEANUP(labeller_deinit) struct labeller labeller = {.spans = spans};
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        if (replay->allocations.items[i].born == LOG_START)
            TRY(set_holder(&labeller, i));
    }
    for (int32_t i = replay->first_real_event; i < replay->event_count; i++) {
        const struct event *event = &replay->events[i];
        if (event->action == ACTION_ALLOC)
            TRY(set_holder(&labeller, replay->allocation_of_event[i]));
        if (event->action == ACTION_ALLOC || event->action == ACTION_ANNOTATE)
            TRY(add_label(&labeller, event));
    }
    return NULL;
}
