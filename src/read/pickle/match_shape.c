#include "read/event.h"
#include "read/pickle/event_shape.h"
#include "read/pickle/shortcut.h"

enum {
    /* Room is made for this many events at once, so that no single one can fail for lack of it. */
    BATCH_EVENTS = 256,
    MAX_PUTS = MAX_SHAPE_PARTS + 1, /* A list of frames can have two. */
    USUAL_EVENT_BYTES = 64,
    MOST_RESERVED_EVENTS = 4 << 20,
};

/** An event being read. The machine's counts change only once it is whole. */
struct match {
    struct shortcut cut;
    uint32_t *memo;
    size_t memo_count;
    struct event *event;
    uint32_t event_id;
    uint64_t stream;
    size_t most_bytes; /* That the event can have, apart from its frames. */
    words differences; /* From the fixed bytes. */
};

/** A difference is only noted. Any bytes are safe to go on with, and a branch for each costs more.
 */
static inline void take_fixed(struct match *match, const struct shape_part *part)
{
    words input;
    memcpy(&input, match->cut.at, sizeof(input));
    match->differences |= (input & part->mask) ^ part->fixed;
    match->cut.at += part->length;
}

static inline bool take_put_of(struct match *match, uint32_t handle)
{
    if (!take_put(&match->cut, match->memo_count))
        return false;
    match->memo[match->memo_count++] = handle;
    return true;
}

static inline bool take_action(struct match *match)
{
    uint32_t handle;
    if (!take_fetch(&match->cut, match->memo_count, &handle) || handle_tag(handle) != VALUE_TEXT)
        return false;

    enum action action = action_of_string(handle_id(handle));
    match->event->action = action & 0xF;
    return action < ACTION_OOM;
}

/** Where the next opcode begins then does not depend on the input, so the processor can run ahead.
 */
static inline bool take_usual_natural(struct shortcut *cut, const struct number_form *form,
                                      uint64_t *ret)
{
    if ((load_little_endian(cut->at, 2) & form->header_mask) != form->header)
        return take_natural(cut, ret);
    *ret = load_little_endian(cut->at + form->header_bytes, 8) & form->mask;
    cut->at += form->bytes;
    return !(*ret & form->sign);
}

static inline bool take_time(struct match *match, const struct number_form *form)
{
    uint64_t time_us;
    if (!take_usual_natural(&match->cut, form, &time_us))
        return false;
    match->event->time_us = (int64_t)time_us;
    return true;
}

static inline bool take_stack(struct match *match)
{
    struct shortcut *cut = &match->cut;
    uint32_t handle = handle_of(VALUE_LIST, 0);
    if (*cut->at != OP_EMPTY_LIST) {
        if (!take_fetch(cut, match->memo_count, &handle))
            return false;
        match->event->stack = handle_tag(handle) == VALUE_STACK ? handle_id(handle) : EMPTY_STACK;
        return handle_tag(handle) == VALUE_STACK || handle_tag(handle) == VALUE_LIST;
    }

    cut->at++;
    bool is_memoised = take_put(cut, match->memo_count);
    match->event->stack = EMPTY_STACK;
    if (*cut->at == OP_MARK) {
        if (!take_frames(cut, &match->event->stack) || match->event->stack > MAX_HANDLE_ID ||
            !has_ahead(cut, match->most_bytes))
            return false;
        handle = handle_of(VALUE_STACK, match->event->stack);
    }
    match->memo[match->memo_count] = handle;
    match->memo_count += is_memoised;
    take_put_of(match, handle);
    return true;
}

ALWAYS_INLINE static bool take_gap(struct match *match, const struct shape_part *part, enum gap gap)
{
    switch (gap) {
    case GAP_PUT:
        return take_put_of(match, part->handle);
    case GAP_PUT_OF_EVENT:
        return take_put_of(match, handle_of(VALUE_EVENTS, match->event_id));
    case GAP_ACTION:
        return take_action(match);
    case GAP_ADDRESS:
        return take_usual_natural(&match->cut, &part->form, &match->event->address);
    case GAP_SIZE:
        return take_natural(&match->cut, &match->event->size) &&
               match->event->size < MAX_EVENT_SIZE;
    case GAP_STREAM:
        return take_usual_natural(&match->cut, &part->form, &match->stream);
    case GAP_TIME:
        return take_time(match, &part->form);
    case GAP_FRAMES:
        return take_stack(match);
    default:
        return true;
    }
}

