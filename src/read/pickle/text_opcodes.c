/* Protocol 0 writes numbers and strings as lines of text. */
#include "base/utf8.h"
#include "read/pickle/opcodes.h"

static struct error *bad_operand(void)
{
    return error_create(ERROR_INVALID, "invalid pickle: an opcode has a malformed operand");
}

struct error *unpickler_take_line(struct unpickler *unpickler, struct slice *ret)
{
    struct source *in = unpickler->in;
    TRY(source_take_line(in, ret));
    if (ret->data + ret->length == (const char *)in->at)
        return source_cut_short(in);

    /* Python escapes a real carriage return, so this one comes from a text-mode copy. */
    ret->length -= slice_ends_with(*ret, "\r");
    return NULL;
}

static struct error *read_integer(struct machine *machine, struct slice line)
{
    if (slice_is(line, "00") || slice_is(line, "01"))
        return machine_push(machine, value_of_bool(line.data[1] == '1'));

    line.length -= slice_ends_with(line, "L");
    struct slice digits = slice_from(line, slice_starts_with(line, "-"));
    if (!digits.length || slice_count_leading_digits(digits) < digits.length)
        return bad_operand();

    struct value value;
    TRY(value_make_integer(machine->store, line, &value));
    return machine_push(machine, value);
}

static struct error *read_float(struct unpickler *unpickler, struct slice line)
{
    buffer_add(&unpickler->scratch, line);
    TRY(buffer_finish(&unpickler->scratch, &line));

    char *end;
    double number = strtod(line.data, &end);
    if (end == line.data || *end)
        return bad_operand();
    return machine_push(&unpickler->machine, value_of_double(unpickler->machine.store, number));
}

/** Python's "raw-unicode-escape": Latin-1, with \uXXXX and \UXXXXXXXX for the rest. */
static struct error *read_unicode(struct unpickler *unpickler, struct slice line)
{
    while (line.length) {
        uint32_t code_point = (uint8_t)line.data[0];
        size_t digits = slice_starts_with(line, "\\u") ? 4 : slice_starts_with(line, "\\U") ? 8 : 0;
        if (digits &&
            (!utf8_parse_escape(slice_from(line, 2), digits, &code_point) || code_point > 0x10FFFF))
            return bad_operand();

        utf8_encode(&unpickler->scratch, code_point);
        line = slice_from(line, digits ? 2 + digits : 1);
    }
    TRY(buffer_finish(&unpickler->scratch, &line));
    return unpickler_push_text(unpickler, line);
}

/** The repr() of a byte string, as Python 2 writes it. */
static struct error *read_quoted(struct unpickler *unpickler, struct slice line)
{
    if (line.length < 2 || line.data[0] != line.data[line.length - 1])
        return bad_operand();

    for (size_t at = 1; at + 1 < line.length; at++) {
        uint32_t byte = (uint8_t)line.data[at];
        if (byte == '\\') {
            char letter = line.data[++at];
            byte = letter == 'n'   ? '\n'
                   : letter == 'r' ? '\r'
                   : letter == 't' ? '\t'
                                   : (uint8_t)letter;
            if (letter == 'x' && !utf8_parse_escape(slice_from(line, at + 1), 2, &byte))
                return bad_operand();
            at += letter == 'x' ? 2 : 0;
        }
        buffer_add_byte(&unpickler->scratch, (char)byte);
    }
    TRY(buffer_finish(&unpickler->scratch, &line));
    return unpickler_push_text(unpickler, line);
}

static struct error *use_memo(struct unpickler *unpickler, struct slice line)
{
    struct integer slot;
    if (!integer_parse(line, &slot) || slot.negative)
        return bad_operand();
    return unpickler->opcode == OP_PUT ? unpickler_put(unpickler, slot.bits)
                                       : machine_get(&unpickler->machine, slot.bits);
}

struct error *unpickler_step_text(struct unpickler *unpickler)
{
    struct slice line;
    TRY(unpickler_take_line(unpickler, &line));
    buffer_truncate(&unpickler->scratch, 0);

    switch (unpickler->opcode) {
    case OP_INT:
    case OP_LONG:
        return read_integer(&unpickler->machine, line);
    case OP_FLOAT:
        return read_float(unpickler, line);
    case OP_UNICODE:
        return read_unicode(unpickler, line);
    case OP_STRING:
        return read_quoted(unpickler, line);
    default:
        return use_memo(unpickler, line);
    }
}
