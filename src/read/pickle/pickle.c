#include "read/pickle/pickle.h"

#include "read/bytes/rest.h"
#include "read/bytes/sniff.h"
#include "read/literal.h"
#include "read/pickle/opcodes.h"
#include "read/tracemalloc.h"

/* Python adds items to a list in batches of this many, so a smaller batch is the last. */
enum {
    BATCH_SIZE = 1000,
    FIRST_EVENT_BYTES = 4096, /* The log follows the segments, and begins within this distance. */
};

struct pickle_reader {
    struct unpickler unpickler;
    struct schema *schema;
    /* The root's list of segments, once it is known to be whole and not empty. Else null. */
    struct value segments;
    enum section section;
};

/** Whether a file ends as a pickled snapshot does: a container, the root's SETITEMS, and STOP. */
static bool ends_like_snapshot(const struct source *in)
{
    static const char *const ENDINGS[] = {"eu.", "uu.", "au.", "\x94u.", NULL};

    char tail[8];
    if (!source_peek_tail(in, tail, sizeof(tail)))
        return false;

    /* libtorch puts the root in the memo last. */
    bool is_libtorch = tail[1] == OP_SETITEMS && tail[2] == OP_LONG_BINPUT && tail[7] == OP_STOP;
    return is_libtorch || slice_any(slice_ends_with, (struct slice){tail, sizeof(tail)}, ENDINGS);
}

/** The open list at `position`, if it has items and is the value of the root's "segments". */
static const struct open_container *segments_at(const struct machine *machine, size_t position)
{
    const struct value *stack = machine->stack.items;
    bool is_root_value = machine->marks.count == 0
                             ? position == 2
                             : position >= 2 && position % 2 == 0 && machine->marks.count == 1 &&
                                   machine->marks.items[0] == 1;
    if (!is_root_value || !value_is_key(&stack[position - 1], KEY_SEGMENTS) ||
        !machine_open(machine, &stack[0], VALUE_MAP))
        return NULL;

    const struct open_container *list = machine_open(machine, &stack[position], VALUE_LIST);
    return list && list->items.count ? list : NULL;
}

static struct error *keep_segments(struct pickle_reader *reader, size_t position)
{
    struct machine *machine = &reader->unpickler.machine;
    TRY(machine_close(machine, position));
    reader->segments = machine->stack.items[position];
    reader->section = position ? SECTION_SEGMENTS : SECTION_ROOT;
    return NULL;
}

static bool has_segments(const struct pickle_reader *reader)
{
    return reader->segments.kind != VALUE_NULL;
}

/** Keeps the segments if they are the last thing that was put into the root. */
static void look_in_root(struct pickle_reader *reader)
{
    const struct machine *machine = &reader->unpickler.machine;
    const struct open_container *root = machine_open(machine, &machine->stack.items[0], VALUE_MAP);
    if (!root || root->items.count < 2)
        return;

    const struct value *member = &VEC_LAST(&root->items) - 1;
    if (value_is_key(&member[0], KEY_SEGMENTS) && member[1].count) {
        reader->segments = member[1];
        reader->section = SECTION_SEGMENTS;
    }
}

/** The segments are whole once the root's next key has come, or once they are in the root. */
static struct error *look_for_segments(struct pickle_reader *reader)
{
    const struct machine *machine = &reader->unpickler.machine;
    size_t height = machine->stack.count;
    if (height == 1)
        look_in_root(reader);
    else if (height > 3 && VEC_LAST(&machine->stack).kind == VALUE_TEXT &&
             segments_at(machine, height - 2))
        return keep_segments(reader, height - 2);
    return NULL;
}

/** The same check, for input that ends just after a list. */
static struct error *look_for_segments_at_cut(struct pickle_reader *reader)
{
    const struct machine *machine = &reader->unpickler.machine;
    if (machine->stack.count == 0)
        return NULL;

    size_t top = machine->stack.count - 1;
    const struct open_container *list = segments_at(machine, top);
    if (top == 0 && machine->marks.count == 0)
        list = machine_open(machine, &machine->stack.items[0], VALUE_LIST);
    if (!list)
        return NULL;

    enum opcode opcode = reader->unpickler.opcode;
    bool is_in_next_key = opcode == OP_SHORT_BINUNICODE || opcode == OP_BINUNICODE;
    bool had_last_batch = opcode == OP_APPENDS && list->items.count % BATCH_SIZE;
    return (top && is_in_next_key) || had_last_batch ? keep_segments(reader, top) : NULL;
}

static struct error *run_to_segments(struct pickle_reader *reader)
{
    struct unpickler *unpickler = &reader->unpickler;
    while (unpickler->opcode != OP_STOP && !has_segments(reader)) {
        TRY(unpickler_step(unpickler));
        if (unpickler->machine.marks.count <= 1)
            TRY(look_for_segments(reader));
    }
    return NULL;
}

