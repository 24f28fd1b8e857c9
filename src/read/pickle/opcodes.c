#include "read/pickle/opcodes.h"

#include "base/bounds.h"

enum {
    HIGHEST_PROTOCOL = 5,
    MAX_FIXED_OPERAND = 8,
    LARGEST_SKIPPED_FRAME = 1 << 20,
    SPARE_MEMO_SLOTS = 1 << 16
};

enum payload {
    PAYLOAD_NONE,
    PAYLOAD_COUNTED, /* As many bytes as the operand says. */
    PAYLOAD_FRAME,   /* The same, but they are opcodes. */
    PAYLOAD_LINE,
    PAYLOAD_TWO_LINES,
};

/** What follows an opcode: a little-endian operand of so many bytes, then a payload. */
static const struct {
    uint8_t operand_bytes;
    uint8_t payload;
} FORMS[256] = {
    [OP_PROTO] = {1, PAYLOAD_NONE},
    [OP_FRAME] = {8, PAYLOAD_FRAME},
    [OP_BININT1] = {1, PAYLOAD_NONE},
    [OP_BININT2] = {2, PAYLOAD_NONE},
    [OP_BININT] = {4, PAYLOAD_NONE},
    [OP_BINFLOAT] = {8, PAYLOAD_NONE},
    [OP_BINGET] = {1, PAYLOAD_NONE},
    [OP_LONG_BINGET] = {4, PAYLOAD_NONE},
    [OP_BINPUT] = {1, PAYLOAD_NONE},
    [OP_LONG_BINPUT] = {4, PAYLOAD_NONE},
    [OP_EXT1] = {1, PAYLOAD_NONE},
    [OP_EXT2] = {2, PAYLOAD_NONE},
    [OP_EXT4] = {4, PAYLOAD_NONE},
    [OP_LONG1] = {1, PAYLOAD_COUNTED},
    [OP_LONG4] = {4, PAYLOAD_COUNTED},
    [OP_SHORT_BINUNICODE] = {1, PAYLOAD_COUNTED},
    [OP_BINUNICODE] = {4, PAYLOAD_COUNTED},
    [OP_BINUNICODE8] = {8, PAYLOAD_COUNTED},
    [OP_SHORT_BINSTRING] = {1, PAYLOAD_COUNTED},
    [OP_BINSTRING] = {4, PAYLOAD_COUNTED},
    [OP_SHORT_BINBYTES] = {1, PAYLOAD_COUNTED},
    [OP_BINBYTES] = {4, PAYLOAD_COUNTED},
    [OP_BINBYTES8] = {8, PAYLOAD_COUNTED},
    [OP_BYTEARRAY8] = {8, PAYLOAD_COUNTED},
    [OP_INT] = {0, PAYLOAD_LINE},
    [OP_LONG] = {0, PAYLOAD_LINE},
    [OP_FLOAT] = {0, PAYLOAD_LINE},
    [OP_STRING] = {0, PAYLOAD_LINE},
    [OP_UNICODE] = {0, PAYLOAD_LINE},
    [OP_GET] = {0, PAYLOAD_LINE},
    [OP_PUT] = {0, PAYLOAD_LINE},
    [OP_PERSID] = {0, PAYLOAD_LINE},
    [OP_GLOBAL] = {0, PAYLOAD_TWO_LINES},
    [OP_INST] = {0, PAYLOAD_TWO_LINES},
};

/** Two's complement of any length. Python needs nine bytes for numbers from 2^63 up. */
static struct value value_of_signed_bytes(const uint8_t *bytes, size_t count)
{
    bool negative = count && bytes[count - 1] & 0x80;
    uint64_t bits = load_little_endian(bytes, MIN(count, sizeof(bits)));
    if (negative && count < sizeof(bits))
        bits |= UINT64_MAX << 8 * count;

    bool fits = !negative || bits >> 63;
    for (size_t i = sizeof(bits); i < count; i++)
        fits = fits && bytes[i] == (negative ? 0xFF : 0);
    return fits ? value_of_integer((struct integer){bits, negative})
                : value_of_kind(VALUE_HUGE_INTEGER);
}

