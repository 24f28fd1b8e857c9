/*
 * The opcodes with which Python imports and calls things. Here they only consume their values and
 * leave an inert one, so that an object under an unknown key does not cause an error.
 */
#include "read/pickle/opcodes.h"
#include "read/tracemalloc.h"

#include <stdio.h>

enum {
    MAX_QUOTED_NAME = 60
};

static void note_class(struct unpickler *unpickler, struct slice module, struct slice name)
{
    bool is_torch = slice_is(module, "torch") || slice_starts_with(module, "torch.");
    if (is_torch && (slice_starts_with(name, "_rebuild") || slice_ends_with(name, "Storage")))
        unpickler->names_tensors = true;

    /* Protocols 0 and 1 name this helper before the class itself. */
    if (!unpickler->first_class[0] && !slice_is(name, "_reconstructor"))
        snprintf(unpickler->first_class, sizeof(unpickler->first_class), "%.*s.%.*s",
                 (int)MIN(module.length, (size_t)MAX_QUOTED_NAME), module.data,
                 (int)MIN(name.length, (size_t)MAX_QUOTED_NAME), name.data);
}

static struct error *read_class_lines(struct unpickler *unpickler)
{
    struct slice module, name;
    TRY(unpickler_take_line(unpickler, &module));
    buffer_truncate(&unpickler->scratch, 0);
    buffer_add(&unpickler->scratch, module);
    TRY(buffer_finish(&unpickler->scratch, &module));

    TRY(unpickler_take_line(unpickler, &name));
    note_class(unpickler, module, name);
    return NULL;
}

static struct error *read_class_from_stack(struct unpickler *unpickler)
{
    size_t base;
    TRY(machine_select(&unpickler->machine, 2, &base));

    const struct value *names = &unpickler->machine.stack.items[base];
    const struct intern_table *strings = &unpickler->machine.store->stacks->strings;
    if (names[0].kind == VALUE_TEXT && names[1].kind == VALUE_TEXT)
        note_class(unpickler, intern_key(strings, names[0].id), intern_key(strings, names[1].id));
    return NULL;
}

static struct error *drop_top(struct machine *machine, size_t count)
{
    size_t base;
    TRY(machine_select(machine, count, &base));
    return machine_discard(machine, base);
}

static struct error *drop_marked(struct machine *machine)
{
    size_t base;
    TRY(machine_select_marked(machine, &base));
    return machine_discard(machine, base);
}

static struct error *duplicate_top(struct machine *machine)
{
    size_t top;
    TRY(machine_select(machine, 1, &top));
    TRY(machine_close(machine, top));
    return machine_push(machine, machine->stack.items[top]);
}

/** Replaces an object with its state. */
static struct error *keep_state(struct machine *machine)
{
    size_t base;
    TRY(machine_select(machine, 2, &base));
    TRY(machine_close(machine, base + 1));
    struct value state = VEC_LAST(&machine->stack);
    TRY(machine_discard(machine, base));
    return machine_push(machine, state);
}

/** Consumes the operands and values from which Python would make an object. */
static struct error *drop_arguments(struct unpickler *unpickler)
{
    struct machine *machine = &unpickler->machine;
    struct slice line;

    switch (unpickler->opcode) {
    case OP_GLOBAL:
        return read_class_lines(unpickler);
    case OP_STACK_GLOBAL:
        TRY(read_class_from_stack(unpickler));
        return drop_top(machine, 2);
    case OP_INST:
        TRY(read_class_lines(unpickler));
        return drop_marked(machine);
    case OP_OBJ:
    case OP_FROZENSET:
        return drop_marked(machine);
    case OP_BINPERSID:
    case OP_READONLY_BUFFER:
        return drop_top(machine, 1);
    case OP_REDUCE:
    case OP_NEWOBJ:
    case OP_BUILD:
        return drop_top(machine, 2);
    case OP_NEWOBJ_EX:
        return drop_top(machine, 3);
    case OP_PERSID:
        return unpickler_take_line(unpickler, &line);
    case OP_EMPTY_SET:
    case OP_EXT1:
    case OP_EXT2:
    case OP_EXT4:
    case OP_NEXT_BUFFER:
        return NULL;
    default:
        return error_create(ERROR_INVALID, "invalid pickle: 0x%02x is not an opcode",
                            (unsigned)unpickler->opcode);
    }
}

struct error *unpickler_step_object(struct unpickler *unpickler)
{
    struct machine *machine = &unpickler->machine;
    if (unpickler->opcode == OP_BUILD && strcmp(unpickler->first_class, TRACEMALLOC_CLASS) == 0)
        return keep_state(machine);

    switch (unpickler->opcode) {
    case OP_POP:
        return drop_top(machine, 1);
    case OP_POP_MARK:
    case OP_ADDITEMS:
        return drop_marked(machine);
    case OP_DUP:
        return duplicate_top(machine);
    default:
        TRY(drop_arguments(unpickler));
        return machine_push(machine, value_of_kind(VALUE_OBJECT));
    }
}