/** A pickle has a key's text at its first use, so finding "action" shows that there are events. */
static struct error *look_for_events(struct pickle_reader *reader)
{
    struct source *in = reader->unpickler.in;
    TRY(source_fill(in, FIRST_EVENT_BYTES));
    struct slice next = source_window(in);
    next.length = MIN(next.length, (size_t)FIRST_EVENT_BYTES);
    reader->schema->snapshot->skipped_events = slice_contains(next, key_name(KEY_ACTION));
    return NULL;
}

/** Finds out whether the rest of the pickle is there, without decoding it. */
static struct error *check_rest(struct unpickler *unpickler)
{
    if (unpickler->opcode != OP_STOP && ends_like_snapshot(unpickler->in))
        return NULL;
    TRY(unpickler_skim(unpickler));
    return read_rest(unpickler->in);
}

static struct error *refuse_object(const struct unpickler *unpickler)
{
    if (unpickler->names_tensors)
        return error_is_checkpoint();
    return error_advise(
        error_create(ERROR_FOREIGN, "this pickle holds a Python object (%s), not a memory snapshot",
                     unpickler->first_class),
        "write one with " DUMP_CALL);
}

static struct error *add_root(struct pickle_reader *reader)
{
    struct unpickler *unpickler = &reader->unpickler;
    size_t top;
    TRY(source_error_at(unpickler->in, source_offset(unpickler->in),
                        machine_select(&unpickler->machine, 1, &top)));
    TRY(machine_close(&unpickler->machine, top));

    const struct value *root = &unpickler->machine.stack.items[top];
    bool is_literal = reader->schema->store.literal;
    bool is_tracemalloc = strcmp(unpickler->first_class, TRACEMALLOC_CLASS) == 0;
    if (is_tracemalloc && is_literal)
        return error_advise(
            error_create(ERROR_FOREIGN, "a tracemalloc.Snapshot holds objects, and not plain data"),
            "to share it as text, use memviz folded");
    if (is_tracemalloc && is_tracemalloc_state(reader->schema, root))
        return schema_add_tracemalloc(reader->schema, root);

    struct error *err =
        is_literal ? literal_finish(reader->schema, root) : schema_add_root(reader->schema, root);
    bool is_something_else =
        unpickler->names_tensors || (root->kind == VALUE_OBJECT && unpickler->first_class[0]);
    if (err && is_something_else && !has_segments(reader) && !reader->schema->is_wrapper) {
        error_destroy(err);
        return refuse_object(unpickler);
    }
    return err;
}

/** Uses the segments of a pickle that is cut short after them. Otherwise returns `failure`. */
static struct error *recover_segments(struct pickle_reader *reader, struct error *failure)
{
    const struct source *in = reader->unpickler.in;
    if (in->decoder || failure->kind != ERROR_CUT_SHORT)
        return failure;

    struct error *err = has_segments(reader) ? NULL : look_for_segments_at_cut(reader);
    if (!err && !has_segments(reader))
        return failure;

    struct error *warning = error_create(
        ERROR_CUT_SHORT, "the file is cut short at %s, after its segments", failure->place);
    error_destroy(failure);
    reader->schema->snapshot->skipped_events = false;
    error_advise(warning, "the final state is complete, but the history is lost");
    struct error *warning_err = warnings_add(reader->schema->warnings, warning);
    TRY(err ? err : warning_err);
    return schema_add_section(reader->schema, reader->section, &reader->segments);
}

static struct error *read_everything(struct pickle_reader *reader)
{
    TRY(unpickler_run(&reader->unpickler));
    TRY(read_rest(reader->unpickler.in));
    return add_root(reader);
}

static struct error *read_final_state(struct pickle_reader *reader)
{
    TRY(run_to_segments(reader));
    if (!has_segments(reader))
        return read_everything(reader);

    TRY(look_for_events(reader));
    TRY(check_rest(&reader->unpickler));
    return schema_add_section(reader->schema, reader->section, &reader->segments);
}

struct error *read_pickle(struct source *in, enum read_depth depth, bool avoids_shortcuts,
                          struct schema *schema)
{
    struct pickle_reader reader = {
        .unpickler = {.in = in,
                      .machine = {.store = &schema->store},
                      .avoids_shortcuts = avoids_shortcuts},
        .schema = schema,
    };

    struct error *err = depth >= READ_HOST ? read_everything(&reader) : read_final_state(&reader);
    if (err && depth == READ_SEGMENTS_IF_CUT)
        err = recover_segments(&reader, err);
    machine_deinit(&reader.unpickler.machine);
    buffer_deinit(&reader.unpickler.scratch);
    return err && err->kind == ERROR_INVALID ? advise_damaged(err) : err;
}

struct error *skip_torch_legacy_header(struct source *in)
{
    /* A magic number, a version, and the sizes of C's types. */
    enum {
        HEADER_PICKLES = 3
    };

    for (int i = 0; i < HEADER_PICKLES; i++)
        TRY(unpickler_skim(&(struct unpickler){.in = in}));
    return NULL;
}