static struct value value_of_big_endian_double(const struct value_store *store, uint64_t operand)
{
    uint64_t bits = __builtin_bswap64(operand);
    double number;
    memcpy(&number, &bits, sizeof(number));
    return value_of_double(store, number);
}

/** Passes over an operand whose contents cannot matter, without holding it in memory. */
static struct error *skip_as(struct unpickler *unpickler, uint64_t length, enum value_kind kind)
{
    TRY(source_skip(unpickler->in, length));
    return machine_push(&unpickler->machine, value_of_kind(kind));
}

/** Two's complement of up to 255 bytes, by long division. */
static struct error *make_digits(struct value_store *store, struct slice bytes, struct value *ret)
{
    uint8_t magnitude[UINT8_MAX];
    bool negative = bytes.data[bytes.length - 1] & 0x80;
    for (size_t i = 0, carry = negative; i < bytes.length; i++, carry >>= 8) {
        carry += (uint8_t)(negative ? ~bytes.data[i] : bytes.data[i]);
        magnitude[i] = (uint8_t)carry;
    }

    char digits[3 * UINT8_MAX];
    size_t start = sizeof(digits);
    for (size_t length = bytes.length; length;) {
        unsigned rest = 0;
        for (size_t i = length; i-- > 0; rest %= 10) {
            rest = rest << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(rest / 10);
        }
        digits[--start] = (char)('0' + rest);
        while (length && !magnitude[length - 1])
            length--;
    }
    if (negative)
        digits[--start] = '-';
    return value_make_integer(store, (struct slice){digits + start, sizeof(digits) - start}, ret);
}

static struct error *read_long(struct unpickler *unpickler, uint64_t length)
{
    if (length > UINT8_MAX)
        return skip_as(unpickler, length, VALUE_HUGE_INTEGER);

    struct slice bytes;
    TRY(source_take(unpickler->in, (size_t)length, &bytes));
    struct value value = value_of_signed_bytes((const uint8_t *)bytes.data, bytes.length);
    if (value.kind == VALUE_HUGE_INTEGER && unpickler->machine.store->literal)
        TRY(make_digits(unpickler->machine.store, bytes, &value));
    return machine_push(&unpickler->machine, value);
}

struct error *unpickler_push_text(struct unpickler *unpickler, struct slice text)
{
    struct value value;
    TRY(value_make_text(unpickler->machine.store, text, &value));
    return machine_push(&unpickler->machine, value);
}

static struct error *read_text(struct unpickler *unpickler, uint64_t length)
{
    if (length > MAX_NAME_BYTES && !unpickler->machine.store->literal)
        return skip_as(unpickler, length, VALUE_HUGE_TEXT);

    struct slice text;
    TRY(source_take(unpickler->in, (size_t)length, &text));
    return unpickler_push_text(unpickler, text);
}

struct error *unpickler_put(struct unpickler *unpickler, uint64_t slot)
{
    /* Picklers count their slots from 0, so the memo never needs to be larger than the input. */
    if (slot > source_offset(unpickler->in) + SPARE_MEMO_SLOTS)
        return error_create(ERROR_INVALID, "invalid pickle: a memo index is far too large");
    return machine_put(&unpickler->machine, (size_t)slot);
}

struct slice find_fetch_run(struct slice input)
{
    size_t at = 0;
    while (at < input.length && (input.data[at] == OP_BINGET || input.data[at] == OP_LONG_BINGET))
        at += input.data[at] == OP_BINGET ? 2 : 5;
    return slice_until(input, at && at < input.length && input.data[at] == OP_APPENDS ? at + 1 : 0);
}

/** Runs the fetches of `run`, and remembers the stack if they are all frames. */
static struct error *cache_fetch_run(struct machine *machine, struct slice run)
{
    size_t base = machine->stack.count;
    const uint8_t *bytes = (const uint8_t *)run.data;
    for (size_t at = 0; at + 1 < run.length; at += 1U + FORMS[bytes[at]].operand_bytes)
        TRY(machine_get(machine,
                        load_little_endian(bytes + at + 1, FORMS[bytes[at]].operand_bytes)));

