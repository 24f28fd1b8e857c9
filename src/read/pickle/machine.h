/*
 * The state of a pickle being read: its stack, marks and memo. It holds values only. Classes and
 * calls become inert VALUE_OBJECTs, so nothing is ever imported or run.
 *
 * A list or dict is "open" while it may still be filled. It is "closed", and so immutable, when
 * it is put into something else or fetched from the memo, and its storage is then used again. Only
 * a cycle can add to a container after that, and cycles are refused.
 */
#pragma once

#include "read/containers.h"
#include "read/stack_cache.h"

/*
 * A memo handle is a tag in its low bits and an id above them. The tag is the value's kind if
 * the kind and the id are the whole value. Other values are boxed.
 */
enum {
    TAG_UNUSED = VALUE_NULL,
    TAG_BOXED = VALUE_INTEGER,
    TAG_BITS = 5,
    TAG_MASK = (1 << TAG_BITS) - 1,
    MAX_HANDLE_ID = UINT32_MAX >> TAG_BITS,
};

static inline uint32_t handle_of(enum value_kind tag, uint32_t id)
{
    return id << TAG_BITS | tag;
}

static inline enum value_kind handle_tag(uint32_t handle)
{
    return handle & TAG_MASK;
}

static inline uint32_t handle_id(uint32_t handle)
{
    return handle >> TAG_BITS;
}

/** Whether the value is just its tag and its id, and can be fetched as it is. */
static inline bool handle_is_whole_value(uint32_t handle)
{
    return BIT(handle_tag(handle)) & (BIT(VALUE_TEXT) | BIT(VALUE_FRAME) | BIT(VALUE_STACK) |
                                      BIT(VALUE_LIST) | BIT(VALUE_PAIR) | BIT(VALUE_TRACEBACK));
}

struct open_container {
    VEC(struct value) items;
    enum value_kind kind; /* VALUE_LIST or VALUE_MAP. */
    uint32_t stack;       /* Unless EMPTY_STACK, the list is this stack and `items` is empty. */
    size_t position;      /* Its only place on the machine's stack. */
    size_t memo_slot;     /* Its only place in the memo, or SIZE_MAX. */
};

/** Zero it, and set `store`. */
struct machine {
    struct value_store *store;
    VEC(struct value) stack;
    VEC(size_t) marks; /* Heights of the stack. */

    VEC(uint32_t) memo;      /* Tagged handles: there are several for every event. */
    size_t memo_used;        /* Slots that hold something. */
    size_t replaced_slots;   /* How often one was used again. */
    VEC(struct value) boxed; /* Memoised values that do not fit in a handle. */

    VEC(struct open_container) containers;
    VEC(uint32_t) idle_containers;
    struct stack_cache cache; /* By the bytes of a run of memo fetches. */
};

void machine_deinit(struct machine *machine);

MUST_CHECK static inline struct error *machine_push(struct machine *machine, struct value value)
{
    return VEC_PUSH(&machine->stack, value);
}

/** Opcodes cannot reach the values below the last mark. */
static inline size_t machine_floor(const struct machine *machine)
{
    return machine->marks.count ? VEC_LAST(&machine->marks) : 0;
}

/** The open container of `kind` that `value` stands for, or NULL. */
static inline struct open_container *machine_open(const struct machine *machine,
                                                  const struct value *value, enum value_kind kind)
{
    if (value->kind != VALUE_OPEN || machine->containers.items[value->id].kind != kind)
        return NULL;
    return &machine->containers.items[value->id];
}

/** Makes the value at `position` of the stack immutable, if it is not yet. */
MUST_CHECK struct error *machine_close(struct machine *machine, size_t position);

/** Does so for a dict on top of the stack. A new list or dict must be about to follow it. */
MUST_CHECK struct error *machine_close_dict_on_top(struct machine *machine);

MUST_CHECK struct error *machine_mark(struct machine *machine);

/* These two name the values that an opcode takes by `ret`, the position of the lowest of them. */

/** The top `count` values. */
MUST_CHECK struct error *machine_select(const struct machine *machine, size_t count, size_t *ret);
/** The values above the last mark, which is removed. */
MUST_CHECK struct error *machine_select_marked(struct machine *machine, size_t *ret);

/* These four pop the values from `base` up. */

/** Pushes a new open list or dict of them. */
MUST_CHECK struct error *machine_make_open(struct machine *machine, enum value_kind kind,
                                           size_t base);
MUST_CHECK struct error *machine_make_tuple(struct machine *machine, size_t base);
/** Adds them to the list or dict below them. If that is an object, they are dropped. */
MUST_CHECK struct error *machine_extend(struct machine *machine, enum value_kind kind, size_t base);
MUST_CHECK struct error *machine_discard(struct machine *machine, size_t base);

/** Stores the top of the stack. */
MUST_CHECK struct error *machine_put(struct machine *machine, size_t slot);
MUST_CHECK struct error *machine_get(struct machine *machine, uint64_t slot);

/* These two store a value that is not on the stack: in a new slot, or over one that is not open. */
MUST_CHECK struct error *machine_add_to_memo(struct machine *machine, const struct value *value);
MUST_CHECK struct error *machine_store_in_memo(struct machine *machine, size_t slot,
                                               const struct value *value);
