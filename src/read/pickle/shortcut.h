/* What the two shortcuts of the pickle reader share. It is private to this folder. */
#pragma once

#include "read/pickle/opcodes.h"

enum {
    LOOKAHEAD = 32, /* Enough for the fixed bytes of a shape, and any opcode up to its payload. */
};

/** A place in the window. Its functions return false if the shortcut does not apply. */
struct shortcut {
    struct machine *machine;
    const uint8_t *at;
    const uint8_t *end;
};

static inline bool has_ahead(const struct shortcut *cut, size_t length)
{
    return (size_t)(cut->end - cut->at) >= length + LOOKAHEAD;
}

/** Consumes an opcode that stores into `slot`, the next new one of the memo, if one comes. */
static inline bool take_put(struct shortcut *cut, size_t slot)
{
    if (*cut->at == OP_MEMOIZE) {
        cut->at++;
        return true;
    }
    if (*cut->at != OP_LONG_BINPUT || load_little_endian(cut->at + 1, 4) != slot)
        return false;
    cut->at += 5;
    return true;
}

/** Consumes a fetch of a whole value from the first `slot_count` slots. `ret` is its handle. */
static inline bool take_fetch(struct shortcut *cut, size_t slot_count, uint32_t *ret)
{
    bool is_long = *cut->at == OP_LONG_BINGET;
    size_t slot = is_long ? (size_t)load_little_endian(cut->at + 1, 4) : cut->at[1];
    if ((!is_long && *cut->at != OP_BINGET) || slot >= slot_count)
        return false;

    *ret = cut->machine->memo.items[slot];
    cut->at += is_long ? 5 : 2;
    return handle_is_whole_value(*ret);
}

/** Consumes an integer from 0 to 2^63 - 1. Sizes come in any order, so it avoids branches. */
static inline bool take_natural(struct shortcut *cut, uint64_t *ret)
{
    static const uint8_t LENGTHS[256] = {[OP_BININT1] = 1, [OP_BININT2] = 2, [OP_BININT] = 4};
    size_t is_counted = *cut->at == OP_LONG1;
    size_t length = LENGTHS[*cut->at] | (cut->at[1] & (0 - is_counted));
    if (length - 1 >= 8)
        return false;

    uint64_t at_top = load_little_endian(cut->at + 1 + is_counted, 8) << (64 - 8 * length);
    uint64_t is_signed = is_counted | (length == 4);
    *ret = at_top >> (64 - 8 * length);
    cut->at += 1 + is_counted + length;
    return !(is_signed & at_top >> 63);
}

/** Consumes MARK and the frames of a stack that the cache knows. */
static inline bool take_frames(struct shortcut *cut, uint32_t *ret)
{
    struct stack_cache *cache = &cut->machine->cache;
    struct slice rest = {(const char *)cut->at + 1, (size_t)(cut->end - cut->at) - 1};

    size_t length = stack_cache_guess(cache, rest, ret);
    if (!length) {
        struct slice run = find_fetch_run(rest);
        length = run.length && stack_cache_find(cache, run, ret) ? run.length : 0;
    }
    if (!length || !has_ahead(cut, length))
        return false;
    cut->at += 1 + length;
    return true;
}

/** Whether what follows a dict's SETITEMS shows that no more members will come. */
static inline bool follows_whole_dict(const struct shortcut *cut)
{
    return *cut->at == OP_EMPTY_DICT || *cut->at == OP_APPENDS;
}