    struct value list = value_of_kind(VALUE_NULL);
    if (value_is_frame(&machine->stack.items[base]))
        TRY(value_make_list(machine->store, machine->stack.items + base,
                            machine->stack.count - base, &list));
    if (list.kind == VALUE_STACK)
        TRY(stack_cache_add(&machine->cache, run, list.id));
    return machine_extend(machine, VALUE_LIST, base);
}

/** Most of a large pickle is new lists that are filled with frames from the memo. */
static struct error *read_mark(struct unpickler *unpickler)
{
    struct machine *machine = &unpickler->machine;
    bool is_reachable = machine->stack.count > machine_floor(machine);
    struct open_container *list =
        is_reachable ? machine_open(machine, &VEC_LAST(&machine->stack), VALUE_LIST) : NULL;
    if (!list || list->items.count || list->stack != EMPTY_STACK)
        return machine_mark(machine);

    size_t guessed = stack_cache_guess(&machine->cache, source_window(unpickler->in), &list->stack);
    unpickler->in->at += guessed;
    if (guessed)
        return NULL;

    struct slice run = find_fetch_run(source_window(unpickler->in));
    if (run.length == 0)
        return machine_mark(machine);

    unpickler->in->at += run.length;
    return stack_cache_find(&machine->cache, run, &list->stack) ? NULL
                                                                : cache_fetch_run(machine, run);
}

static struct error *extend_by_top(struct machine *machine, enum value_kind kind, size_t count)
{
    size_t base;
    TRY(machine_select(machine, count, &base));
    return machine_extend(machine, kind, base);
}

static struct error *make_tuple_of_top(struct machine *machine, size_t count)
{
    size_t base;
    TRY(machine_select(machine, count, &base));
    return machine_make_tuple(machine, base);
}

static struct error *use_marked(struct machine *machine, enum opcode opcode)
{
    size_t base;
    TRY(machine_select_marked(machine, &base));
    if (opcode == OP_TUPLE)
        return machine_make_tuple(machine, base);
    if (opcode == OP_LIST || opcode == OP_DICT)
        return machine_make_open(machine, opcode == OP_DICT ? VALUE_MAP : VALUE_LIST, base);
    return machine_extend(machine, opcode == OP_SETITEMS ? VALUE_MAP : VALUE_LIST, base);
}

static struct error *check_protocol(uint64_t protocol)
{
    if (protocol <= HIGHEST_PROTOCOL)
        return NULL;
    return error_advise(
        error_create(ERROR_INVALID, "pickle protocol %u is unknown", (unsigned)protocol),
        "write the snapshot with protocol 5 or lower");
}

static struct error *execute(struct unpickler *unpickler, enum opcode opcode, uint64_t operand)
{
    struct machine *machine = &unpickler->machine;
    switch (opcode) {
    case OP_PROTO:
        return check_protocol(operand);
    case OP_FRAME:
    case OP_STOP:
        return NULL;

    case OP_BINGET:
    case OP_LONG_BINGET:
        return machine_get(machine, operand);
    case OP_MEMOIZE:
        return machine_put(machine, machine->memo_used);
    case OP_BINPUT:
    case OP_LONG_BINPUT:
        return unpickler_put(unpickler, operand);

    case OP_NONE:
        return machine_push(machine, value_of_kind(VALUE_NULL));
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return machine_push(machine, value_of_bool(opcode == OP_NEWTRUE));
    case OP_BININT1:
    case OP_BININT2:
        return machine_push(machine, value_of_integer((struct integer){operand, false}));
    case OP_BININT:
        return machine_push(machine, value_of_signed_bytes(unpickler->in->at - 4, 4));
    case OP_LONG1:
    case OP_LONG4:
        return read_long(unpickler, operand);
    case OP_BINFLOAT:
        return machine_push(machine, value_of_big_endian_double(machine->store, operand));
    case OP_SHORT_BINUNICODE:
    case OP_BINUNICODE:
    case OP_BINUNICODE8:
    case OP_SHORT_BINSTRING:
    case OP_BINSTRING:
        return read_text(unpickler, operand);
    case OP_SHORT_BINBYTES:
    case OP_BINBYTES:
    case OP_BINBYTES8:
    case OP_BYTEARRAY8:
        return skip_as(unpickler, operand, VALUE_OBJECT);

    case OP_MARK:
        return read_mark(unpickler);
    case OP_EMPTY_LIST:
        return machine_make_open(machine, VALUE_LIST, machine->stack.count);
    case OP_EMPTY_DICT:
        return machine_make_open(machine, VALUE_MAP, machine->stack.count);
    case OP_APPEND:
        return extend_by_top(machine, VALUE_LIST, 1);
    case OP_SETITEM:
        return extend_by_top(machine, VALUE_MAP, 2);
    case OP_EMPTY_TUPLE:
        return make_tuple_of_top(machine, 0);
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return make_tuple_of_top(machine, (size_t)opcode - OP_TUPLE1 + 1);
    case OP_APPENDS:
    case OP_SETITEMS:
    case OP_LIST:
    case OP_DICT:
    case OP_TUPLE:
        return use_marked(machine, opcode);

    case OP_INT:
    case OP_LONG:
    case OP_FLOAT:
    case OP_STRING:
    case OP_UNICODE:
    case OP_GET:
    case OP_PUT:
        return unpickler_step_text(unpickler);
    default:
        return unpickler_step_object(unpickler);
    }
}

