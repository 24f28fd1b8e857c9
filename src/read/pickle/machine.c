#include "read/pickle/machine.h"

#include "base/bounds.h"

void machine_deinit(struct machine *machine)
{
    for (size_t i = 0; i < machine->containers.count; i++)
        VEC_DEINIT(&machine->containers.items[i].items);
    VEC_DEINIT(&machine->containers);
    VEC_DEINIT(&machine->idle_containers);
    VEC_DEINIT(&machine->stack);
    VEC_DEINIT(&machine->marks);
    VEC_DEINIT(&machine->memo);
    VEC_DEINIT(&machine->boxed);
    stack_cache_deinit(&machine->cache);
}

static struct error *malformed(const char *what)
{
    return error_create(ERROR_INVALID, "invalid pickle: %s", what);
}

static bool fits_in_handle(const struct value *value)
{
    bool is_scalar = value->kind < VALUE_TEXT;
    return value->kind == VALUE_EVENTS || (!is_scalar && !value->count);
}

struct error *machine_store_in_memo(struct machine *machine, size_t slot, const struct value *value)
{
    bool fits = fits_in_handle(value);
    size_t id = fits ? value->id : machine->boxed.count;
    if (id > MAX_HANDLE_ID)
        return error_no_memory();
    if (!fits)
        TRY(VEC_PUSH(&machine->boxed, *value));

    machine->memo.items[slot] = handle_of(fits ? value->kind : TAG_BOXED, (uint32_t)id);
    return NULL;
}

struct error *machine_add_to_memo(struct machine *machine, const struct value *value)
{
    TRY(VEC_PUSH(&machine->memo, TAG_UNUSED));
    machine->memo_used++;
    return machine_store_in_memo(machine, machine->memo.count - 1, value);
}

static inline struct value load_from_memo(const struct machine *machine, size_t slot)
{
    uint8_t tag = (uint8_t)handle_tag(machine->memo.items[slot]);
    uint32_t id = handle_id(machine->memo.items[slot]);
    if (tag == TAG_BOXED)
        return machine->boxed.items[id];
    return (struct value){.kind = tag, .count = tag == VALUE_EVENTS, .id = id};
}

static struct error *close_container(struct machine *machine, struct value *value)
{
    uint32_t id = value->id;
    const struct open_container *open = &machine->containers.items[id];

    if (open->stack != EMPTY_STACK)
        *value = value_with_id(VALUE_STACK, open->stack);
    else if (open->kind == VALUE_MAP)
        TRY(value_make_map(machine->store, open->items.items, open->items.count, value));
    else
        TRY(value_make_list(machine->store, open->items.items, open->items.count, value));

    if (open->memo_slot != SIZE_MAX)
        TRY(machine_store_in_memo(machine, open->memo_slot, value));
    return VEC_PUSH(&machine->idle_containers, id);
}

struct error *machine_close(struct machine *machine, size_t position)
{
    struct value *value = &machine->stack.items[position];
    return value->kind == VALUE_OPEN ? close_container(machine, value) : NULL;
}

static struct error *close_from(struct machine *machine, size_t base)
{
    struct value *values = machine->stack.items;
    for (size_t position = base, end = machine->stack.count; position < end; position++) {
        if (values[position].kind == VALUE_OPEN)
            TRY(close_container(machine, &values[position]));
    }
    return NULL;
}

struct error *machine_mark(struct machine *machine)
{
    if (machine->marks.count >= MAX_NESTING)
        return error_too_deep();
    return VEC_PUSH(&machine->marks, machine->stack.count);
}

struct error *machine_select(const struct machine *machine, size_t count, size_t *ret)
{
    if (machine->stack.count - machine_floor(machine) < count)
        return malformed("an opcode lacks its values");
    *ret = machine->stack.count - count;
    return NULL;
}

struct error *machine_select_marked(struct machine *machine, size_t *ret)
{
    if (!machine->marks.count)
        return malformed("an opcode lacks its mark");
    *ret = machine->marks.items[--machine->marks.count];
    return NULL;
}

/** Turns a list that came from the cache back into items, so that more can follow. */
static struct error *expand_stack(struct machine *machine, struct open_container *list)
{
    struct id_list frames = stack_table_stack(machine->store->stacks, list->stack);
    list->stack = EMPTY_STACK;
    for (size_t i = 0; i < frames.count; i++)
        TRY(VEC_PUSH(&list->items, value_with_id(VALUE_FRAME, frames.ids[i])));
    return NULL;
}

static struct error *move_items(struct machine *machine, struct open_container *open, size_t base)
{
    size_t count = machine->stack.count - base;
    if (count == 0)
        return NULL;
    if (open->kind == VALUE_MAP && count % 2)
        return malformed("a dict has a key without a value");
    if (open->stack != EMPTY_STACK)
        TRY(expand_stack(machine, open));