/** Takes the next part if it has that gap. False only if the input then differs. */
ALWAYS_INLINE static bool take_part(struct match *match, const struct shape_part **part,
                                    enum gap gap)
{
    if ((*part)->gap != gap)
        return true;
    const struct shape_part *next = (*part)++;
    take_fixed(match, next);
    return take_gap(match, next, gap);
}

/** Any order of keys will do, but PyTorch's takes one round, and so no jump is hard to predict. */
static inline bool take_event(struct match *match, const struct event_shape *shape)
{
    if (!has_ahead(&match->cut, match->most_bytes))
        return false;
    *match->event = shape->event;
    match->stream = shape->context.stream;

    const struct shape_part *part = shape->parts;
    while (part->gap != GAP_END) {
        if (!(take_part(match, &part, GAP_PUT_OF_EVENT) && take_part(match, &part, GAP_ACTION) &&
              take_part(match, &part, GAP_ADDRESS) && take_part(match, &part, GAP_SIZE) &&
              take_part(match, &part, GAP_STREAM) && take_part(match, &part, GAP_TIME) &&
              take_part(match, &part, GAP_PUT) && take_part(match, &part, GAP_NONE) &&
              take_part(match, &part, GAP_FRAMES)))
            return false;
    }
    take_fixed(match, part);
    return !(match->differences[0] | match->differences[1]) && follows_whole_dict(&match->cut);
}

static struct error *change_stream(struct event_log *log, struct event_shape *shape,
                                   uint64_t stream)
{
    shape->context.stream = stream;
    return event_set_context(log, &shape->context, &shape->event);
}

/** Takes up to a batch of events of one shape. `ret` is their number. */
static struct error *take_batch(struct event_shape *shape, struct machine *machine,
                                struct source *in, size_t *ret)
{
    struct event_log *log = machine->store->log;
    TRY(VEC_RESERVE(&log->events, BATCH_EVENTS));
    TRY(VEC_RESERVE(&machine->stack, BATCH_EVENTS));
    TRY(VEC_RESERVE(&machine->memo, (size_t)BATCH_EVENTS * MAX_PUTS));

    struct match match = {{machine, in->at, in->end},
                          machine->memo.items,
                          machine->memo.count,
                          .event = log->events.items + log->events.count,
                          .event_id = (uint32_t)log->events.count,
                          .most_bytes = shape->part_count * LOOKAHEAD};
    size_t count = 0;
    for (; count < BATCH_EVENTS && take_event(&match, shape); count++, match.event++) {
        if (match.stream != shape->context.stream) {
            TRY(change_stream(log, shape, match.stream));
            match.event->context = shape->event.context;
        }
        machine->stack.items[machine->stack.count + count] =
            (struct value){.kind = VALUE_EVENTS, .count = 1, .id = match.event_id++};
        machine->memo.count = match.memo_count;
        in->at = match.cut.at;
    }

    machine->memo_used = machine->memo.count;
    machine->stack.count += count;
    log->events.count += count;
    *ret = count;
    return NULL;
}

/** A log that grows is moved, and loses its huge pages. Room that stays unused takes no memory. */
static struct error *reserve_for_file(struct machine *machine, const struct source *in)
{
    uint64_t events = MIN(in->file_size / USUAL_EVENT_BYTES, (uint64_t)MOST_RESERVED_EVENTS);
    if (machine->store->log->events.capacity >= events)
        return NULL;
    return VEC_RESERVE(&machine->store->log->events, (size_t)events);
}

struct error *take_shaped_events(struct event_shapes *shapes, struct machine *machine,
                                 struct source *in, bool *ret)
{
    size_t shape_count = MIN(shapes->learnt_count, (size_t)MAX_SHAPES), count = 0;
    *ret = false;
    if (!shape_count || shapes->replaced_slots != machine->replaced_slots ||
        machine->store->log->events.count > MAX_HANDLE_ID - BATCH_EVENTS)
        return NULL;

    TRY(reserve_for_file(machine, in));
    for (size_t tried = 0; tried < shape_count && !count; tried++) {
        TRY(take_batch(&shapes->items[shapes->latest], machine, in, &count));
        shapes->latest = count ? shapes->latest : (shapes->latest + 1) % shape_count;
    }
    *ret = count > 0;
    return NULL;
}
