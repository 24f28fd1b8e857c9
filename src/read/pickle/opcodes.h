/* Decodes the opcodes of pickle protocols 0 to 5, and applies them to a machine. */
#pragma once

#include "base/buffer.h"
#include "read/bytes/source.h"
#include "read/pickle/event_shape.h"

enum opcode {
    OP_MARK = '(',
    OP_EMPTY_TUPLE = ')',
    OP_STOP = '.',
    OP_POP = '0',
    OP_POP_MARK = '1',
    OP_DUP = '2',
    OP_BINBYTES = 'B',
    OP_SHORT_BINBYTES = 'C',
    OP_FLOAT = 'F',
    OP_BINFLOAT = 'G',
    OP_INT = 'I',
    OP_BININT = 'J',
    OP_BININT1 = 'K',
    OP_LONG = 'L',
    OP_BININT2 = 'M',
    OP_NONE = 'N',
    OP_PERSID = 'P',
    OP_BINPERSID = 'Q',
    OP_REDUCE = 'R',
    OP_STRING = 'S',
    OP_BINSTRING = 'T',
    OP_SHORT_BINSTRING = 'U',
    OP_UNICODE = 'V',
    OP_BINUNICODE = 'X',
    OP_EMPTY_LIST = ']',
    OP_APPEND = 'a',
    OP_BUILD = 'b',
    OP_GLOBAL = 'c',
    OP_DICT = 'd',
    OP_APPENDS = 'e',
    OP_GET = 'g',
    OP_BINGET = 'h',
    OP_INST = 'i',
    OP_LONG_BINGET = 'j',
    OP_LIST = 'l',
    OP_OBJ = 'o',
    OP_PUT = 'p',
    OP_BINPUT = 'q',
    OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's',
    OP_TUPLE = 't',
    OP_SETITEMS = 'u',
    OP_EMPTY_DICT = '}',
    OP_PROTO = 0x80,
    OP_NEWOBJ = 0x81,
    OP_EXT1 = 0x82,
    OP_EXT2 = 0x83,
    OP_EXT4 = 0x84,
    OP_TUPLE1 = 0x85,
    OP_TUPLE2 = 0x86,
    OP_TUPLE3 = 0x87,
    OP_NEWTRUE = 0x88,
    OP_NEWFALSE = 0x89,
    OP_LONG1 = 0x8A,
    OP_LONG4 = 0x8B,
    OP_SHORT_BINUNICODE = 0x8C,
    OP_BINUNICODE8 = 0x8D,
    OP_BINBYTES8 = 0x8E,
    OP_EMPTY_SET = 0x8F,
    OP_ADDITEMS = 0x90,
    OP_FROZENSET = 0x91,
    OP_NEWOBJ_EX = 0x92,
    OP_STACK_GLOBAL = 0x93,
    OP_MEMOIZE = 0x94,
    OP_FRAME = 0x95,
    OP_BYTEARRAY8 = 0x96,
    OP_NEXT_BUFFER = 0x97,
    OP_READONLY_BUFFER = 0x98,
};

/** Zero it, and set `in` and the machine's store. */
struct unpickler {
    struct source *in;
    struct machine machine;
    struct event_shapes shapes;
    bool avoids_shortcuts;
    struct buffer scratch;
    enum opcode opcode; /* The one that was begun last. */

    /* What the pickle names, for the message that says what it is. */
    char first_class[128];
    bool names_tensors;
};

/** Runs one opcode, or whole flat dicts. STOP does nothing: look for it in `opcode`. */
MUST_CHECK struct error *unpickler_step(struct unpickler *unpickler);

/** Runs the opcodes up to STOP. */
MUST_CHECK struct error *unpickler_run(struct unpickler *unpickler);
/** Consumes the opcodes up to STOP without running them. */
MUST_CHECK struct error *unpickler_skim(struct unpickler *unpickler);

/** If a dict of plain values comes next, runs the opcodes of one or more, and sets `ret`. */
MUST_CHECK struct error *unpickler_take_flat_dicts(struct unpickler *unpickler, bool *ret);

/** The run of memo fetches and the APPENDS that `input` begins with. May be empty. */
struct slice find_fetch_run(struct slice input);

/** `count` is at most 8. Where it is a constant, this is one load. */
static inline uint64_t load_little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t number = 0;
    memcpy(&number, bytes, count);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    number = __builtin_bswap64(number);
#endif
    return number;
}

MUST_CHECK struct error *unpickler_push_text(struct unpickler *unpickler, struct slice text);
MUST_CHECK struct error *unpickler_put(struct unpickler *unpickler, uint64_t slot);

/* The parts of unpickler_step() that real snapshots do not need. */

/** The opcodes of protocol 0 whose operand is a line of text. */
MUST_CHECK struct error *unpickler_step_text(struct unpickler *unpickler);
/** The opcodes that name classes or build objects, and any byte that is not an opcode. */
MUST_CHECK struct error *unpickler_step_object(struct unpickler *unpickler);

/** Consumes a line, which `ret` borrows. */
MUST_CHECK struct error *unpickler_take_line(struct unpickler *unpickler, struct slice *ret);
