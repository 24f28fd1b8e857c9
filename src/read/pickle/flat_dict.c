/*
 * A shortcut for the dicts that make up a log: one batch of members, whose values are numbers,
 * short strings, pairs, known stacks, or in the memo. It reads one in a single pass, without the
 * machine's stack. At anything else it undoes its work, and the opcodes take their usual path.
 */
#include "read/pickle/opcodes.h"

enum {
    MAX_ITEMS = 32,
    LOOKAHEAD = 16, /* Enough for any opcode here, up to its payload. */
};

/** Its functions return false if the shortcut does not apply, or if they set `err`. */
struct shortcut {
    struct machine *machine;
    const uint8_t *at;
    const uint8_t *end;
    struct error *err;
};

static inline bool has_ahead(const struct shortcut *cut, size_t length)
{
    return (size_t)(cut->end - cut->at) >= length + LOOKAHEAD;
}

/** Consumes an opcode that stores into the next new slot of the memo, if one comes. */
static inline bool take_put(struct shortcut *cut)
{
    if (*cut->at == OP_MEMOIZE) {
        cut->at++;
        return true;
    }
    if (*cut->at != OP_LONG_BINPUT ||
        load_little_endian(cut->at + 1, 4) != cut->machine->memo.count)
        return false;
    cut->at += 5;
    return true;
}

static inline bool memoise_if_asked(struct shortcut *cut, const struct value *value)
{
    if (take_put(cut))
        cut->err = machine_add_to_memo(cut->machine, value);
    return !cut->err;
}

static inline bool take_fetch(struct shortcut *cut, size_t operand_bytes, struct value *ret)
{
    size_t slot = (size_t)load_little_endian(cut->at + 1, operand_bytes);
    if (slot >= cut->machine->memo.count || !handle_is_whole_value(cut->machine->memo.items[slot]))
        return false;

    uint32_t handle = cut->machine->memo.items[slot];
    *ret = value_with_id(handle_tag(handle), handle_id(handle));
    cut->at += 1 + operand_bytes;
    return true;
}

/** `length` bytes, from 1 to 8, that begin `skipped` bytes ahead. */
static inline bool take_natural(struct shortcut *cut, size_t skipped, size_t length,
                                struct value *ret)
{
    uint64_t bits = load_little_endian(cut->at + skipped, 8) & UINT64_MAX >> (64 - 8 * length);
    *ret = value_of_integer((struct integer){bits, false});
    cut->at += skipped + length;
    return true;
}

static bool take_text(struct shortcut *cut, struct value *ret)
{
    struct slice text = {(const char *)cut->at + 2, cut->at[1]};
    if (!has_ahead(cut, text.length))
        return false;

    cut->at += 2 + text.length;
    cut->err = value_make_text(cut->machine->store, text, ret);
    return !cut->err && memoise_if_asked(cut, ret);
}

static bool take_frames(struct shortcut *cut, struct value *ret)
{
    struct stack_cache *cache = &cut->machine->cache;
    struct slice rest = {(const char *)cut->at + 1, (size_t)(cut->end - cut->at) - 1};
    *ret = value_of_kind(VALUE_STACK);

    size_t length = stack_cache_guess(cache, rest, &ret->id);
    if (!length) {
        struct slice run = find_fetch_run(rest);
        length = run.length && stack_cache_find(cache, run, &ret->id) ? run.length : 0;
    }
    if (!length || !has_ahead(cut, length))
        return false;
    cut->at += 1 + length;
    return true;
}

/** Python memoises a list before it fills it, and libtorch afterwards. */
static bool take_list(struct shortcut *cut, struct value *ret)
{
    cut->at++;
    bool is_memoised = take_put(cut);
    *ret = value_of_kind(VALUE_LIST);
    if (*cut->at == OP_MARK && !take_frames(cut, ret))
        return false;

    if (is_memoised)
        cut->err = machine_add_to_memo(cut->machine, ret);
    return !cut->err && memoise_if_asked(cut, ret);
}

static inline bool take_value(struct shortcut *cut, struct value *ret)
{
    const uint8_t *at = cut->at;
    switch (*at) {
    case OP_BINGET:
        return take_fetch(cut, 1, ret);
    case OP_LONG_BINGET:
        return take_fetch(cut, 4, ret);
    case OP_BININT1:
        return take_natural(cut, 1, 1, ret);
    case OP_BININT2:
        return take_natural(cut, 1, 2, ret);
    case OP_BININT:
        return at[4] < 0x80 && take_natural(cut, 1, 4, ret);
    case OP_LONG1:
        return at[1] >= 1 && at[1] <= 8 && at[1 + at[1]] < 0x80 && take_natural(cut, 2, at[1], ret);
    case OP_SHORT_BINUNICODE:
        return take_text(cut, ret);
    case OP_EMPTY_LIST:
        return take_list(cut, ret);
    default:
        return false;
    }
}

static bool take_pair(struct shortcut *cut, struct value *pair)
{
    cut->at++;
    cut->err = value_make_list(cut->machine->store, pair, 2, pair);
    return !cut->err && memoise_if_asked(cut, pair);
}

/** Consumes the members and their SETITEMS, if what follows shows the dict to be whole. */
static bool take_members(struct shortcut *cut, struct value items[MAX_ITEMS], size_t *ret)
{
    size_t count = 0;
    while (has_ahead(cut, 0) && *cut->at != OP_SETITEMS) {
        if (*cut->at == OP_TUPLE2) {
            if (count < 2 || !take_pair(cut, &items[--count - 1]))
                return false;
        } else if (count == MAX_ITEMS || !take_value(cut, &items[count++])) {
            return false;
        }
    }
    *ret = count;
    if (!has_ahead(cut, 0) || count % 2)
        return false;

    cut->at++;
    return *cut->at == OP_EMPTY_DICT || *cut->at == OP_APPENDS;
}

struct error *unpickler_take_flat_dict(struct unpickler *unpickler, bool *ret)
{
    struct machine *machine = &unpickler->machine;
    struct shortcut cut = {machine, unpickler->in->at, unpickler->in->end, NULL};
    size_t slot = machine->memo.count;
    *ret = false;
    if (!has_ahead(&cut, 0) || *cut.at++ != OP_EMPTY_DICT || machine->memo_used != slot)
        return NULL;
    TRY(machine_close_dict_on_top(machine));

    /* Until the dict is made, its slot holds something that take_fetch() refuses. */
    struct value dict = value_of_kind(VALUE_OBJECT), items[MAX_ITEMS];
    size_t count;
    bool is_memoised = take_put(&cut);
    if (is_memoised)
        TRY(machine_add_to_memo(machine, &dict));
    if (*cut.at++ != OP_MARK || !take_members(&cut, items, &count)) {
        machine->memo.count = machine->memo_used = slot;
        return cut.err;
    }

    *ret = true;
    unpickler->in->at = cut.at;
    TRY(value_make_map(machine->store, items, count, &dict));
    if (is_memoised)
        TRY(machine_store_in_memo(machine, slot, &dict));
    return machine_push(machine, dict);
}