/** Consumes an opcode and its fixed operand. */
static inline struct error *take_opcode(struct unpickler *unpickler, uint64_t *ret)
{
    struct source *in = unpickler->in;
    TRY(source_fill(in, 1 + MAX_FIXED_OPERAND));
    if (in->at == in->end)
        return source_cut_short(in);

    unpickler->opcode = *in->at;
    size_t operand_bytes = FORMS[unpickler->opcode].operand_bytes;
    if (source_available(in) <= operand_bytes)
        return source_cut_short(in);

    *ret = operand_bytes <= 1 ? (operand_bytes ? in->at[1] : 0)
                              : load_little_endian(in->at + 1, operand_bytes);
    in->at += 1 + operand_bytes;
    return NULL;
}

static struct error *run_opcode(struct unpickler *unpickler)
{
    uint64_t offset = source_offset(unpickler->in);
    uint64_t operand = 0;
    TRY(take_opcode(unpickler, &operand));

    /* libtorch has a whole log on the stack at once, but at many bytes for each event. */
    bool is_too_large = unpickler->machine.stack.count > MAX_VALUE_PARTS + offset / 16;
    struct error *err =
        is_too_large ? error_value_too_large() : execute(unpickler, unpickler->opcode, operand);
    return err ? source_error_at(unpickler->in, offset, err) : NULL;
}

struct error *unpickler_step(struct unpickler *unpickler)
{
    bool is_taken;
    TRY(unpickler_take_flat_dicts(unpickler, &is_taken));
    return is_taken ? NULL : run_opcode(unpickler);
}

struct error *unpickler_run(struct unpickler *unpickler)
{
    while (unpickler->opcode != OP_STOP)
        TRY(unpickler_step(unpickler));
    return NULL;
}

/** A FRAME that another follows cannot hold STOP, so it can be passed over in one step. */
static struct error *skip_inner_frame(struct source *in, uint64_t length)
{
    if (length > LARGEST_SKIPPED_FRAME)
        return NULL;
    TRY(source_fill(in, (size_t)length + 1));
    if (source_available(in) > length && in->at[length] == OP_FRAME)
        in->at += length;
    return NULL;
}

static struct error *skip_payload(struct unpickler *unpickler, uint64_t operand)
{
    struct slice line;
    switch (FORMS[unpickler->opcode].payload) {
    case PAYLOAD_FRAME:
        return skip_inner_frame(unpickler->in, operand);
    case PAYLOAD_COUNTED:
        return source_skip(unpickler->in, operand);
    case PAYLOAD_TWO_LINES:
        TRY(unpickler_take_line(unpickler, &line));
        return unpickler_take_line(unpickler, &line);
    case PAYLOAD_LINE:
        return unpickler_take_line(unpickler, &line);
    default:
        return NULL;
    }
}

struct error *unpickler_skim(struct unpickler *unpickler)
{
    while (unpickler->opcode != OP_STOP) {
        uint64_t operand = 0;
        TRY(take_opcode(unpickler, &operand));
        TRY(skip_payload(unpickler, operand));
    }
    return NULL;
}
