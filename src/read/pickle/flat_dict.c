/*
 * A shortcut for the dicts that make up a snapshot: one batch of members, whose values are numbers,
 * short strings, pairs, known stacks, or in the memo. It reads one in a single pass, without the
 * machine's stack. At anything else it undoes its work, and the opcodes take their usual path.
 */
#include "read/pickle/shortcut.h"

enum {
    MAX_ITEMS = 32
};

/** Its functions also return false if they set `err`. */
struct flat_dict {
    struct shortcut cut;
    struct error *err;
    size_t count;
    struct value items[MAX_ITEMS];
    struct item_start starts[MAX_ITEMS + 1];
};

static inline bool memoise_if_asked(struct flat_dict *dict, const struct value *value)
{
    struct machine *machine = dict->cut.machine;
    if (take_put(&dict->cut, machine->memo.count))
        dict->err = machine_add_to_memo(machine, value);
    return !dict->err;
}

static bool take_text(struct flat_dict *dict, struct value *ret)
{
    struct shortcut *cut = &dict->cut;
    struct slice text = {(const char *)cut->at + 2, cut->at[1]};
    if (!has_ahead(cut, text.length))
        return false;

    cut->at += 2 + text.length;
    dict->err = value_make_text(cut->machine->store, text, ret);
    return !dict->err && memoise_if_asked(dict, ret);
}

/** Python memoises a list before it fills it, and libtorch afterwards. */
static bool take_list(struct flat_dict *dict, struct value *ret)
{
    struct shortcut *cut = &dict->cut;
    cut->at++;
    bool is_memoised = take_put(cut, cut->machine->memo.count);
    *ret = value_of_kind(*cut->at == OP_MARK ? VALUE_STACK : VALUE_LIST);
    if (ret->kind == VALUE_STACK && !take_frames(cut, &ret->id))
        return false;

    if (is_memoised)
        dict->err = machine_add_to_memo(cut->machine, ret);
    return !dict->err && memoise_if_asked(dict, ret);
}

static inline bool take_value(struct flat_dict *dict, struct value *ret)
{
    uint32_t handle;
    switch (*dict->cut.at) {
    case OP_BINGET:
    case OP_LONG_BINGET:
        if (!take_fetch(&dict->cut, dict->cut.machine->memo.count, &handle))
            return false;
        *ret = value_with_id(handle_tag(handle), handle_id(handle));
        return true;
    case OP_SHORT_BINUNICODE:
        return take_text(dict, ret);
    case OP_EMPTY_LIST:
        return take_list(dict, ret);
    default:
        *ret = value_of_kind(VALUE_INTEGER);
        return take_natural(&dict->cut, &ret->bits);
    }
}

static bool take_pair(struct flat_dict *dict, struct value *pair)
{
    dict->cut.at++;
    dict->err = value_make_list(dict->cut.machine->store, pair, 2, pair);
    return !dict->err && memoise_if_asked(dict, pair);
}

/** Consumes the members and their SETITEMS, if what follows shows the dict to be whole. */
static bool take_members(struct flat_dict *dict)
{
    struct shortcut *cut = &dict->cut;
    while (has_ahead(cut, 0)) {
        dict->starts[dict->count] = (struct item_start){cut->at, cut->machine->memo.count};
        if (*cut->at == OP_SETITEMS) {
            cut->at++;
            return dict->count % 2 == 0 && follows_whole_dict(cut);
        }
        if (*cut->at == OP_TUPLE2) {
            if (dict->count < 2 || !take_pair(dict, &dict->items[--dict->count - 1]))
                return false;
        } else if (dict->count == MAX_ITEMS || !take_value(dict, &dict->items[dict->count++])) {
            return false;
        }
    }
    return false;
}

static struct error *take_flat_dict(struct unpickler *unpickler, bool *ret)
{
    struct machine *machine = &unpickler->machine;
    const uint8_t *first = unpickler->in->at;
    size_t slot = machine->memo.count;
    struct flat_dict dict;
    dict.cut = (struct shortcut){machine, first + 1, unpickler->in->end};
    dict.err = NULL;
    dict.count = 0;

    /* Until the dict is made, its slot holds something that take_fetch() refuses. */
    struct value made = value_of_kind(VALUE_OBJECT);
    bool is_memoised = take_put(&dict.cut, slot);
    if (is_memoised)
        TRY(machine_add_to_memo(machine, &made));
    *ret = *dict.cut.at++ == OP_MARK && take_members(&dict);
    if (!*ret) {
        machine->memo.count = machine->memo_used = slot;
        return dict.err;
    }

    unpickler->in->at = dict.cut.at;
    TRY(value_make_map(machine->store, dict.items, dict.count, &made));
    if (made.kind == VALUE_EVENTS)
        learn_event_shape(&unpickler->shapes, machine,
                          &(struct dict_bytes){first, dict.items, dict.starts, dict.count});
    if (is_memoised)
        TRY(machine_store_in_memo(machine, slot, &made));
    return machine_push(machine, made);
}

struct error *unpickler_take_flat_dicts(struct unpickler *unpickler, bool *ret)
{
    struct machine *machine = &unpickler->machine;
    *ret = false;
    if (source_available(unpickler->in) < LOOKAHEAD || *unpickler->in->at != OP_EMPTY_DICT ||
        machine->memo_used != machine->memo.count || unpickler->avoids_shortcuts)
        return NULL;

    TRY(machine_close_dict_on_top(machine));
    TRY(take_shaped_events(&unpickler->shapes, machine, unpickler->in, ret));
    return *ret ? NULL : take_flat_dict(unpickler, ret);
}
