#include "read/pickle/event_shape.h"
#include "read/pickle/opcodes.h"

/** A shape being built, whose last part is still open. Its functions return false to give up. */
struct draft {
    struct event_shape shape;
    unsigned gaps; /* A bit for each kind that it has. */
};

static bool end_part(struct draft *draft, enum gap gap, uint32_t handle)
{
    struct shape_part *part = &draft->shape.parts[draft->shape.part_count++];
    part->gap = (uint8_t)gap;
    part->handle = handle;

    bool is_repeat = gap > GAP_PUT && draft->gaps & BIT(gap);
    draft->gaps |= BIT(gap);
    return !is_repeat && draft->shape.part_count < MAX_SHAPE_PARTS;
}

static bool add_fixed(struct draft *draft, const uint8_t *at, const uint8_t *end)
{
    for (; at < end; at++) {
        struct shape_part *part = &draft->shape.parts[draft->shape.part_count];
        if (part->length == sizeof(part->fixed) && !end_part(draft, GAP_NONE, 0))
            return false;

        part = &draft->shape.parts[draft->shape.part_count];
        ((uint8_t *)&part->fixed)[part->length] = *at;
        ((uint8_t *)&part->mask)[part->length++] = UINT8_MAX;
    }
    return true;
}

/** Where the put into `slot` begins, if the bytes end with it; or else NULL. */
static const uint8_t *find_last_put(const uint8_t *at, const uint8_t *end, size_t slot)
{
    bool is_numbered =
        end - at > 5 && end[-5] == OP_LONG_BINPUT && load_little_endian(end - 4, 4) == slot;
    bool is_memoize = end[-1] == OP_MEMOIZE;
    return is_numbered == is_memoize ? NULL : end - (is_numbered ? 5 : 1);
}

/** An item that every event of the shape has. It may store itself in the memo, but nothing else. */
static bool add_fixed_item(struct draft *draft, const struct machine *machine,
                           const struct value *item, const struct item_start *start)
{
    size_t slot = start[0].memo_count, put_count = start[1].memo_count - slot;
    if (!put_count)
        return add_fixed(draft, start[0].at, start[1].at);

    const uint8_t *put = find_last_put(start[0].at, start[1].at, slot);
    uint32_t handle = machine->memo.items[slot];
    return put_count == 1 && put && item->kind != VALUE_STACK && handle_is_whole_value(handle) &&
           add_fixed(draft, start[0].at, put) && end_part(draft, GAP_PUT, handle);
}

static enum gap gap_of(const struct value *key)
{
    static const enum gap GAPS[KEY_COUNT] = {
        [KEY_ACTION] = GAP_ACTION, [KEY_ADDR] = GAP_ADDRESS, [KEY_SIZE] = GAP_SIZE,
        [KEY_STREAM] = GAP_STREAM, [KEY_TIME] = GAP_TIME,    [KEY_FRAMES] = GAP_FRAMES};
    return key->kind == VALUE_TEXT && key->id < KEY_COUNT ? GAPS[key->id] : GAP_NONE;
}

static struct number_form form_of(const struct value *value, const struct item_start *start)
{
    size_t header_bytes = *start[0].at == OP_LONG1 ? 2 : 1;
    size_t bytes = (size_t)(start[1].at - start[0].at) - header_bytes;
    if (value->kind != VALUE_INTEGER)
        return (struct number_form){.header = 1}; /* It matches nothing. */

    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    bool is_signed = header_bytes == 2 || bytes == 4;
    return (struct number_form){(uint16_t)load_little_endian(start[0].at, header_bytes),
                                header_bytes == 2 ? UINT16_MAX : UINT8_MAX,
                                (uint8_t)header_bytes,
                                (uint8_t)(header_bytes + bytes),
                                mask,
                                is_signed ? mask / 2 + 1 : 0};
}

static bool add_member(struct draft *draft, const struct machine *machine,
                       const struct value *member, const struct item_start *start)
{
    enum gap gap = gap_of(&member[0]);

    /* Forward lines are joined to the stack, and an action that is spelt out is not fetched. */
    bool is_spelt_out = gap == GAP_ACTION && *start[1].at == OP_SHORT_BINUNICODE;
    if (member[1].kind == VALUE_TRACEBACK || is_spelt_out ||
        !add_fixed_item(draft, machine, &member[0], &start[0]))
        return false;
    if (!gap)
        return add_fixed_item(draft, machine, &member[1], &start[1]);

    draft->shape.parts[draft->shape.part_count].form = form_of(&member[1], &start[1]);
    return end_part(draft, gap, 0);
}

static bool add_dict(struct draft *draft, const struct machine *machine,
                     const struct dict_bytes *dict)
{
    const uint8_t *mark = dict->starts[0].at - 1, *setitems = dict->starts[dict->count].at;
    bool is_memoised = mark > dict->first + 1;
    if (!add_fixed(draft, dict->first, dict->first + 1) ||
        (is_memoised && !end_part(draft, GAP_PUT_OF_EVENT, 0)) || !add_fixed(draft, mark, mark + 1))
        return false;

    for (size_t i = 0; i < dict->count; i += 2) {
        if (!add_member(draft, machine, &dict->items[i], &dict->starts[i]))
            return false;
    }
    return add_fixed(draft, setitems, setitems + 1) && end_part(draft, GAP_END, 0);
}

void learn_event_shape(struct event_shapes *shapes, const struct machine *machine,
                       const struct dict_bytes *dict)
{
    const struct event_log *log = machine->store->log;
    const struct event *event = &VEC_LAST(&log->events);
    if (event->action >= ACTION_OOM)
        return;

    struct draft draft = {.shape = {.event = *event, .context = *event_context(log, event)}};
    if (!add_dict(&draft, machine, dict))
        return;

    if (shapes->replaced_slots != machine->replaced_slots)
        shapes->learnt_count = 0;
    shapes->replaced_slots = machine->replaced_slots;
    shapes->latest = shapes->learnt_count++ % MAX_SHAPES;
    shapes->items[shapes->latest] = draft.shape;
}