    /* A million events in a list take one item. */
    size_t first = base;
    while (open->kind == VALUE_LIST && open->items.count && count &&
           value_join_events(&VEC_LAST(&open->items), &machine->stack.items[first]))
        first++, count--;

    TRY(VEC_RESERVE(&open->items, count));
    memcpy(open->items.items + open->items.count, machine->stack.items + first,
           count * sizeof(struct value));
    open->items.count += count;
    machine->stack.count = base;
    return NULL;
}

static struct error *take_idle_container(struct machine *machine, uint32_t *ret)
{
    if (machine->idle_containers.count) {
        *ret = machine->idle_containers.items[--machine->idle_containers.count];
        return NULL;
    }
    *ret = (uint32_t)machine->containers.count;
    return VEC_PUSH(&machine->containers, (struct open_container){0});
}

/*
 * A list or dict cannot be a key, so a dict right below a new one is complete. Closing it then
 * keeps few open, even when libtorch puts a million events under one mark.
 */
static struct error *close_dict_below(struct machine *machine, size_t base)
{
    bool is_dict = base > machine_floor(machine) &&
                   machine_open(machine, &machine->stack.items[base - 1], VALUE_MAP);
    return is_dict ? machine_close(machine, base - 1) : NULL;
}

struct error *machine_close_dict_on_top(struct machine *machine)
{
    return close_dict_below(machine, machine->stack.count);
}

struct error *machine_make_open(struct machine *machine, enum value_kind kind, size_t base)
{
    TRY(close_dict_below(machine, base));
    TRY(close_from(machine, base));

    uint32_t id;
    TRY(take_idle_container(machine, &id));
    struct open_container *open = &machine->containers.items[id];
    open->items.count = 0;
    open->kind = kind;
    open->stack = EMPTY_STACK;
    open->position = base;
    open->memo_slot = SIZE_MAX;

    TRY(move_items(machine, open, base));
    return machine_push(machine, value_with_id(VALUE_OPEN, id));
}

struct error *machine_make_tuple(struct machine *machine, size_t base)
{
    struct value tuple;
    TRY(close_from(machine, base));
    TRY(VEC_RESERVE(&machine->stack, 1));
    TRY(value_make_list(machine->store, machine->stack.items + base, machine->stack.count - base,
                        &tuple));
    machine->stack.count = base;
    return machine_push(machine, tuple);
}

struct error *machine_discard(struct machine *machine, size_t base)
{
    TRY(close_from(machine, base));
    machine->stack.count = base;
    return NULL;
}

struct error *machine_extend(struct machine *machine, enum value_kind kind, size_t base)
{
    if (base <= machine_floor(machine))
        return malformed("items have no list or dict to go into");

    const struct value *target = &machine->stack.items[base - 1];
    if (target->kind == VALUE_OBJECT)
        return machine_discard(machine, base);

    struct open_container *open = machine_open(machine, target, kind);
    if (!open && (target->kind == VALUE_LIST || target->kind == VALUE_MAP))
        return malformed("a list or dict contains itself");
    if (!open)
        return malformed("items have no list or dict to go into");
    TRY(close_from(machine, base));
    return move_items(machine, open, base);
}

/** No pickler uses a slot twice, but the format allows it. */
static void clear_slot(struct machine *machine, size_t slot)
{
    struct value previous = load_from_memo(machine, slot);
    if (previous.kind == VALUE_OPEN)
        machine->containers.items[previous.id].memo_slot = SIZE_MAX;
    stack_cache_deinit(&machine->cache);
    machine->memo_used--;
    machine->replaced_slots++;
}

struct error *machine_put(struct machine *machine, size_t slot)
{
    size_t top = 0;
    TRY(machine_select(machine, 1, &top));
    while (machine->memo.count <= slot)
        TRY(VEC_PUSH(&machine->memo, TAG_UNUSED));
    if (machine->memo.items[slot] != TAG_UNUSED)
        clear_slot(machine, slot);
    machine->memo_used++;

    const struct value *value = &machine->stack.items[top];
    if (value->kind == VALUE_OPEN) {
        struct open_container *open = &machine->containers.items[value->id];
        if (open->memo_slot == SIZE_MAX)
            open->memo_slot = slot;
        else
            TRY(machine_close(machine, top));
    }
    return machine_store_in_memo(machine, slot, value);
}

struct error *machine_get(struct machine *machine, uint64_t slot)
{
    if (slot >= machine->memo.count || machine->memo.items[slot] == TAG_UNUSED)
        return malformed("it refers to an object that was never stored");

    struct value value = load_from_memo(machine, (size_t)slot);
    if (value.kind == VALUE_OPEN) {
        size_t position = machine->containers.items[value.id].position;
        TRY(machine_close(machine, position));
        value = machine->stack.items[position];
    }
    return machine_push(machine, value);
}
