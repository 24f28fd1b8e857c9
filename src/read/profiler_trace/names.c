/* Turns the names in a profiler trace into frames. */
#include "read/profiler_trace/records.h"

#define OBJECT_ADDRESS " at 0x"

static bool parse_line(struct slice digits, struct integer *ret)
{
    return integer_parse(digits, ret) && !ret->negative;
}

/** "path(line): function". The path may have brackets of its own. */
static bool split_python_name(struct slice name, struct frame *ret)
{
    for (size_t at = 0, found;
         (found = slice_find(slice_from(name, at), "): ")) != SLICE_NOT_FOUND;) {
        at += found;
        size_t open = slice_find_last_of(slice_until(name, at), "(");
        *ret = (struct frame){.name = slice_from(name, at + strlen("): "))};
        if (open != SLICE_NOT_FOUND &&
            parse_line(slice_from(slice_until(name, at), open + 1), &ret->line)) {
            ret->filename = slice_until(name, open);
            return true;
        }
        at++;
    }
    return false;
}

static struct frame bare_frame(struct slice name, enum frame_role role)
{
    return (struct frame){.filename = slice_of(""), .name = name, .role = role};
}

static struct frame python_frame(struct slice name)
{
    struct frame frame;
    if (split_python_name(name, &frame))
        return frame;
    return bare_frame(name, slice_starts_with(name, "nn.Module: ") ? ROLE_MODULE : ROLE_BUILTIN);
}

/** "path:line" */
static struct frame call_site(struct slice text)
{
    struct slice digits = slice_after_last(text, ":");
    struct frame frame = bare_frame(slice_of(""), ROLE_LINE);
    if (digits.length < text.length && parse_line(digits, &frame.line))
        frame.filename = slice_until(text, text.length - digits.length - 1);
    return frame;
}

/** Python frames joined by ';', innermost first. */
static struct error *add_call_stack(struct profiler_trace *records, struct slice text,
                                    uint32_t *ret)
{
    struct stack_table *table = &records->snapshot->stacks;
    records->frame_ids.count = 0;
    while (text.length) {
        struct frame frame = python_frame(slice_split(&text, ';'));
        TRY(VEC_PUSH(&records->frame_ids, 0));
        TRY(stack_table_copy_frame(table, &frame, &VEC_LAST(&records->frame_ids)));
    }
    return stack_table_add_stack(
        table, (struct id_list){records->frame_ids.items, records->frame_ids.count}, ret);
}

static struct error *add_text(struct profiler_trace *records, enum text_kind kind,
                              struct slice text, uint32_t *ret)
{
    static const enum frame_role ROLES[] = {[TEXT_ANNOTATION] = ROLE_ANNOTATION,
                                            [TEXT_OPERATOR] = ROLE_OPERATOR,
                                            [TEXT_RUNTIME] = ROLE_RUNTIME,
                                            [TEXT_KERNEL] = ROLE_KERNEL};
    if (kind == TEXT_CALL_STACK)
        return add_call_stack(records, text, ret);

    struct frame frame = kind == TEXT_PYTHON      ? python_frame(text)
                         : kind == TEXT_CALL_FROM ? call_site(text)
                                                  : bare_frame(text, ROLES[kind]);
    return stack_table_copy_frame(&records->snapshot->stacks, &frame, ret);
}

/** A step's number and an object's address would split stacks that are the same. */
static void add_stable_part(struct buffer *out, enum text_kind kind, struct slice text)
{
    size_t address = kind == TEXT_PYTHON && slice_starts_with(text, "<built-in ")
                         ? slice_find(text, OBJECT_ADDRESS)
                         : SLICE_NOT_FOUND;
    if (address != SLICE_NOT_FOUND) {
        buffer_add(out, slice_until(text, address));
        buffer_add_byte(out, '>');
    } else if (kind == TEXT_ANNOTATION && slice_starts_with(text, STEP_NAME "#")) {
        buffer_add_text(out, STEP_NAME);
    } else {
        buffer_add(out, text);
    }
}

struct error *find_text_id(struct profiler_trace *records, enum text_kind kind, struct slice text,
                           uint32_t *ret)
{
    struct slice key;
    buffer_truncate(&records->scratch, 0);
    buffer_add_byte(&records->scratch, (char)kind);
    add_stable_part(&records->scratch, kind, text);
    TRY(buffer_finish(&records->scratch, &key));

    uint32_t id;
    TRY(intern(&records->texts, key, &id));
    if (id == records->text_ids.count) {
        TRY(add_text(records, kind, slice_from(key, 1), ret));
        TRY(VEC_PUSH(&records->text_ids, *ret));
        if (kind == TEXT_ANNOTATION && slice_is(slice_from(key, 1), STEP_NAME))
            records->step_frame = *ret;
    }
    *ret = records->text_ids.items[id];
    return NULL;
}
